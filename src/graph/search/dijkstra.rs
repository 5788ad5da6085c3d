//! Least distances from the nearest source (Dijkstra, "A note on two problems in connexion with graphs", 1959),
//! on a radix heap, in time about linear in the edges that are reached.
//!
//! The nearest nodes that are not yet settled cannot be reached more cheaply, and nor can any that lie less than
//! the lightest edge beyond them (Dinitz, 1978). All of those are settled together, by distance and then by node,
//! and then make offers to their successors. That is the order of the result, and lets their edges be prefetched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::lengths::{Length, Lengths};
use super::radix_heap::RadixHeap;
use super::tree::Tree;
use crate::error::{Result, failed};
use crate::graph::build::{NONE, NodeSet, NodeSorter, View};
use crate::simd::{prefetch, with_isa};

/// The best way to a node that is known so far. The least one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer<D> {
    distance: D,
    depth: u32,
    parent: u32,
}

pub(crate) struct Dijkstra<'a, L: Lengths> {
    graph: &'a View,
    lengths: L,
    best: Vec<Offer<L::Length>>,
    /// Has an entry for each time that a node's distance fell. Only the last one counts.
    queue: RadixHeap<L::Length>,
    settled: NodeSet,
    /// Room for offers, each with the node that it is made to.
    offers: [(Offer<L::Length>, u32); 64],
}

impl<'a, L: Lengths> Dijkstra<'a, L> {
    const UNREACHED: Offer<L::Length> = Offer {
        distance: L::Length::MAX,
        depth: 0,
        parent: NONE,
    };

    /// The tree has parents only if it is to be `with_parents`.
    pub(crate) fn search(
        graph: &'a View,
        sources: &NodeSet,
        lengths: L,
        bound: u128,
        with_parents: bool,
    ) -> Result<Tree> {
        let nodes = graph.node_count();
        let reservation = graph
            .reservation
            .sibling(nodes * (size_of::<Offer<L::Length>>() + 8))?;
        let mut search = Self {
            graph,
            lengths: lengths.clone(),
            best: vec![Self::UNREACHED; nodes],
            queue: RadixHeap::new(&reservation),
            settled: NodeSet::new(nodes),
            offers: [(Self::UNREACHED, NONE); _],
        };
        for source in sources.iter() {
            search.best[source as usize].distance = Default::default();
            search.queue.push(Default::default(), source)?;
        }
        let weights = graph.edges.all_values().iter();
        let lightest = with_isa!(_ => weights.fold(lengths.too_great(), |least, value| least.min(lengths.of(*value))));
        let mut order = Vec::with_capacity(nodes);
        let (mut distances, mut depths) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
        let past_bound = bound.saturating_add(1).try_into().unwrap_or(L::Length::MAX);
        // Nodes are settled below this distance before any of them makes an offer.
        let (mut sorter, mut horizon) = (NodeSorter::new(nodes), None);
        loop {
            let start = order.len();
            let Some(distance) =
                search.settle_nearest(horizon.unwrap_or(past_bound), &mut order)?
            else {
                if horizon.take().is_none() {
                    break;
                }
                search.make_offers(&order, &mut depths)?;
                continue;
            };
            horizon = horizon.or_else(|| Some(lengths.add(distance, lightest).min(past_bound)));
            if start == order.len() {
                continue;
            }
            if distance >= lengths.too_great() {
                let node = graph
                    .nodes
                    .show(order[start..].iter().fold(NONE, |a, b| a.min(*b)));
                let fault = format!("the distance to {node} overflows {}", lengths.result_type());
                return Err(failed(graph.function, fault));
            }
            if lengths.add(distance, lightest) == distance {
                search.settle_weightless(distance, &mut order, start)?;
            }
            sorter.sort(&mut order[start..]);
            distances.resize(order.len(), distance);
        }
        let parents = search.best.iter().map(|offer| offer.parent);
        let parents = parents.take(nodes * usize::from(with_parents)).collect();
        Ok(Tree {
            order,
            distances: lengths.column(distances),
            depths,
            parents,
        })
    }

    /// Appends the unsettled nodes at the least distance in the queue to `order`, if that is below `limit`.
    fn settle_nearest(
        &mut self,
        limit: L::Length,
        order: &mut Vec<u32>,
    ) -> Result<Option<L::Length>> {
        self.queue.pop_least(limit, |node| {
            if !self.settled.contains(node) {
                self.settled.insert(node);
                order.push(node);
            }
        })
    }

    /// Adds what `order[start..]` reaches by edges that add nothing to `distance`. Among those nodes
    /// depth decides, so this is a search of its own, by depth.
    fn settle_weightless(
        &mut self,
        distance: L::Length,
        order: &mut Vec<u32>,
        start: usize,
    ) -> Result<()> {
        let by_depth = |node: &u32| Reverse((self.best[*node as usize].depth, *node));
        let mut queue = BinaryHeap::from_iter(order[start..].iter().map(by_depth));
        let (edges, mut steps) = (&self.graph.edges, 0);
        while let Some(Reverse((depth, node))) = queue.pop() {
            steps += 1;
            self.graph.reservation.check_at(steps)?;
            if depth > self.best[node as usize].depth {
                continue;
            }
            let offer = Offer {
                distance,
                depth: depth + 1,
                parent: node,
            };
            for (target, weight) in edges.successors(node).iter().zip(edges.values(node)) {
                let best = &mut self.best[*target as usize];
                if self.lengths.add(distance, self.lengths.of(*weight)) != distance
                    || offer >= *best
                {
                    continue;
                }
                if (best.distance, best.depth) != (distance, offer.depth) {
                    queue.push(Reverse((offer.depth, *target)));
                }
                *best = offer;
                if !self.settled.contains(*target) {
                    self.settled.insert(*target);
                    order.push(*target);
                }
            }
        }
        Ok(())
    }

    /// For each node of `order` that has no entry in `depths` yet.
    fn make_offers(&mut self, order: &[u32], depths: &mut Vec<u32>) -> Result<()> {
        let (edges, mut len) = (&self.graph.edges, 0);
        for (i, node) in order.iter().enumerate().skip(depths.len()) {
            self.graph.reservation.check_at(i)?;
            edges.prefetch_ahead(order, i);
            if let Some(later) = order.get(i + 4) {
                prefetch(self.best.as_ptr(), *later as usize);
                (edges.successors(*later).iter())
                    .for_each(|t| prefetch(self.best.as_ptr(), *t as usize));
            }
            let Offer {
                distance, depth, ..
            } = self.best[*node as usize];
            depths.push(depth);
            for (target, weight) in edges.successors(*node).iter().zip(edges.values(*node)) {
                let offer = Offer {
                    distance: self.lengths.add(distance, self.lengths.of(*weight)),
                    depth: depth + 1,
                    parent: *node,
                };
                // Whether an offer stands a chance is unpredictable, so it is written either way.
                self.offers[len] = (offer, *target);
                len += usize::from(offer.distance <= self.best[*target as usize].distance);
                if len == self.offers.len() {
                    self.accept(std::mem::take(&mut len))?;
                }
            }
        }
        self.accept(len)
    }

    /// Takes each of the first `len` offers that is its node's best.
    #[inline]
    fn accept(&mut self, len: usize) -> Result<()> {
        for (offer, node) in &self.offers[..len] {
            let best = &mut self.best[*node as usize];
            if offer.distance < best.distance {
                self.queue.push(offer.distance, *node)?;
                *best = *offer;
            } else if offer < best {
                *best = *offer;
            }
        }
        Ok(())
    }
}
