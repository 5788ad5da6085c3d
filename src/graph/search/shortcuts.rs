//! Where a depth-first walk will go next, worked out ahead on all threads.
//!
//! The walk learns its next node only from the last, so its cache misses cannot overlap, and each step
//! has two: the node's offset, and then its successors. A node's *shortcut* is its first successor
//! that was unvisited a while ago. If that is still unvisited the step needs nothing else, and
//! shortcuts take far less of the cache than edges do. That one miss for each step is what bounds the walk.

use std::hint::select_unpredictable;

use crate::graph::build::{Adjacency, NONE, NodeSet};
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::for_each;
use crate::simd::{set_bits, with_isa};

/// The fewest steps that pay for a refresh. A shorter walk stays in the cache anyway.
const LEAST_STEPS: usize = 1 << 14;

pub(crate) struct Shortcuts {
    /// For each node, a successor before which all were visited, or [`NONE`] if all were. The node
    /// itself stands for not knowing. Empty until the first refresh.
    next: Vec<u32>,
    unvisited: usize,
    /// The number of unvisited nodes at which the next refresh is due.
    due: usize,
}

impl Shortcuts {
    pub(crate) fn new(nodes: usize) -> Self {
        Self {
            next: Vec::new(),
            unvisited: nodes,
            // A refresh reads every node, which a walk that ends early should not pay for.
            due: nodes.saturating_sub(LEAST_STEPS.max(nodes / 32)),
        }
    }

    /// The shortcut of `node`, which was just visited. If that is visited too, it tells nothing.
    #[inline(always)]
    pub(crate) fn of(&self, node: u32) -> u32 {
        *self.next.get(node as usize).unwrap_or(&node)
    }

    /// Counts one visit, and tells whether to [`Shortcuts::refresh`].
    #[inline(always)]
    pub(crate) fn are_due(&mut self) -> bool {
        self.unvisited -= 1;
        self.unvisited < self.due
    }

    /// Moves on each shortcut that leads from an unvisited node to a visited one.
    #[cold]
    pub(crate) fn refresh(
        &mut self,
        edges: &Adjacency,
        visited: &NodeSet,
        reservation: &Reservation,
    ) {
        let nodes = edges.node_count();
        // At most a quarter of the shortcuts go stale in between, and there are ten refreshes at most.
        let steps = (self.unvisited / 4).max(nodes / 16).max(LEAST_STEPS);
        self.due = self.unvisited.saturating_sub(steps);
        if self.next.is_empty() {
            self.next.extend(0..nodes as u32);
        }
        let parts = self.next.chunks_mut(CHECK_EVERY).enumerate();
        // Only cancellation fails this. Stale shortcuts are still right, and the caller sees it too.
        let _ = for_each(reservation, parts, |(part, next)| {
            with_isa!(_ => for (start, next) in (part * CHECK_EVERY..).step_by(64).zip(next.chunks_mut(64)) {
                let mut stale = 0;
                for i in set_bits(!visited.0[start / 64] & u64::MAX >> (64 - next.len())) {
                    let known = next[i] != NONE;
                    let is_taken = visited.contains(select_unpredictable(known, next[i], 0));
                    stale |= u64::from(known & is_taken | (next[i] as usize == start + i)) << i;
                }
                set_bits(stale).for_each(|i| edges.prefetch_first_successor((start + i) as u32));
                for i in set_bits(stale) {
                    let node = (start + i) as u32;
                    let mut successors = edges.successors(node).iter().copied();
                    next[i] = successors.find(|to| *to != node && !visited.contains(*to)).unwrap_or(NONE);
                }
            });
            Ok(())
        });
    }
}
