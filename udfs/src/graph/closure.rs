//! `graph_closure`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{ClosureOptions, Question};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGES, MAX_DEPTH, SOURCES};
use crate::help::Help;
use crate::options::{choice, count};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_CLOSURE: TableFunction = TableFunction {
    help: Help {
        name: "graph_closure",
        description: "Everything that each source reaches, itself included: source, node, depth (the \
            fewest edges). Without sources, every node is one. The result streams, in no order.",
        parameters: &[EDGES, SOURCES, MAX_DEPTH, DIRECTION],
        required: 1,
        advice: &[],
        example: "SELECT count(*) FROM graph_closure((VALUES (1, 2), (2, 3))) WHERE source = 1 AND depth > 0; -- 2",
    },
    prepare: |options| {
        let mut closure = ClosureOptions::default();
        closure.max_depth = options.count("max_depth");
        closure.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Question::Closure(closure), options)
    },
};

/// Everything that each of `sources`, or else each node, reaches: `source`, `node`, `depth`.
pub fn graph_closure(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: ClosureOptions,
) -> Result<DataFrame> {
    GRAPH_CLOSURE.on_frames(
        edges,
        sources,
        [
            ("max_depth", count(options.max_depth)),
            ("direction", choice(options.direction)),
        ],
    )
}
