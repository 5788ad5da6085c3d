//! `graph_dfs`.

use datafusion::error::Result;
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::Traversal;

use super::operator::prepare;
use super::parameters::{EDGES, SOURCES};
use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::table::function::TableFunction;

pub(crate) static GRAPH_DFS: TableFunction = TableFunction {
    help: Help {
        name: "graph_dfs",
        description: "A depth-first preorder from each source in turn, each node once: node, idx \
            (0-based), depth, parent.",
        parameters: &[
            EDGES,
            SOURCES,
            Parameter::new(
                "order_by",
                Kind::Text,
                "The column of edges that orders successors, ahead of the nodes' own order.",
            ),
        ],
        required: 2,
        advice: &[],
        example: "SELECT max(depth) FROM graph_dfs((SELECT value, value + 1 FROM range(5)), 2); -- 3",
    },
    prepare: |options| prepare(Traversal::dfs(options.text("order_by")), options),
};

/// The options of [`graph_dfs`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DfsOptions {
    /// The edge column that orders each node's successors, ahead of the nodes' own order.
    pub order_by: Option<String>,
}

impl DfsOptions {
    /// Sets the column that orders successors.
    pub fn with_order_by(mut self, column: impl Into<String>) -> Self {
        self.order_by = Some(column.into());
        self
    }
}

/// A depth-first walk from `sources`: `node`, `idx`, `depth`, `parent`.
pub fn graph_dfs(edges: DataFrame, sources: DataFrame, options: DfsOptions) -> Result<DataFrame> {
    GRAPH_DFS.on_frames(
        edges,
        Some(sources),
        [("order_by", options.order_by.map(Into::into))],
    )
}
