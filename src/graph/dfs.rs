//! `graph_dfs`: depth-first preorder.
//!
//! The path from the source is an explicit stack, so its length is no danger. Each frame remembers
//! which of its node's successors are left to try.

use std::iter::FusedIterator;
use std::sync::Arc;

use super::adjacency::{Adjacency, Successors};
use super::digraph::{Graph, NodeId};
use super::edge_list::Direction;
use super::node_set::NodeSet;
use super::nodes::NONE;
use super::rows::{Column, RowStream, Rows};
use super::shortcuts::Shortcuts;
use super::signature::{
    Algorithm, ColumnType, EdgeColumn, Input, MustBeNodes, SecondRelation, Signature,
};
use super::traversal::Traversal;
use crate::error::Result;
use crate::monitor::Reservation;

/// Frames below the top whose successors are prefetched on the way back, long after their last use.
const LOOKAHEAD: usize = 12;

/// One step of a depth-first walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit {
    /// The node reached.
    pub node: NodeId,
    /// The edges between it and its source on this walk, which need not be the fewest.
    pub depth: u32,
    /// The node it was reached from; `None` for a source.
    pub parent: Option<NodeId>,
}

/// A lazy depth-first walk. See [`Graph::dfs`].
#[derive(Clone, Debug)]
pub struct Dfs<'a> {
    edges: &'a Adjacency,
    sources: std::vec::IntoIter<u32>,
    visited: NodeSet,
    path: Vec<Frame>,
    shortcuts: Shortcuts,
    /// The shortcut of the node that was visited last.
    shortcut: u32,
    reservation: Arc<Reservation>,
}

/// A node on the current path.
#[derive(Clone, Copy, Debug)]
struct Frame {
    node: u32,
    /// How many of its successors are known to be visited.
    tried: u32,
}

impl Graph {
    /// Walks depth-first from each source in turn, visiting each node once and successors in
    /// ascending order.
    pub fn dfs(&self, sources: &[NodeId]) -> Result<Dfs<'_>> {
        let nodes = self.node_count();
        let bytes = 4 * sources.len() + nodes / 8 + nodes * (size_of::<Frame>() + 4);
        Ok(Dfs {
            reservation: Arc::new(self.reservation.sibling(bytes)?),
            edges: &self.edges,
            sources: self.checked(sources)?.into_iter(),
            visited: NodeSet::new(nodes),
            path: Vec::with_capacity(nodes),
            shortcuts: Shortcuts::new(nodes),
            shortcut: NONE,
        })
    }
}

impl Dfs<'_> {
    #[inline(always)]
    fn enter(&mut self, node: u32) -> Visit {
        let visit = Visit {
            node: NodeId(node),
            depth: self.path.len() as u32,
            parent: self.path.last().map(|frame| NodeId(frame.node)),
        };
        self.shortcut = self.shortcuts.of(node);
        // Both are needed if the shortcut fails, and arrive while the walk waits for that.
        self.edges.prefetch_span(node);
        if let Some(parent) = visit.parent {
            self.edges.prefetch_first_successor(parent.0);
        }
        self.visited.insert(node);
        self.path.push(Frame { node, tried: 0 });
        if self.shortcuts.are_due() {
            self.shortcuts
                .refresh(self.edges, &self.visited, &self.reservation);
        }
        visit
    }

    #[inline(always)]
    fn leave(&mut self) {
        self.path.pop();
        if let Some(frame) = self.path.iter().nth_back(2 * LOOKAHEAD) {
            self.edges.prefetch_span(frame.node);
        }
        if let Some(frame) = self.path.iter().nth_back(LOOKAHEAD) {
            self.edges.prefetch_edges(frame.node);
        }
    }
}

impl Iterator for Dfs<'_> {
    type Item = Visit;

    #[inline]
    fn next(&mut self) -> Option<Visit> {
        match self.shortcut {
            NONE => self.leave(),
            next if !self.visited.contains(next) => return Some(self.enter(next)),
            _ => {}
        }
        while let Some(frame) = self.path.last_mut() {
            let untried = &self.edges.successors(frame.node)[frame.tried as usize..];
            if let Some(i) = untried
                .iter()
                .position(|node| !self.visited.contains(*node))
            {
                frame.tried += i as u32 + 1;
                return Some(self.enter(untried[i]));
            }
            self.leave();
        }
        let source = self
            .sources
            .find(|source| !self.visited.contains(*source))?;
        Some(self.enter(source))
    }
}

impl FusedIterator for Dfs<'_> {}

impl Traversal {
    /// `graph_dfs`, with the columns `node`, `idx`, `depth` and `parent`. Successors go in ascending
    /// order of the edge column `order_by` (NULLs last), and then of node.
    pub fn dfs(order_by: Option<&str>) -> Self {
        Self::new(Preorder(order_by.map(str::to_owned)))
    }
}

#[derive(Debug)]
struct Preorder(Option<String>);

impl Algorithm for Preorder {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_dfs",
            edge_column: self.0.as_deref().map(EdgeColumn::SortKey),
            second: SecondRelation::Sources {
                if_missing: Some("`sources` is missing"),
                must_be_nodes: MustBeNodes::UnlessListed,
            },
            columns: &[
                ("node", ColumnType::Node),
                ("idx", ColumnType::Count),
                ("depth", ColumnType::Count),
                ("parent", ColumnType::NullableNode),
            ],
            ordering: &["idx"],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(Direction::Forward, Successors::Ascending)?;
        let most = graph.node_count().min(input.limit);
        let reservation = graph.reservation.sibling(12 * most)?;
        let [mut nodes, mut depths, mut parents] = [(); 3].map(|()| Vec::with_capacity(most));
        let sources = Vec::from_iter(input.sources.into_iter().flatten().map(NodeId));
        for visit in graph.dfs(&sources)?.take(most) {
            reservation.check_at(nodes.len())?;
            nodes.push(visit.node.0);
            depths.push(visit.depth);
            parents.push(visit.parent.map_or(NONE, |parent| parent.0));
        }
        let len = nodes.len();
        let columns = vec![
            Column::Nodes(nodes),
            Column::Position,
            Column::Counts(depths),
            Column::Nodes(parents),
        ];
        Ok(Rows::new(len, columns, reservation).into_streams())
    }
}
