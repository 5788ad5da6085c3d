//! `graph_dfs`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::{DfsOptions, Question};

use super::operator::prepare;
use super::parameters::{DIRECTION, EDGES, ORDER_BY, SOURCES};
use crate::help::Help;
use crate::options::{choice, column};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_DFS: TableFunction = TableFunction {
    help: Help {
        name: "graph_dfs",
        description: "A depth-first preorder from each source in turn, each node once: node, idx \
            (0-based), depth, parent. To show a shared part under each of its users, use graph_paths.",
        parameters: &[EDGES, SOURCES, ORDER_BY, DIRECTION],
        required: 2,
        advice: &[],
        example: "SELECT max(depth) FROM graph_dfs((SELECT value, value + 1 FROM range(5)), 2); -- 3",
    },
    prepare: |options| {
        let mut dfs =
            DfsOptions::default().with_direction(options.choice("direction")?.unwrap_or_default());
        dfs.order_by = options.column("order_by");
        prepare(Question::Dfs(dfs), options)
    },
};

/// A depth-first walk from `sources`: `node`, `idx`, `depth`, `parent`.
pub fn graph_dfs(edges: DataFrame, sources: DataFrame, options: DfsOptions) -> Result<DataFrame> {
    GRAPH_DFS.on_frames(
        edges,
        Some(sources),
        [
            ("order_by", column(options.order_by)),
            ("direction", choice(options.direction)),
        ],
    )
}
