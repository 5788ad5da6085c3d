//! `graph_paths`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{PathsOptions, Question};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGE_ID, EDGES, MAX_DEPTH, ORDER_BY, SOURCES, WEIGHT};
use crate::help::Help;
use crate::options::{choice, column, count};
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_PATHS: TableFunction = TableFunction {
    help: Help {
        name: "graph_paths",
        description: "Every path from a source that repeats no node, in depth-first preorder: source, \
            node, idx (0-based), depth, path. weight adds the column distance, and quantity adds \
            quantity. Without sources, they are the roots. The result streams.",
        parameters: &[
            EDGES,
            SOURCES,
            Parameter::new("targets", Kind::Sources, "Keeps only the paths that end at one of these: a value, a list, or a relation of one column.").named(),
            MAX_DEPTH,
            ORDER_BY,
            WEIGHT,
            Parameter::new("quantity", Kind::Text, "The column of edges whose product along each path is wanted."),
            EDGE_ID,
            DIRECTION,
        ],
        required: 1,
        advice: &[("no root reaches", ". Pass sources to say where paths start")],
        example: "SELECT count(*) FROM graph_paths((VALUES (1, 2), (2, 3), (1, 3)), 1, targets => 3); -- 2",
    },
    prepare: |options| {
        let mut paths = PathsOptions::default();
        paths.max_depth = options.count("max_depth");
        paths.order_by = options.column("order_by");
        paths.weight = options.column("weight");
        paths.quantity = options.column("quantity");
        paths.edge_id = options.column("edge_id");
        paths.direction = options.choice("direction")?.unwrap_or_default();
        prepare(Question::Paths(paths), options)
    },
};

/// Every path that repeats no node, from `sources` or else the roots, to `targets` or else anywhere:
/// `source`, `node`, `idx`, `depth`, `path`, and any `distance` and `quantity`.
pub fn graph_paths(
    edges: DataFrame,
    sources: Option<DataFrame>,
    targets: Option<DataFrame>,
    options: PathsOptions,
) -> Result<DataFrame> {
    let options = [
        ("_omitted_sources", sources.is_none().then(|| true.into())),
        ("max_depth", count(options.max_depth)),
        ("order_by", column(options.order_by)),
        ("weight", column(options.weight)),
        ("quantity", column(options.quantity)),
        ("edge_id", column(options.edge_id)),
        ("direction", choice(options.direction)),
    ];
    GRAPH_PATHS.on_frames(edges, sources.into_iter().chain(targets), options)
}
