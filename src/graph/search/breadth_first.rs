//! Fewest edges from the nearest source (Moore, "The shortest path through a maze", 1959), in time linear in the
//! edges that are reached.
//!
//! A narrow level is expanded on one thread. Threads share a wide one. Each marks all successors in a bitmap of
//! its own, which takes no branch and stays in its cache, and the bits that are new to the union are the next
//! level, already in order.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::tree::Tree;
use crate::error::Result;
use crate::graph::build::{Adjacency, FEW, NONE, NodeSet, NodeSorter, RUN, View};
use crate::graph::output::Column;
use crate::parallel::{for_each, for_each_with};
use crate::simd::with_isa;

/// A level is wide if it pays for waking threads, and for a pass over the bitmaps.
fn is_wide(level: &[u32], nodes: usize) -> bool {
    level.len() >= (8 * RUN).max(nodes / 256)
}

/// The tree has parents only if it is to be `with_parents`.
pub(crate) fn breadth_first(
    graph: &View,
    sources: &NodeSet,
    max_depth: u128,
    with_parents: bool,
) -> Result<Tree> {
    let nodes = graph.node_count();
    let (mut order, mut depths) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
    order.extend(sources.iter());
    let parents = (0..nodes * usize::from(with_parents)).map(|_| AtomicU32::new(NONE));
    let mut search = Search {
        graph,
        seen: sources.clone(),
        parents: parents.collect(),
        found: Vec::new(),
        found_from: Vec::new(),
        scratch: Box::new([0; _]),
        sorter: NodeSorter::new(nodes),
    };
    for depth in 0.. {
        let start = depths.len();
        depths.resize(order.len(), depth);
        if start == order.len() || u128::from(depth) == max_depth {
            break;
        }
        graph.reservation.check()?;
        match is_wide(&order[start..], nodes) {
            true => search.expand_wide(&mut order, start)?,
            false if with_parents => search.expand_narrow_with_parents(&mut order, start),
            false => search.expand_narrow(&mut order, start),
        }
    }
    Ok(Tree {
        distances: Column::Counts(depths.clone()),
        order,
        depths,
        parents: (search.parents.into_iter().map(AtomicU32::into_inner)).collect(),
    })
}

struct Search<'a> {
    graph: &'a View,
    seen: NodeSet,
    parents: Vec<AtomicU32>,
    /// The nodes of a narrow level's next, alone or each with its parent.
    found: Vec<u32>,
    found_from: Vec<[u32; 2]>,
    scratch: Box<[u32; RUN * FEW]>,
    sorter: NodeSorter,
}

impl Search<'_> {
    /// Appends the level that follows `order[start..]`.
    fn expand_narrow(&mut self, order: &mut Vec<u32>, start: usize) {
        let (edges, level, mut len) = (&self.graph.edges, &order[start..], 0);
        let (found, seen) = (&mut self.found, &mut self.seen);
        with_isa!(_ => edges.flat_successors(level, &mut self.scratch, #[inline(always)] |targets| {
            let found = room(found, len + targets.len(), edges);
            for target in targets {
                found[len] = *target;
                len += usize::from(seen.insert_new(*target));
            }
        }));
        self.sorter.sort(&mut self.found[..len]);
        order.extend_from_slice(&self.found[..len]);
    }

    /// The level ascends, so the first node to reach another is its least parent.
    fn expand_narrow_with_parents(&mut self, order: &mut Vec<u32>, start: usize) {
        let (edges, level, mut len) = (&self.graph.edges, &order[start..], 0);
        for (i, node) in level.iter().enumerate() {
            edges.prefetch_ahead(level, i);
            let targets = edges.successors(*node);
            let found = room(&mut self.found_from, len + targets.len(), edges);
            for target in targets {
                found[len] = [*target, *node];
                len += usize::from(self.seen.insert_new(*target));
            }
        }
        let next = order.len();
        for [node, parent] in &self.found_from[..len] {
            *self.parents[*node as usize].get_mut() = *parent;
            order.push(*node);
        }
        self.sorter.sort(&mut order[next..]);
    }

    fn expand_wide(&mut self, order: &mut Vec<u32>, start: usize) -> Result<()> {
        let (edges, reservation) = (&self.graph.edges, &self.graph.reservation);
        let (level, nodes) = (&order[start..], edges.node_count());
        let state = (nodes / 8, || {
            (NodeSet::new(nodes), Box::new([0; RUN * FEW]))
        });
        let runs = level.chunks(4 * RUN);
        let mut marks = for_each_with(reservation, runs, state, |(own, scratch), run| {
            with_isa!(_ => edges.flat_successors(run, scratch, #[inline(always)] |targets| {
                own.extend(targets.iter().copied());
            }));
            Ok(())
        })?;
        let ((mut next, _), _held) = marks.swap_remove(0);
        (marks.iter()).for_each(|((own, _), _)| next.union(own));
        for (next, seen) in next.0.iter_mut().zip(&mut self.seen.0) {
            (*next, *seen) = (*next & !*seen, *next | *seen);
        }
        if !self.parents.is_empty() {
            for_each(reservation, level.chunks(4 * RUN), |run| {
                for (i, node) in run.iter().enumerate() {
                    edges.prefetch_ahead(run, i);
                    for target in edges
                        .successors(*node)
                        .iter()
                        .filter(|t| next.contains(**t))
                    {
                        self.parents[*target as usize].fetch_min(*node, Relaxed);
                    }
                }
                Ok(())
            })?;
        }
        next.iter().for_each(|node| order.push(node));
        Ok(())
    }
}

/// `found` with room for `most` of the nodes, and one more: an item is written before it is known to be new.
#[inline(always)]
fn room<'a, T: Copy + Default>(
    found: &'a mut Vec<T>,
    most: usize,
    edges: &Adjacency,
) -> &'a mut [T] {
    if found.len() <= most {
        found.resize(1 + most.min(edges.node_count()), T::default());
    }
    found
}
