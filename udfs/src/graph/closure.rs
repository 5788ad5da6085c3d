//! `graph_closure`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{ClosureOptions, Traversal};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGES, SOURCES};
use crate::help::Help;
use crate::options::choice;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_CLOSURE: TableFunction = TableFunction {
    help: Help {
        name: "graph_closure",
        description: "Everything that each source reaches, itself included: source, node, depth (the \
            fewest edges). Without sources, every node is one. The result streams, in no order.",
        parameters: &[
            EDGES,
            SOURCES,
            Parameter::new(
                "max_depth",
                Kind::Integer { most: i64::MAX },
                "The greatest depth to give.",
            ),
            DIRECTION,
        ],
        required: 1,
        advice: &[],
        example: "SELECT count(*) FROM graph_closure((VALUES (1, 2), (2, 3))) WHERE source = 1 AND depth > 0; -- 2",
    },
    prepare: |options| {
        let mut closure = ClosureOptions::default();
        closure.max_depth = options.integer("max_depth").map(i64::unsigned_abs);
        closure.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Traversal::closure(closure), options)
    },
};

/// Everything that each of `sources`, or else each node, reaches: `source`, `node`, `depth`.
pub fn graph_closure(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: ClosureOptions,
) -> Result<DataFrame> {
    let max_depth = options
        .max_depth
        .map(|depth| i64::try_from(depth).unwrap_or(i64::MAX).into());
    GRAPH_CLOSURE.on_frames(
        edges,
        sources,
        [
            ("max_depth", max_depth),
            ("direction", choice(options.direction)),
        ],
    )
}
