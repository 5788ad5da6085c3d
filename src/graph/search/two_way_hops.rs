//! Ways with the fewest edges between one node and several others, by breadth-first search from both ends.
//!
//! It shares its work as `two_way.rs` does, but a whole level at a time, which needs no queue and lets edges be
//! prefetched. Ties go to the least meeting node and the least parent, so the way that is found does not
//! depend on the order of a node's edges.

use std::sync::Arc;

use super::pairs::{Found, PairSearch, join_halves};
use super::places::Places;
use crate::error::Result;
use crate::graph::build::{Adjacency, NONE};
use crate::monitor::Reservation;

#[derive(Clone, Copy)]
struct Mark {
    parent: u32,
    depth: u32,
}

/// The search from one end.
struct Side {
    edges: Arc<Adjacency>,
    /// Level by level, with a mark for each.
    nodes: Vec<u32>,
    marks: Vec<Mark>,
    places: Places,
    /// Where the last level starts, and its depth.
    last: usize,
    depth: u32,
    reservation: Reservation,
}

impl Side {
    fn new(edges: &Arc<Adjacency>, reservation: &Reservation) -> Self {
        Self {
            edges: Arc::clone(edges),
            nodes: Vec::new(),
            marks: Vec::new(),
            places: Places::default(),
            last: 0,
            depth: 0,
            reservation: reservation.new_empty(),
        }
    }

    fn restart(&mut self, node: u32) -> Result<()> {
        self.places.clear(self.nodes.drain(..));
        self.marks.clear();
        (self.last, self.depth) = (0, 0);
        self.make_room(1)?;
        self.meet(node, NONE);
        Ok(())
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize) -> Result<()> {
        let nodes = self.edges.node_count();
        // Repeated edges lead nowhere new.
        let more = more.min(nodes);
        self.places.make_room(more, nodes, &mut self.reservation)?;
        self.reservation.reserve(&mut self.nodes, more)?;
        self.reservation.reserve(&mut self.marks, more)
    }

    /// Puts `node` on the last level, unless it is on an earlier one.
    #[inline(always)]
    fn meet(&mut self, node: u32, parent: u32) {
        let depth = self.depth;
        match self.marks.get_mut(self.places.get(node)) {
            Some(mark) if mark.depth == depth => mark.parent = mark.parent.min(parent),
            Some(_) => {}
            None => {
                self.places.insert(node, self.nodes.len());
                self.nodes.push(node);
                self.marks.push(Mark { parent, depth });
            }
        }
    }

    #[inline(always)]
    fn mark(&self, node: u32) -> Option<&Mark> {
        self.marks.get(self.places.get(node))
    }

    fn last_level(&self) -> &[u32] {
        &self.nodes[self.last..]
    }

    /// Adds a level, and returns the edges that this followed.
    fn expand(&mut self) -> Result<usize> {
        let level = self.last..self.nodes.len();
        let mut followed = level.len();
        (self.last, self.depth) = (level.end, self.depth + 1);
        for i in level {
            self.reservation.check_at(16 * (i + 1))?;
            self.edges.prefetch_ahead(&self.nodes[..self.last], i);
            let (node, span) = (self.nodes[i], self.edges.span(self.nodes[i]));
            followed += span.len();
            self.make_room(span.len())?;
            for edge in span {
                self.meet(self.edges.targets()[edge], node);
            }
        }
        Ok(followed)
    }

    /// The nodes from `node` back to this side's end.
    fn way_back(&self, node: u32) -> impl Iterator<Item = u32> {
        let parent = |node: &u32| Some(self.mark(*node)?.parent).filter(|parent| *parent != NONE);
        std::iter::successors(Some(node), parent)
    }
}

pub(crate) struct TwoWayHops {
    max_depth: u32,
    /// Along the edges, and against them.
    sides: [Side; 2],
    /// Which of them starts at the shared end.
    shared: usize,
    /// The edges that each has followed since that end was chosen.
    work: [usize; 2],
    followed: usize,
}

impl TwoWayHops {
    /// `edges` are a graph's and their reverse.
    pub(crate) fn new(
        edges: [&Arc<Adjacency>; 2],
        max_depth: u32,
        reservation: &Reservation,
    ) -> Self {
        Self {
            max_depth,
            sides: edges.map(|edges| Side::new(edges, reservation)),
            shared: 0,
            work: [0; 2],
            followed: 0,
        }
    }
}

impl PairSearch<u64> for TwoWayHops {
    fn bytes_a_node() -> usize {
        2 * (8 + size_of::<Mark>())
    }

    fn share(&mut self, side: usize, node: u32) -> Result<()> {
        (self.shared, self.work) = (side, [0; 2]);
        self.sides[side].restart(node)
    }

    fn search(&mut self, other: u32) -> Result<Option<Found<u64>>> {
        self.sides[1 - self.shared].restart(other)?;
        if let Some(mark) = self.sides[self.shared].mark(other) {
            return Ok(Some((mark.depth.into(), mark.depth, other)));
        }
        // While the sides have no node in common, every way is longer than their depths together.
        while let depth = self.sides[0].depth + self.sides[1].depth
            && depth < self.max_depth
            && let widths = self.sides.each_ref().map(|side| side.last_level().len())
            && !widths.contains(&0)
        {
            let side = usize::from(self.work[1] + widths[1] < self.work[0] + widths[0]);
            let followed = self.sides[side].expand()?;
            self.work[side] += followed;
            self.followed += followed;
            let (level, across) = (self.sides[side].last_level(), &self.sides[1 - side]);
            let common = level.iter().filter(|node| across.mark(**node).is_some());
            if let Some(middle) = common.min() {
                return Ok(Some((u64::from(depth + 1), depth + 1, *middle)));
            }
        }
        Ok(None)
    }

    fn way(&mut self, middle: u32, way: &mut Vec<u32>) {
        join_halves(self.sides.each_ref().map(|side| side.way_back(middle)), way);
    }

    fn followed(&self) -> usize {
        self.followed
    }
}
