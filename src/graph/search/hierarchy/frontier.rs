//! The state of one of Dijkstra's searches, which costs only what it touched to start again.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::links::Link;
use crate::graph::build::NONE;
use crate::graph::search::lengths::Length;

pub(super) struct Frontier<D> {
    /// For each node, the best way to it so far, whose `node` is the one before.
    best: Vec<Link<D>>,
    touched: Vec<u32>,
    queue: BinaryHeap<Reverse<Link<D>>>,
}

impl<D: Length> Frontier<D> {
    /// With a way in the queue for each.
    pub(super) const BYTES_A_NODE: usize = 2 * size_of::<Link<D>>() + 4;

    const UNREACHED: Link<D> = Link {
        distance: D::MAX,
        depth: NONE,
        node: NONE,
    };

    pub(super) fn new(nodes: usize) -> Self {
        Self {
            best: vec![Self::UNREACHED; nodes],
            touched: Vec::new(),
            queue: BinaryHeap::new(),
        }
    }

    pub(super) fn restart(&mut self, node: u32) {
        (self.touched.drain(..)).for_each(|node| self.best[node as usize] = Self::UNREACHED);
        self.queue.clear();
        let start = Link {
            node,
            ..Link::default()
        };
        self.offer(start, NONE);
    }

    /// The best way to `node`, with the node before it. If there is none, it costs more than any.
    #[inline(always)]
    pub(super) fn best(&self, node: u32) -> &Link<D> {
        &self.best[node as usize]
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, way: Link<D>, before: u32) {
        let best = &mut self.best[way.node as usize];
        if way.cost() < best.cost() {
            if best.distance == D::MAX {
                self.touched.push(way.node);
            }
            *best = Link {
                node: before,
                ..way
            };
            self.queue.push(Reverse(way));
        }
    }

    /// The way to the nearest node that is not settled yet.
    #[inline(always)]
    pub(super) fn settle(&mut self) -> Option<Link<D>> {
        loop {
            let Reverse(way) = self.queue.pop()?;
            if way.cost() == self.best(way.node).cost() {
                return Some(way);
            }
        }
    }
}
