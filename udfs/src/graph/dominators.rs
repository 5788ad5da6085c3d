//! `graph_dominators`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{DominatorsOptions, Question};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGES, SOURCES};
use crate::help::Help;
use crate::options::choice;
use crate::table::function::TableFunction;

pub(crate) static GRAPH_DOMINATORS: TableFunction = TableFunction {
    help: Help {
        name: "graph_dominators",
        description: "What would go if this went: node, dominator (the nearest other node on every path \
            to it from the sources), retained (the nodes that cannot be reached without it, itself \
            included). Without sources, they are the roots.",
        parameters: &[EDGES, SOURCES, DIRECTION],
        required: 1,
        advice: &[("no root reaches", ". Pass sources to say where paths start")],
        example: "SELECT retained FROM graph_dominators((VALUES (1, 2), (2, 3), (2, 4), (1, 4))) WHERE node = 2; -- 2",
    },
    prepare: |options| {
        let direction = options.choice("direction")?.unwrap_or_default();
        prepare(
            Question::Dominators(DominatorsOptions::default().with_direction(direction)),
            options,
        )
    },
};

/// For each node that `sources` or else the roots reach, the nearest one on every path to it, and how many
/// it alone keeps in reach: `node`, `dominator`, `retained`.
pub fn graph_dominators(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: DominatorsOptions,
) -> Result<DataFrame> {
    GRAPH_DOMINATORS.on_frames(edges, sources, [("direction", choice(options.direction))])
}
