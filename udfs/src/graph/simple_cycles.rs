//! `graph_simple_cycles`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{Question, SimpleCyclesOptions};

use super::operator::prepare;
use super::parameters::{EDGE_ID, EDGES};
use crate::help::Help;
use crate::options::{column, count};
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_SIMPLE_CYCLES: TableFunction = TableFunction {
    help: Help {
        name: "graph_simple_cycles",
        description: "Every cycle that repeats no node, in no order: length, and path, which starts at \
            its smallest node and does not end with it again. The result streams.",
        parameters: &[
            EDGES,
            Parameter::new(
                "max_length",
                Kind::Integer { most: i64::MAX },
                "The most edges on a cycle.",
            )
            .required(),
            EDGE_ID,
        ],
        required: 1,
        advice: &[],
        example: "SELECT path FROM graph_simple_cycles((VALUES (3, 1), (1, 2), (2, 3)), max_length => 4); -- [1, 2, 3]",
    },
    prepare: |options| {
        let mut cycles = SimpleCyclesOptions::new(options.count("max_length").unwrap_or_default());
        cycles.edge_id = options.column("edge_id");
        prepare(Question::SimpleCycles(cycles), options)
    },
};

/// Every cycle of bounded length that repeats no node: `length`, `path`.
pub fn graph_simple_cycles(edges: DataFrame, options: SimpleCyclesOptions) -> Result<DataFrame> {
    let options = [
        ("max_length", count(Some(options.max_length))),
        ("edge_id", column(options.edge_id)),
    ];
    GRAPH_SIMPLE_CYCLES.on_frames(edges, [], options)
}
