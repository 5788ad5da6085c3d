//! Where a search starts when it is given no sources.

use crate::error::{Result, failed};
use crate::graph::build::{Adjacency, NONE, NodeSet, View};
use crate::monitor::Reservation;

impl View {
    /// The nodes with no incoming edge from another node.
    pub(crate) fn roots(&self) -> Result<NodeSet> {
        let (nodes, mut entered) = (0..self.node_count() as u32, NodeSet::new(self.node_count()));
        for node in nodes.clone() {
            self.reservation.check_at(node as usize)?;
            let others = self
                .edges
                .successors(node)
                .iter()
                .filter(|target| **target != node);
            others.for_each(|target| entered.insert(*target));
        }
        Ok(NodeSet::of(
            self.node_count(),
            nodes.filter(|node| !entered.contains(*node)),
        ))
    }

    /// Fails if a cycle hides a node from all `roots`, which would leave it out of a result in silence.
    pub(crate) fn check_all_are_reached(&self, roots: &NodeSet) -> Result<()> {
        let (hops, _held) = hops_from(&self.edges, roots, &self.reservation)?;
        if !hops.contains(&NONE) {
            return Ok(());
        }
        let cycle = self.show_cycle(&self.find_cycle(|node| hops[node as usize] == NONE, false)?);
        let fault = format!("no root reaches the cycle {cycle}, and there are no `sources`");
        Err(failed(self.function, fault))
    }
}

/// For each node, the fewest edges from any of `sources` to it, or [`NONE`].
pub(crate) fn hops_from(
    edges: &Adjacency,
    sources: &NodeSet,
    reservation: &Reservation,
) -> Result<(Vec<u32>, Reservation)> {
    let nodes = edges.node_count();
    let (held, _queue) = (
        reservation.sibling(4 * nodes)?,
        reservation.sibling(4 * nodes)?,
    );
    let (mut hops, mut queue) = (vec![NONE; nodes], Vec::with_capacity(nodes));
    queue.extend(sources.iter());
    queue.iter().for_each(|source| hops[*source as usize] = 0);
    let mut head = 0;
    while let Some(node) = queue.get(head).copied() {
        reservation.check_at(head)?;
        edges.prefetch_ahead(&queue, head);
        for target in edges.successors(node) {
            if hops[*target as usize] == NONE {
                hops[*target as usize] = hops[node as usize] + 1;
                queue.push(*target);
            }
        }
        head += 1;
    }
    Ok((hops, held))
}
