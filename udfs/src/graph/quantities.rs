//! `graph_quantities`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{QuantitiesOptions, Question};

use super::operator::prepare;
use super::parameters::{EDGES, ONE_DIRECTION, SOURCES};
use crate::help::Help;
use crate::options::choice;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_QUANTITIES: TableFunction = TableFunction {
    help: Help {
        name: "graph_quantities",
        description: "How many of each part a product takes: source, node, quantity, the sum over all \
            paths of the product of their quantities. Without sources, they are the roots.",
        parameters: &[
            EDGES,
            SOURCES,
            Parameter::new(
                "quantity",
                Kind::Text,
                "The column of edges that says how many of to one from takes.",
            )
            .required(),
            ONE_DIRECTION,
        ],
        required: 1,
        advice: &[],
        example: "SELECT quantity FROM graph_quantities((VALUES (1, 2, 4), (2, 3, 5)), quantity => 'column3') WHERE node = 3; -- 20",
    },
    prepare: |options| {
        let quantities = QuantitiesOptions::from(options.text("quantity").unwrap_or_default());
        let direction = options.choice("direction")?.unwrap_or_default();
        prepare(
            Question::Quantities(quantities.with_direction(direction)),
            options,
        )
    },
};

/// How many of each node each of `sources`, or else each root, takes: `source`, `node`, `quantity`.
/// The options can be the name of a column of `edges` alone.
pub fn graph_quantities(
    edges: DataFrame,
    sources: Option<DataFrame>,
    options: impl Into<QuantitiesOptions>,
) -> Result<DataFrame> {
    let options = options.into();
    let options = [
        ("quantity", Some(options.quantity.into())),
        ("direction", choice(options.direction)),
    ];
    GRAPH_QUANTITIES.on_frames(edges, sources, options)
}
