//! `graph_cycles`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::Question;

use super::operator::prepare;
use super::parameters::EDGES;
use crate::help::Help;
use crate::table::function::TableFunction;

pub(crate) static GRAPH_CYCLES: TableFunction = TableFunction {
    help: Help {
        name: "graph_cycles",
        description: "The nodes that lie on a cycle: node, and component, the smallest node of its \
            strongly connected component.",
        parameters: &[EDGES],
        required: 1,
        advice: &[],
        example: "SELECT count(*) FROM graph_cycles((SELECT value, (value + 1) % 3 FROM range(5))); -- 3",
    },
    prepare: |options| prepare(Question::Cycles, options),
};

/// The nodes that lie on a cycle: `node`, `component`.
pub fn graph_cycles(edges: DataFrame) -> Result<DataFrame> {
    GRAPH_CYCLES.on_frames(edges, None, [])
}
