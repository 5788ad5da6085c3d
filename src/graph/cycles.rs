//! `graph_cycles`: the nodes that lie on a cycle.

use std::iter::successors;

use super::adjacency::Successors;
use super::digraph::{Graph, NodeId};
use super::edge_list::Direction;
use super::nodes::NONE;
use super::rows::{Column, RowStream, Rows};
use super::signature::{Algorithm, ColumnType, Input, SecondRelation, Signature};
use super::strong_components::StrongComponents;
use super::traversal::Traversal;
use crate::error::Result;

/// A node that lies on a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CycleMember {
    /// The node.
    pub node: NodeId,
    /// The smallest node of its strongly connected component.
    pub component: NodeId,
}

impl Graph {
    /// The nodes that lie on a cycle, by component and then by node. A self-loop is a cycle.
    pub fn cycles(&self) -> Result<impl Iterator<Item = CycleMember> + Clone + '_> {
        let components = std::sync::Arc::new(StrongComponents::of(self)?);
        let leaders = 0..self.node_count() as u32;
        Ok(leaders.flat_map(move |leader| {
            let first = components
                .leads_cycle(leader, &self.edges)
                .then(|| (leader, components.clone()));
            let members = successors(first, |(node, components)| {
                let next = components.next[*node as usize];
                (next != NONE).then(|| (next, components.clone()))
            });
            members.map(move |(node, _)| CycleMember {
                node: NodeId(node),
                component: NodeId(leader),
            })
        }))
    }
}

impl Traversal {
    /// `graph_cycles`, with the columns `node` and `component`.
    pub fn cycles() -> Self {
        Self::new(Cycles)
    }
}

#[derive(Debug)]
struct Cycles;

impl Algorithm for Cycles {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_cycles",
            edge_column: None,
            second: SecondRelation::None,
            columns: &[("node", ColumnType::Node), ("component", ColumnType::Node)],
            ordering: &["component", "node"],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(Direction::Forward, Successors::Unordered)?;
        let most = graph.node_count().min(input.limit);
        let reservation = graph.reservation.sibling(8 * most)?;
        let mut columns = (Vec::with_capacity(most), Vec::with_capacity(most));
        columns.extend(
            graph
                .cycles()?
                .take(most)
                .map(|member| (member.node.0, member.component.0)),
        );
        let (len, columns) = (
            columns.0.len(),
            vec![Column::Nodes(columns.0), Column::Nodes(columns.1)],
        );
        Ok(Rows::new(len, columns, reservation).into_streams())
    }
}
