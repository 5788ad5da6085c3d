//! `graph_dfs`: depth-first preorder. It is `search/depth_first.rs`, once each node's successors are sorted.

use super::build::{Direction, Order};
use super::call::{Algorithm, ColumnType, Input, MustBeNodes, Signature, Sources};
use super::output::{Column, RowStream, Rows};
use super::search::Dfs;
use crate::error::Result;

/// The options of [`Graph::dfs`](super::Graph::dfs).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DfsOptions {
    /// The edge column that orders each node's successors, ahead of the nodes' own order.
    pub order_by: Option<String>,
    /// Which way edges lead.
    pub direction: Direction,
}

impl DfsOptions {
    /// Sets the edge column that orders each node's successors, ahead of the nodes' own order.
    pub fn with_order_by(mut self, column: impl Into<String>) -> Self {
        self.order_by = Some(column.into());
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for DfsOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_dfs",
            direction: self.direction,
            order: Order::LeastFirst,
            order_by: self.order_by.as_deref(),
            sources: Some(Sources {
                if_missing: Some("`sources` is missing"),
                must_be_nodes: MustBeNodes::UnlessListed,
            }),
            columns: vec![
                ("node", ColumnType::Node),
                ("idx", ColumnType::Count),
                ("depth", ColumnType::Count),
                ("parent", ColumnType::Node),
            ],
            nullable: &["parent"],
            ordering: &["idx"],
            ..Signature::default()
        }
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = input.reached()?;
        let most = graph.node_count().min(input.limit);
        let reservation = graph.reservation.sibling(12 * most)?;
        let [mut nodes, mut depths, mut parents] = [(); 3].map(|()| Vec::with_capacity(most));
        for visit in Dfs::try_new(&graph, input.sources.as_deref().unwrap_or_default())?.take(most)
        {
            reservation.check_at(nodes.len())?;
            nodes.push(visit.node);
            depths.push(visit.depth);
            parents.push(visit.parent);
        }
        let len = nodes.len();
        let columns = vec![
            Column::Nodes(nodes),
            Column::PositionFrom(0),
            Column::Counts(depths),
            Column::Nodes(parents),
        ];
        Ok(Rows::new(&graph.nodes, len, columns, reservation).into_streams())
    }
}
