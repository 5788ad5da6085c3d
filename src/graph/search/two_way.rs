//! Shortest ways between one node and several others, by Dijkstra's search from both ends (Pohl,
//! "Bi-directional search", 1971).
//!
//! The search from the shared end is kept from one pair to the next, and each other end gets a new one.
//! The side that has done less work, over all pairs, goes next. So one pair costs two searches that meet
//! halfway, and any number of pairs at most twice the one search that would reach them all.
//!
//! Ways are compared by distance and then by their number of edges, and every other tie is broken by
//! node. No step depends on the order of a node's edges, so neither does the way that is found.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::lengths::{Length, Lengths, sum};
use super::pairs::{Found, PairSearch, join_halves};
use super::places::Places;
use crate::error::Result;
use crate::graph::build::{Adjacency, NONE};
use crate::monitor::Reservation;

/// A way from a side's end to `node`. The least one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Label<D> {
    distance: D,
    depth: u32,
    node: u32,
    /// The way that it extends, among the settled ones.
    parent: u32,
}

/// What a side knows of a node.
struct Mark<D> {
    best: Label<D>,
    /// Only a way with fewer edges than this is still of use.
    useful_below: u32,
}

/// The search from one end.
struct Side<D> {
    edges: Arc<Adjacency>,
    queue: BinaryHeap<Reverse<Label<D>>>,
    /// The node and the parent of each way that was extended.
    settled: Vec<[u32; 2]>,
    marks: Vec<Mark<D>>,
    places: Places,
    reservation: Reservation,
}

impl<D: Length> Side<D> {
    fn new(edges: &Arc<Adjacency>, reservation: &Reservation) -> Self {
        Self {
            edges: Arc::clone(edges),
            queue: BinaryHeap::new(),
            settled: Vec::new(),
            marks: Vec::new(),
            places: Places::default(),
            reservation: reservation.new_empty(),
        }
    }

    fn restart(&mut self, node: u32) -> Result<Label<D>> {
        (self.places).clear(self.marks.drain(..).map(|mark| mark.best.node));
        self.queue.clear();
        self.settled.clear();
        self.make_room(1)?;
        let label = Label {
            distance: D::default(),
            depth: 0,
            node,
            parent: NONE,
        };
        self.offer(label, false);
        Ok(label)
    }

    /// Makes room for `more` ways, all to new nodes.
    fn make_room(&mut self, more: usize) -> Result<()> {
        let nodes = self.edges.node_count();
        // Repeated edges lead nowhere new.
        let more = more.min(nodes);
        self.places.make_room(more, nodes, &mut self.reservation)?;
        if self.queue.len() + more > self.queue.capacity() {
            let mut queue = std::mem::take(&mut self.queue).into_vec();
            self.reservation.reserve(&mut queue, more)?;
            self.queue = queue.into();
        }
        self.reservation.reserve(&mut self.marks, more)?;
        self.reservation.reserve(&mut self.settled, 1)
    }

    #[inline(always)]
    fn best(&self, node: u32) -> Option<Label<D>> {
        self.marks.get(self.places.get(node)).map(|mark| mark.best)
    }

    /// Tells whether `label` is the best way to its node so far.
    #[inline(always)]
    fn offer(&mut self, label: Label<D>, keeps_shallower: bool) -> bool {
        let place = self.places.get(label.node);
        let is_best = match self.marks.get_mut(place) {
            Some(mark) if label < mark.best => {
                mark.best = label;
                true
            }
            Some(mark)
                if keeps_shallower && label.depth < mark.best.depth.min(mark.useful_below) =>
            {
                false
            }
            Some(_) => return false,
            None => {
                self.places.insert(label.node, self.marks.len());
                self.marks.push(Mark {
                    best: label,
                    useful_below: NONE,
                });
                true
            }
        };
        self.queue.push(Reverse(label));
        is_best
    }

    /// The least way that has not been extended and is still of use.
    fn top(&mut self) -> Option<Label<D>> {
        while let Some(Reverse(label)) = self.queue.peek() {
            if label.depth < self.marks[self.places.get(label.node)].useful_below {
                return Some(*label);
            }
            self.queue.pop();
        }
        None
    }

    /// Extends `label`, the top one, by each edge, and shows `improved` each way that is a node's best.
    fn settle(
        &mut self,
        label: Label<D>,
        lengths: &impl Lengths<Length = D>,
        max_depth: u32,
        mut improved: impl FnMut(Label<D>),
    ) -> Result<usize> {
        // With a bound on depth, a longer way to a node can be the better start, for having fewer edges.
        let (span, trades) = (self.edges.span(label.node), max_depth < NONE);
        let span = if label.depth < max_depth { span } else { 0..0 };
        self.queue.pop();
        self.make_room(span.len())?;
        let place = self.places.get(label.node);
        self.marks[place].useful_below = if trades { label.depth } else { 0 };
        let parent = self.settled.len() as u32;
        self.settled.push([label.node, label.parent]);
        for edge in span.clone() {
            let length = lengths.of(self.edges.all_values()[edge]);
            let further = Label {
                distance: sum(lengths, label.distance, length),
                depth: label.depth + 1,
                node: self.edges.targets()[edge],
                parent,
            };
            if self.offer(further, trades) {
                improved(further);
            }
        }
        Ok(span.len() + 1)
    }

    /// The nodes of the best way to `node`, from there back to this side's end.
    fn way_back(&self, node: u32) -> impl Iterator<Item = u32> {
        let first = self.best(node).map(|label| [node, label.parent]);
        let before = |step: &[u32; 2]| self.settled.get(step[1] as usize).copied();
        std::iter::successors(first, before).map(|step| step[0])
    }
}

pub(crate) struct TwoWay<L: Lengths> {
    lengths: L,
    max_depth: u32,
    /// Along the edges, and against them.
    sides: [Side<L::Length>; 2],
    /// Which of them starts at the shared end.
    shared: usize,
    /// The edges that each has followed since that end was chosen.
    work: [usize; 2],
    followed: usize,
}

impl<L: Lengths> TwoWay<L> {
    /// `edges` are a graph's and their reverse.
    pub(crate) fn new(
        edges: [&Arc<Adjacency>; 2],
        lengths: L,
        max_depth: u32,
        reservation: &Reservation,
    ) -> Self {
        Self {
            lengths,
            max_depth,
            sides: edges.map(|edges| Side::new(edges, reservation)),
            shared: 0,
            work: [0; 2],
            followed: 0,
        }
    }
}

impl<L: Lengths> PairSearch<L::Length> for TwoWay<L> {
    /// With a way in its queue for each.
    fn bytes_a_node() -> usize {
        2 * (12 + size_of::<Mark<L::Length>>() + size_of::<Label<L::Length>>())
    }

    fn share(&mut self, side: usize, node: u32) -> Result<()> {
        (self.shared, self.work) = (side, [0; 2]);
        self.sides[side].restart(node).map(drop)
    }

    fn search(&mut self, other: u32) -> Result<Option<Found<L::Length>>> {
        let (lengths, max_depth) = (&self.lengths, self.max_depth);
        let joined = |own: Label<L::Length>, across: &Side<L::Length>| {
            let rest = across.best(own.node)?;
            let depth = own.depth.saturating_add(rest.depth);
            (depth <= max_depth)
                .then(|| (sum(lengths, own.distance, rest.distance), depth, own.node))
        };
        let start = self.sides[1 - self.shared].restart(other)?;
        let mut found = joined(start, &self.sides[self.shared]);
        while let [Some(a), Some(b)] = self.sides.each_mut().map(Side::top) {
            // No way that has yet to be seen is better than the two tops together.
            let bound = (
                sum(lengths, a.distance, b.distance),
                a.depth.saturating_add(b.depth),
            );
            if found.is_some_and(|(distance, depth, _)| (distance, depth) <= bound) {
                break;
            }
            // Ways of bounded depth cannot be joined from the best halves, so one side does all.
            let side = match self.work[self.shared] <= self.work[1 - self.shared] {
                false if max_depth == NONE => 1 - self.shared,
                _ => self.shared,
            };
            let [forward, backward] = &mut self.sides;
            let (own, across, top) = if side == 0 {
                (forward, backward, a)
            } else {
                (backward, forward, b)
            };
            own.reservation.check_at(16 * (own.settled.len() + 1))?;
            let followed = own.settle(top, lengths, max_depth, |label| {
                found = found.into_iter().chain(joined(label, across)).min();
            })?;
            self.work[side] += followed;
            self.followed += followed;
        }
        Ok(found)
    }

    fn way(&mut self, middle: u32, way: &mut Vec<u32>) {
        join_halves(self.sides.each_ref().map(|side| side.way_back(middle)), way);
    }

    fn followed(&self) -> usize {
        self.followed
    }
}
