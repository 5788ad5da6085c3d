//! Listing a graph's cycles, and naming one in an error.

use std::iter::successors;

use super::components::Components;
use super::{Graph, NONE, NodeId};
use crate::error::Result;

/// Nodes of a long cycle that an error shows.
const SHOWN: usize = 8;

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
        let components = std::sync::Arc::new(Components::of(self)?);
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

    /// Spells out a shortest cycle through the smallest `stuck` node that lies on one.
    pub(super) fn describe_cycle(&self, stuck: impl Fn(u32) -> bool) -> Result<String> {
        let components = Components::of(self)?;
        let start = (0..self.node_count() as u32)
            .find(|node| stuck(*node) && components.leads_cycle(*node, &self.edges))
            .expect("only a cycle leaves a sort unfinished");
        drop(components);
        let cycle = self.shortest_cycle(start)?;
        let mut shown = cycle
            .iter()
            .take(SHOWN)
            .map(|node| self.nodes.show(*node))
            .collect::<Result<Vec<_>>>()?;
        if cycle.len() > SHOWN {
            shown.push(format!("... ({} more)", cycle.len() - SHOWN));
        }
        shown.push(self.nodes.show(start)?);
        Ok(shown.join(" -> "))
    }

    /// Breadth first. Each node's successors join the queue in ascending order, so that the cycle
    /// does not depend on the order of the edges.
    fn shortest_cycle(&self, start: u32) -> Result<Vec<u32>> {
        let lease = self.lease.another(12 * self.node_count())?;
        let mut parents = vec![NONE; self.node_count()];
        let mut queue = Vec::with_capacity(self.node_count());
        queue.push(start);
        let mut head = 0;
        while parents[start as usize] == NONE {
            lease.check_at(head)?;
            let (node, tail) = (queue[head], queue.len());
            for target in self.edges.successors(node) {
                if parents[*target as usize] == NONE {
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
