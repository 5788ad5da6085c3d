//! Finding the shortcuts that a node leaves behind.
//!
//! Two of its neighbours need none if a *witness* joins them: another way that is no longer. The search for
//! one is cut short, since a shortcut too many costs only time.

use super::frontier::Frontier;
use super::links::{Link, Links, Shortcut};
use crate::graph::search::lengths::Lengths;

pub(super) struct Witnesses<L: Lengths> {
    lengths: L,
    frontier: Frontier<L::Length>,
    /// The ways through the node that have no witness yet.
    open: Vec<Link<L::Length>>,
    /// The links that all searches have followed.
    pub(super) followed: usize,
}

impl<L: Lengths> Witnesses<L> {
    pub(super) fn new(lengths: L, nodes: usize) -> Self {
        Self {
            lengths,
            frontier: Frontier::new(nodes),
            open: Vec::new(),
            followed: 0,
        }
    }

    /// Passes each shortcut over `node` to `add`. A search settles at most `patience` nodes, and only those that
    /// are not `gone`.
    pub(super) fn shortcuts(
        &mut self,
        [leaving, arriving]: &[Links<L::Length>; 2],
        node: u32,
        (patience, gone): (usize, impl Fn(u32) -> bool),
        mut add: impl FnMut(Shortcut<L::Length>),
    ) {
        for first in arriving.of(node) {
            let onward = leaving.of(node).iter().filter(|to| to.node != first.node);
            (self.open).extend(onward.map(|second| first.then(second, &self.lengths)));
            self.followed += self.open.len();
            self.frontier.restart(first.node);
            for _ in 0..patience {
                let Some(furthest) = self.open.iter().map(Link::cost).max() else {
                    break;
                };
                let Some(way) = self.frontier.settle() else {
                    break;
                };
                self.followed += leaving.of(way.node).len() + self.open.len();
                for link in leaving.of(way.node) {
                    let further = way.then(link, &self.lengths);
                    if further.cost() <= furthest && !gone(link.node) {
                        self.frontier.offer(further, way.node);
                    }
                }
                let mut is_in_reach = false;
                self.open.retain(|through| {
                    let is_open = self.frontier.best(through.node).cost() > through.cost();
                    is_in_reach |= is_open && through.cost() > way.cost();
                    is_open
                });
                if !is_in_reach {
                    break;
                }
            }
            for link in self.open.drain(..) {
                add(Shortcut {
                    from: first.node,
                    link,
                    middle: node,
                });
            }
        }
    }
}
