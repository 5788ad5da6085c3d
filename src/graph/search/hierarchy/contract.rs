//! Building a hierarchy, in rounds that threads share.
//!
//! A round takes out each node that is less important than all of its neighbours. No two of those are
//! joined, so each finds its shortcuts alone. The rest of the graph is then written anew, without gaps. Nothing
//! here depends on the number of threads, so neither does the way that a route takes.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::fast::FixedState;

use super::frontier::Frontier;
use super::links::{Link, Links, Shortcut};
use super::witness::Witnesses;
use crate::error::Result;
use crate::graph::build::{Adjacency, NONE, NodeSet};
use crate::graph::search::lengths::{Length, Lengths};
use crate::monitor::Reservation;
use crate::parallel::for_each_with;

/// The nodes that a search for witnesses settles: to judge a node, and to take it out.
const PATIENCE_TO_JUDGE: usize = 6;
const PATIENCE_TO_CONTRACT: usize = 100;

/// The build gives up once it has followed so many links for each edge. Road networks need a few hundred.
const MOST_WORK_AN_EDGE: usize = 2000;

/// A node with more pairs of neighbours is not searched around, but put off until it has fewer.
const MOST_PAIRS: usize = 10_000;

/// Nodes that a thread takes at a time.
const RUN: usize = 16;

/// The importance of a node whose neighbours have changed.
const UNKNOWN: u32 = NONE;

pub(crate) struct Hierarchy<D> {
    /// Each node's rank, and each rank's node. Links and their middles are between ranks.
    pub(super) ranks: Vec<u32>,
    pub(super) nodes: Vec<u32>,
    /// The links from each rank to higher ones, and to it from higher ones.
    pub(super) upward: [Links<D>; 2],
    reservation: Reservation,
}

impl<D: Length> Hierarchy<D> {
    /// `None` if the graph has no hierarchy to speak of. Edges have their values as lengths, or else `unit`.
    pub(crate) fn build<L: Lengths<Length = D>>(
        edges: &Adjacency,
        (lengths, unit): (&L, Option<D>),
        reservation: &Reservation,
    ) -> Result<Option<Self>> {
        let count = edges.node_count();
        let mut hierarchy = Self {
            reservation: reservation.sibling(8 * count)?,
            ranks: vec![NONE; count],
            nodes: Vec::with_capacity(count),
            upward: [(); 2].map(|()| Links::new(reservation)),
        };
        let length = |edge: usize| unit.unwrap_or_else(|| lengths.of(edges.all_values()[edge]));
        let mut rest = Remaining::try_new(edges, length, reservation)?;
        let budget = Budget {
            lengths,
            most: MOST_WORK_AN_EDGE * edges.targets().len(),
            spent: AtomicUsize::new(0),
            reservation,
        };
        while !rest.nodes.is_empty() {
            rest.judge(&budget)?;
            let chosen = rest.least_important();
            let shortcuts = rest.shortcuts(&chosen, &budget)?;
            let overflows = |shortcut: &Shortcut<D>| shortcut.link.distance >= lengths.too_great();
            let links = rest.links[0].links.len() + shortcuts.len();
            let held = hierarchy.upward.iter().map(|side| side.links.len());
            if !budget.spend(links)
                || shortcuts.iter().any(overflows)
                || links + held.sum::<usize>() >= NONE as usize
            {
                return Ok(None);
            }
            hierarchy.add(&rest, &chosen)?;
            rest.take_out(&chosen, shortcuts)?;
        }
        for side in &mut hierarchy.upward {
            let ends = side.links.iter_mut().map(|link| &mut link.node);
            let middles = side.middles.iter_mut().filter(|node| **node != NONE);
            (ends.chain(middles)).for_each(|node| *node = hierarchy.ranks[*node as usize]);
        }
        Ok(Some(hierarchy))
    }

    /// Charges its memory to the monitor of `owner` from now on.
    pub(crate) fn move_to(&mut self, owner: &Reservation) -> Result<()> {
        (self.upward.iter_mut()).try_for_each(|side| side.reservation.move_to(owner))?;
        self.reservation.move_to(owner)
    }

    /// Gives `chosen` nodes the next ranks. Their links lead to the graph's own ids until all have one.
    fn add(&mut self, rest: &Remaining<D>, chosen: &[u32]) -> Result<()> {
        for place in chosen {
            let id = rest.nodes[*place as usize].id;
            self.ranks[id as usize] = self.nodes.len() as u32;
            self.nodes.push(id);
            for (upward, links) in self.upward.iter_mut().zip(&rest.links) {
                upward.reserve(1, links.of(*place).len())?;
                upward.push(links.with_middles(*place).map(|(link, middle)| {
                    let node = rest.nodes[link.node as usize].id;
                    (Link { node, ..link }, middle)
                }));
            }
        }
        Ok(())
    }
}

/// Runs searches for witnesses on all threads, until they have taken too long.
struct Budget<'a, L> {
    lengths: &'a L,
    most: usize,
    spent: AtomicUsize,
    reservation: &'a Reservation,
}

impl<L: Lengths> Budget<'_, L> {
    /// Tells whether any is left.
    fn spend(&self, work: usize) -> bool {
        self.spent.fetch_add(work, Ordering::Relaxed) + work <= self.most
    }

    fn for_each<T>(
        &self,
        nodes: usize,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(&mut Witnesses<L>, T) + Sync,
    ) -> Result<()> {
        let state = (Frontier::<L::Length>::BYTES_A_NODE * nodes, || {
            Witnesses::new(self.lengths.clone(), nodes)
        });
        for_each_with(self.reservation, tasks, state, |witnesses, task| {
            if self.spend(0) {
                work(witnesses, task);
                self.spend(std::mem::take(&mut witnesses.followed));
            }
            Ok(())
        })
        .map(drop)
    }
}

/// The nodes that have no rank yet. Links are between places among them, and middles are the graph's own ids.
struct Remaining<D> {
    nodes: Vec<Node>,
    /// Those that leave each node, and those that arrive.
    links: [Links<D>; 2],
    reservation: Reservation,
}

#[derive(Clone, Copy)]
struct Node {
    id: u32,
    /// One more than that of its highest neighbour that was taken out.
    level: u32,
    importance: u32,
}

impl<D: Length> Remaining<D> {
    fn try_new(
        edges: &Adjacency,
        length: impl Fn(usize) -> D,
        reservation: &Reservation,
    ) -> Result<Self> {
        let count = edges.node_count();
        // The nodes, and a round's lists of them.
        let reservation = reservation.sibling(count * (size_of::<Node>() + 12))?;
        let (mut leaving, mut own) = (Links::new(&reservation), Vec::new());
        leaving.reserve(count, edges.targets().len())?;
        for from in 0..count as u32 {
            let link = |edge| Link {
                distance: length(edge),
                depth: 1,
                node: edges.targets()[edge],
            };
            let links = edges.span(from).map(link).filter(|link| link.node != from);
            own.extend(links.map(|link| (link, NONE)));
            leaving.push_least(&mut own);
        }
        let node = |id| Node {
            id,
            level: 0,
            importance: UNKNOWN,
        };
        let arriving = leaving.reversed()?;
        Ok(Self {
            nodes: (0..count as u32).map(node).collect(),
            links: [leaving, arriving],
            reservation,
        })
    }

    /// A node is unimportant if it leaves fewer and shorter links than it takes along. Its level spreads
    /// the work evenly over the graph. The measure is that of Dibbelt, Strasser and Wagner, 2016.
    fn judge(&mut self, budget: &Budget<impl Lengths<Length = D>>) -> Result<()> {
        let (count, links) = (self.nodes.len(), &self.links);
        let runs = self.nodes.chunks_mut(RUN).enumerate();
        budget.for_each(count, runs, |witnesses, (run, nodes)| {
            let places = ((run * RUN) as u32..).zip(nodes);
            for (place, node) in places.filter(|(_, node)| node.importance == UNKNOWN) {
                let [leaving, arriving] = links.each_ref().map(|side| side.of(place));
                let pairs = leaving.len() * arriving.len();
                let (mut added, mut added_depth) = (0, 0);
                if pairs > MOST_PAIRS {
                    (added, added_depth) = (pairs, 2 * pairs);
                } else {
                    let search = (PATIENCE_TO_JUDGE, |other| other == place);
                    witnesses.shortcuts(links, place, search, |shortcut| {
                        added += 1;
                        added_depth += shortcut.link.depth as usize;
                    });
                }
                let depths = leaving
                    .iter()
                    .chain(arriving)
                    .map(|link| link.depth as usize);
                let importance = 100 * node.level as usize
                    + 100 * added / (leaving.len() + arriving.len()).max(1)
                    + 100 * added_depth / depths.sum::<usize>().max(1);
                node.importance = importance.min(UNKNOWN as usize - 1) as u32;
            }
        })
    }

    fn neighbours(&self, place: u32) -> impl Iterator<Item = u32> {
        (self.links.iter().flat_map(move |side| side.of(place))).map(|link| link.node)
    }

    /// The places of the nodes that are less important than their neighbours, ascending.
    fn least_important(&self) -> Vec<u32> {
        // If ties went by id, a chain would lose only its first node in each round.
        let key = |place: u32| {
            let Node { id, importance, .. } = self.nodes[place as usize];
            (importance, FixedState::default().hash_one(id), id)
        };
        let is_least = |place: &u32| {
            self.neighbours(*place)
                .all(|other| key(*place) < key(other))
        };
        (0..self.nodes.len() as u32).filter(is_least).collect()
    }

    /// Those that the `chosen` leave behind, by their first node.
    fn shortcuts(
        &self,
        chosen: &[u32],
        budget: &Budget<impl Lengths<Length = D>>,
    ) -> Result<Vec<Shortcut<D>>> {
        let pairs = |place: &u32| self.links[0].of(*place).len() * self.links[1].of(*place).len();
        let most = chosen.iter().map(pairs).sum();
        if !budget.spend(most) {
            return Ok(Vec::new());
        }
        let _held = self
            .reservation
            .sibling(2 * most * size_of::<Shortcut<D>>())?;
        let is_chosen = NodeSet::of(self.nodes.len(), chosen.iter().copied());
        let mut found = vec![Vec::new(); chosen.len().div_ceil(RUN)];
        let runs = chosen.chunks(RUN).zip(&mut found);
        budget.for_each(self.nodes.len(), runs, |witnesses, (run, found)| {
            for place in run {
                // Two nodes must not each count on a way through the other.
                let gone = |other| other <= *place && is_chosen.contains(other);
                let search = (PATIENCE_TO_CONTRACT, gone);
                witnesses.shortcuts(&self.links, *place, search, |shortcut| found.push(shortcut));
            }
        })?;
        let mut shortcuts = found.concat();
        shortcuts.sort_unstable_by_key(|shortcut| shortcut.from);
        Ok(shortcuts)
    }

    fn take_out(&mut self, chosen: &[u32], shortcuts: Vec<Shortcut<D>>) -> Result<()> {
        let mut places = vec![0; self.nodes.len()];
        for place in chosen {
            places[*place as usize] = NONE;
            let level = self.nodes[*place as usize].level + 1;
            for link in self.links.iter().flat_map(|side| side.of(*place)) {
                let neighbour = &mut self.nodes[link.node as usize];
                (neighbour.level, neighbour.importance) = (neighbour.level.max(level), UNKNOWN);
            }
        }
        let staying = places.iter_mut().filter(|place| **place != NONE);
        staying.zip(0..).for_each(|(place, new)| *place = new);

        let (mut leaving, mut own) = (Links::new(&self.reservation), Vec::new());
        leaving.reserve(places.len(), self.links[0].links.len() + shortcuts.len())?;
        let mut shortcuts = shortcuts.into_iter().peekable();
        let moved = |(link, middle): (Link<D>, u32)| {
            let node = places[link.node as usize];
            (node != NONE).then_some((Link { node, ..link }, middle))
        };
        for from in (0..places.len() as u32).filter(|from| places[*from as usize] != NONE) {
            while let Some(new) = shortcuts.next_if(|shortcut| shortcut.from == from) {
                own.extend(moved((new.link, self.nodes[new.middle as usize].id)));
            }
            let old = self.links[0].with_middles(from).filter_map(moved);
            if own.is_empty() {
                leaving.push(old);
            } else {
                own.extend(old);
                leaving.push_least(&mut own);
            }
        }
        let mut stays = places.iter().map(|place| *place != NONE);
        self.nodes.retain(|_| stays.next() == Some(true));
        self.links = [leaving, Links::new(&self.reservation)];
        self.links[1] = self.links[0].reversed()?;
        Ok(())
    }
}
