//! Depth-first preorder (Tarjan, "Depth-first search and linear graph algorithms", 1972).
//!
//! The path from the source is an explicit stack, so its length is no danger. Each frame remembers
//! which of its node's successors are left to try. The time is linear in the edges that are reached.

use super::shortcuts::Shortcuts;
use crate::error::Result;
use crate::graph::build::{Adjacency, NONE, NodeSet, View};
use crate::monitor::Reservation;

/// Frames below the top whose successors are prefetched on the way back, long after their last use.
const LOOKAHEAD: usize = 12;

/// One step of the walk.
pub(crate) struct Visit {
    pub(crate) node: u32,
    /// The edges between it and its source on this walk, which need not be the fewest.
    pub(crate) depth: u32,
    pub(crate) parent: u32,
}

/// Walks from each source in turn, and visits each node once.
pub(crate) struct Dfs<'a> {
    edges: &'a Adjacency,
    sources: std::slice::Iter<'a, u32>,
    visited: NodeSet,
    path: Vec<Frame>,
    shortcuts: Shortcuts,
    /// The shortcut of the node that was visited last.
    shortcut: u32,
    reservation: Reservation,
}

/// A node on the current path.
struct Frame {
    node: u32,
    /// How many of its successors are known to be visited.
    tried: u32,
}

impl<'a> Dfs<'a> {
    pub(crate) fn try_new(graph: &'a View, sources: &'a [u32]) -> Result<Self> {
        let nodes = graph.node_count();
        Ok(Self {
            reservation: graph
                .reservation
                .sibling(nodes / 8 + nodes * (size_of::<Frame>() + 4))?,
            edges: &graph.edges,
            sources: sources.iter(),
            visited: NodeSet::new(nodes),
            path: Vec::with_capacity(nodes),
            shortcuts: Shortcuts::new(nodes),
            shortcut: NONE,
        })
    }

    #[inline(always)]
    fn enter(&mut self, node: u32) -> Visit {
        let visit = Visit {
            node,
            depth: self.path.len() as u32,
            parent: self.path.last().map_or(NONE, |frame| frame.node),
        };
        self.shortcut = self.shortcuts.of(node);
        // Both are needed if the shortcut fails, and arrive while the walk waits for that.
        self.edges.prefetch_span(node);
        if visit.parent != NONE {
            self.edges.prefetch_first_successor(visit.parent);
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
            .find(|source| !self.visited.contains(**source))?;
        Some(self.enter(*source))
    }
}
