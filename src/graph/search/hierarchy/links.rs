//! Edges and shortcuts, grouped by one of their ends.

use std::cmp::Ordering;
use std::ops::Range;

use crate::error::Result;
use crate::graph::search::lengths::Lengths;
use crate::monitor::Reservation;

/// An edge, a shortcut or a whole way, that leads to `node`. The least one wins.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Link<D> {
    pub(super) distance: D,
    /// The edges that it stands for.
    pub(super) depth: u32,
    pub(super) node: u32,
}

impl<D: Copy + Ord> Ord for Link<D> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.cost(), self.node).cmp(&(other.cost(), other.node))
    }
}

impl<D: Copy + Ord> PartialOrd for Link<D> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// A heap asks this, and the answer is unpredictable, so it takes no branch.
    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        let rest = |link: &Self| u64::from(link.depth) << 32 | u64::from(link.node);
        (self.distance < other.distance)
            | (self.distance == other.distance) & (rest(self) <= rest(other))
    }
}

impl<D: Copy + Ord> Link<D> {
    #[inline(always)]
    pub(super) fn cost(&self) -> (D, u32) {
        (self.distance, self.depth)
    }

    /// This way and then `next`, whose own distance is not too great.
    #[inline(always)]
    pub(super) fn then(&self, next: &Self, lengths: &impl Lengths<Length = D>) -> Self {
        Self {
            distance: (lengths.add(self.distance, next.distance)).min(lengths.too_great()),
            depth: self.depth.saturating_add(next.depth),
            node: next.node,
        }
    }
}

/// A link with its other end.
#[derive(Clone, Copy)]
pub(super) struct Shortcut<D> {
    pub(super) from: u32,
    pub(super) link: Link<D>,
    /// The node that it passes over, or [`NONE`](crate::graph::build::NONE) for an edge of the graph.
    pub(super) middle: u32,
}

/// Each node's links, as offsets over one buffer.
pub(super) struct Links<D> {
    offsets: Vec<u32>,
    pub(super) links: Vec<Link<D>>,
    /// In step with the links.
    pub(super) middles: Vec<u32>,
    pub(super) reservation: Reservation,
}

impl<D: Copy + Ord + Default> Links<D> {
    /// For no node yet.
    pub(super) fn new(reservation: &Reservation) -> Self {
        Self {
            offsets: vec![0],
            links: Vec::new(),
            middles: Vec::new(),
            reservation: reservation.new_empty(),
        }
    }

    /// Makes room for so many more nodes and links.
    pub(super) fn reserve(&mut self, nodes: usize, links: usize) -> Result<()> {
        self.reservation.reserve(&mut self.offsets, nodes)?;
        self.reservation.reserve(&mut self.links, links)?;
        self.reservation.reserve(&mut self.middles, links)
    }

    /// Adds the next node, with these links and their middles.
    pub(super) fn push(&mut self, links: impl IntoIterator<Item = (Link<D>, u32)>) {
        for (link, middle) in links {
            self.links.push(link);
            self.middles.push(middle);
        }
        self.offsets.push(self.links.len() as u32);
    }

    /// The same for links that are not grouped yet. Of several between two nodes, the least stays.
    pub(super) fn push_least(&mut self, links: &mut Vec<(Link<D>, u32)>) {
        links.sort_unstable_by_key(|(link, middle)| (link.node, *link, *middle));
        links.dedup_by_key(|(link, _)| link.node);
        self.push(links.drain(..));
    }

    /// The same links, grouped by their other end.
    pub(super) fn reversed(&self) -> Result<Self> {
        let (mut reversed, len) = (Self::new(&self.reservation), self.links.len());
        reversed.reserve(self.node_count(), len)?;
        reversed.offsets.resize(self.offsets.len(), 0);
        reversed.links.resize(len, Link::default());
        reversed.middles.resize(len, 0);
        // Each offset starts at its node's end, and counts down to its start as links are placed.
        let offsets = &mut reversed.offsets;
        (self.links.iter()).for_each(|link| offsets[link.node as usize] += 1);
        (1..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);
        for node in (0..self.node_count() as u32).rev() {
            for (link, middle) in self.with_middles(node) {
                offsets[link.node as usize] -= 1;
                let place = offsets[link.node as usize] as usize;
                (reversed.links[place], reversed.middles[place]) = (Link { node, ..link }, middle);
            }
        }
        Ok(reversed)
    }

    pub(super) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub(super) fn of(&self, node: u32) -> &[Link<D>] {
        &self.links[self.span(node)]
    }

    pub(super) fn with_middles(&self, node: u32) -> impl Iterator<Item = (Link<D>, u32)> {
        self.span(node).map(|i| (self.links[i], self.middles[i]))
    }

    #[inline(always)]
    fn span(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }
}
