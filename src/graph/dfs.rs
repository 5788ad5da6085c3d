//! Depth-first preorder.

use std::iter::FusedIterator;
use std::sync::Arc;

use super::adjacency::Adjacency;
use super::node_set::NodeSet;
use super::{Graph, NodeId};
use crate::error::Result;
use crate::monitor::Lease;
use crate::simd::prefetch;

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
    _lease: Arc<Lease>,
}

/// A node on the current path, and the part of the targets that it has yet to try.
#[derive(Clone, Copy, Debug)]
struct Frame {
    node: u32,
    next: u32,
    end: u32,
}

impl Graph {
    /// Walks depth-first from each source in turn, visiting each node once and successors in
    /// ascending order.
    pub fn dfs(&self, sources: &[NodeId]) -> Result<Dfs<'_>> {
        let nodes = self.node_count();
        let bytes = 4 * sources.len() + nodes / 8 + nodes * size_of::<Frame>();
        Ok(Dfs {
            _lease: Arc::new(self.lease.another(bytes)?),
            edges: &self.edges,
            sources: self.checked(sources)?.into_iter(),
            visited: NodeSet::new(nodes),
            path: Vec::with_capacity(nodes),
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
        let span = self.edges.span(node);
        // Whichever successor comes next, its offset is then on its way while the others are tested.
        for next in &self.edges.block(span.start)[..4] {
            self.edges.prefetch_span(*next);
        }
        self.visited.insert(node);
        self.path.push(Frame {
            node,
            next: span.start as u32,
            end: span.end as u32,
        });
        visit
    }
}

impl Iterator for Dfs<'_> {
    type Item = Visit;

    #[inline]
    fn next(&mut self) -> Option<Visit> {
        let targets = self.edges.targets();
        while let Some(frame) = self.path.last_mut() {
            let untried = &targets[frame.next as usize..frame.end as usize];
            if let Some(i) = untried
                .iter()
                .position(|node| !self.visited.contains(*node))
            {
                frame.next += i as u32 + 1;
                return Some(self.enter(untried[i]));
            }
            self.path.pop();
            if let Some(frame) = self.path.iter().nth_back(LOOKAHEAD) {
                prefetch(targets.as_ptr(), frame.next as usize);
            }
        }
        let source = self
            .sources
            .find(|source| !self.visited.contains(*source))?;
        Some(self.enter(source))
    }
}

impl FusedIterator for Dfs<'_> {}
