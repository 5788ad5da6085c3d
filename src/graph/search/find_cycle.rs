//! Finding one cycle, to spell out in an error.

use std::iter::successors;

use super::strong_components::StrongComponents;
use crate::error::Result;
use crate::graph::build::{Direction, NONE, View};

/// Nodes of a long cycle that an error shows.
const SHOWN: usize = 8;

impl View {
    /// A shortest cycle through the smallest `stuck` node that lies on one, which the caller knows
    /// to exist. An edge from a node to itself counts only if `self_loops` says so.
    pub(crate) fn find_cycle(
        &self,
        stuck: impl Fn(u32) -> bool,
        self_loops: bool,
    ) -> Result<Vec<u32>> {
        let components = StrongComponents::of(self)?;
        let on_cycle = |node: u32| {
            components.leads_cycle(node, &self.edges)
                && (self_loops || components.next[node as usize] != NONE)
        };
        let start = (0..self.node_count() as u32)
            .find(|node| stuck(*node) && on_cycle(*node))
            .expect("only a cycle keeps nodes back");
        drop(components);
        self.shortest_cycle(start, self_loops)
    }

    /// The nodes of `cycle` joined by arrows, which lead as the user's edges do, back to the first.
    pub(crate) fn show_cycle(&self, cycle: &[u32]) -> String {
        let mut cycle = cycle.to_vec();
        if self.direction == Direction::Backward {
            cycle[1..].reverse();
        }
        let mut shown = Vec::from_iter(cycle.iter().take(SHOWN).map(|node| self.nodes.show(*node)));
        if cycle.len() > SHOWN {
            shown.push(format!("... ({} more)", cycle.len() - SHOWN));
        }
        shown.push(self.nodes.show(cycle[0]));
        shown.join(" -> ")
    }

    /// Breadth first. Each node's successors join the queue in ascending order, so that the cycle
    /// does not depend on the order of the edges.
    fn shortest_cycle(&self, start: u32, self_loops: bool) -> Result<Vec<u32>> {
        let reservation = self.reservation.sibling(12 * self.node_count())?;
        let mut parents = vec![NONE; self.node_count()];
        let mut queue = Vec::with_capacity(self.node_count());
        queue.push(start);
        let mut head = 0;
        while parents[start as usize] == NONE {
            reservation.check_at(head)?;
            let (node, tail) = (queue[head], queue.len());
            for target in self.edges.successors(node) {
                if parents[*target as usize] == NONE && (self_loops || *target != node) {
                    parents[*target as usize] = node;
                    queue.push(*target);
                }
            }
            queue[tail..].sort_unstable();
            head += 1;
        }
        let back = |node: &u32| (*node != start).then(|| parents[*node as usize]);
        queue.clear();
        queue.extend(successors(Some(parents[start as usize]), back));
        queue.reverse();
        Ok(queue)
    }
}
