//! `graph_routes`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{Question, RoutesOptions};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGE_ID, EDGES, MAX_DEPTH, WEIGHT};
use crate::help::Help;
use crate::options::{choice, column, count};
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_ROUTES: TableFunction = TableFunction {
    help: Help {
        name: "graph_routes",
        description: "The shortest way for each distinct pair, in no order: source, target, distance, \
            depth, path. The last three are NULL where there is no way. An edge weighs 1 by default.",
        parameters: &[
            EDGES,
            Parameter::new(
                "pairs",
                Kind::Relation,
                "A relation whose first two columns are a source and a target.",
            ),
            WEIGHT,
            MAX_DEPTH,
            EDGE_ID,
            DIRECTION,
        ],
        required: 2,
        advice: &[],
        example: "SELECT path FROM graph_routes((VALUES (1, 2), (2, 3)), (VALUES (1, 3))); -- [1, 2, 3]",
    },
    prepare: |options| {
        let mut routes = RoutesOptions::default();
        routes.weight = options.column("weight");
        routes.max_depth = options.count("max_depth");
        routes.edge_id = options.column("edge_id");
        routes.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Question::Routes(routes), options)
    },
};

/// The shortest way for each distinct row of `pairs`, whose first two columns are a source and a target:
/// `source`, `target`, `distance`, `depth`, `path`.
pub fn graph_routes(
    edges: DataFrame,
    pairs: DataFrame,
    options: RoutesOptions,
) -> Result<DataFrame> {
    GRAPH_ROUTES.on_frames(
        edges,
        [pairs],
        [
            ("weight", column(options.weight)),
            ("max_depth", count(options.max_depth)),
            ("edge_id", column(options.edge_id)),
            ("direction", choice(options.direction)),
        ],
    )
}
