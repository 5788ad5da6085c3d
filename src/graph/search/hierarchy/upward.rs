//! Routes on a hierarchy: a search upward from each end, and the best of the nodes that both reach.

use std::sync::Arc;

use super::contract::Hierarchy;
use super::frontier::Frontier;
use super::links::Link;
use crate::error::Result;
use crate::graph::build::NONE;
use crate::graph::search::lengths::{Length, Lengths, sum};
use crate::graph::search::pairs::{Found, PairSearch, join_halves};
use crate::monitor::Reservation;

pub(crate) struct Upward<L: Lengths> {
    hierarchy: Arc<Hierarchy<L::Length>>,
    lengths: L,
    /// From the source along the links, and from the target against them.
    sides: [Frontier<L::Length>; 2],
    /// Which of them starts at the shared end.
    shared: usize,
    /// The links of a way that are still to be unpacked, the next one last.
    packed: Vec<[u32; 2]>,
    followed: usize,
    _reservation: Reservation,
}

impl<L: Lengths> Upward<L> {
    /// `reservation` covers [`PairSearch::bytes_a_node`].
    pub(crate) fn new(
        hierarchy: Arc<Hierarchy<L::Length>>,
        lengths: L,
        reservation: Reservation,
    ) -> Self {
        Self {
            sides: [(); 2].map(|()| Frontier::new(hierarchy.nodes.len())),
            hierarchy,
            lengths,
            shared: 0,
            packed: Vec::new(),
            followed: 0,
            _reservation: reservation,
        }
    }

    /// Offers each link upward from the end of `way`.
    #[inline(always)]
    fn extend(&mut self, side: usize, way: Link<L::Length>) {
        let (own, lengths) = (&mut self.sides[side], &self.lengths);
        // No shortest way goes on from a node that is nearer by a detour over a higher one. With floats,
        // rounding could make that seem so of every shortest way.
        let is_nearer = |link: &Link<L::Length>| {
            let higher = own.best(link.node).distance;
            higher < way.distance && lengths.add(higher, link.distance) < way.distance
        };
        let [onward, back] = [side, 1 - side].map(|side| self.hierarchy.upward[side].of(way.node));
        if lengths.is_exact() && back.iter().any(is_nearer) {
            return;
        }
        self.followed += onward.len();
        (onward.iter()).for_each(|link| own.offer(way.then(link, lengths), way.node));
    }

    /// The rank that the link between two ranks passes over, or [`NONE`].
    fn middle(&self, [from, to]: [u32; 2]) -> u32 {
        let side = &self.hierarchy.upward[usize::from(to < from)];
        let mut links = side.with_middles(from.min(to));
        let link = links.find(|(link, _)| link.node == from.max(to));
        link.map_or(NONE, |(_, middle)| middle)
    }
}

impl<L: Lengths> PairSearch<L::Length> for Upward<L> {
    fn bytes_a_node() -> usize {
        2 * Frontier::<L::Length>::BYTES_A_NODE
    }

    fn share(&mut self, side: usize, node: u32) -> Result<()> {
        self.shared = side;
        self.sides[side].restart(self.hierarchy.ranks[node as usize]);
        while let Some(way) = self.sides[side].settle() {
            self.extend(side, way);
        }
        Ok(())
    }

    fn search(&mut self, other: u32) -> Result<Option<Found<L::Length>>> {
        let (side, mut found) = (1 - self.shared, (L::Length::MAX, NONE, NONE));
        self.sides[side].restart(self.hierarchy.ranks[other as usize]);
        while let Some(way) = self.sides[side].settle()
            && way.cost() < (found.0, found.1)
        {
            let rest = self.sides[self.shared].best(way.node);
            if rest.distance != L::Length::MAX {
                let distance = sum(&self.lengths, way.distance, rest.distance);
                found = found.min((distance, way.depth.saturating_add(rest.depth), way.node));
            }
            self.extend(side, way);
        }
        Ok((found.2 != NONE).then_some(found))
    }

    fn way(&mut self, top: u32, way: &mut Vec<u32>) {
        let down = |side: usize| {
            let (own, is_rank) = (&self.sides[side], |rank: &u32| *rank != NONE);
            std::iter::successors(Some(top), move |rank| {
                Some(own.best(*rank).node).filter(is_rank)
            })
        };
        // The ranks from the target back to the source.
        join_halves([down(1), down(0)], way);
        (self.packed).extend(way.windows(2).map(|step| [step[1], step[0]]));
        way.drain(..way.len() - 1);
        while let Some([from, to]) = self.packed.pop() {
            match self.middle([from, to]) {
                NONE => way.push(to),
                middle => self.packed.extend([[middle, to], [from, middle]]),
            }
        }
        if !self.lengths.is_exact() {
            erase_loops(way, &mut self.packed);
        }
        (way.iter_mut()).for_each(|rank| *rank = self.hierarchy.nodes[*rank as usize]);
    }

    fn followed(&self) -> usize {
        self.followed
    }
}

/// Rounding can make a way seem the shorter for a loop that weighs next to nothing. `visits` is empty, and
/// for this function's own use.
fn erase_loops(way: &mut Vec<u32>, visits: &mut Vec<[u32; 2]>) {
    visits.extend(way.iter().zip(0..).map(|(node, step)| [*node, step]));
    visits.sort_unstable();
    if visits.windows(2).any(|pair| pair[0][0] == pair[1][0]) {
        let (mut step, mut len) = (0, 0);
        while let Some(&node) = way.get(step) {
            let last_visit = visits[visits.partition_point(|visit| visit[0] <= node) - 1];
            (way[len], len, step) = (node, len + 1, last_visit[1] as usize + 1);
        }
        way.truncate(len);
    }
    visits.clear();
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_way_loses_its_loops() {
        let mut way = vec![5, 1, 2, 3, 1, 4, 2, 6, 6, 0];
        super::erase_loops(&mut way, &mut Vec::new());
        assert_eq!(way, [5, 1, 4, 2, 6, 0]);
    }
}
