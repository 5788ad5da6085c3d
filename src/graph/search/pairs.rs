//! Pairs of nodes, grouped by the end that they share, and what a search for their routes offers.

use std::ops::Range;

use crate::error::Result;
use crate::graph::build::sort_by;
use crate::monitor::Reservation;

/// The distance and the depth of a way, and what [`PairSearch::way`] needs to list it.
pub(crate) type Found<D> = (D, u32, u32);

/// One thread's search for the best ways between one node and several others. Ways are compared by distance,
/// and then by their number of edges.
pub(crate) trait PairSearch<D>: Send {
    /// The most bytes that one takes for each node of a graph.
    fn bytes_a_node() -> usize
    where
        Self: Sized;

    /// Makes `node` the end that the next pairs share: their source if `side` is 0, and else their target.
    fn share(&mut self, side: usize, node: u32) -> Result<()>;

    /// The best way between the shared end and `other`.
    fn search(&mut self, other: u32) -> Result<Option<Found<D>>>;

    /// Puts into `way`, which is empty, the nodes of the way that was just found, from its source on.
    fn way(&mut self, found: u32, way: &mut Vec<u32>);

    /// The edges that all searches have followed.
    fn followed(&self) -> usize;
}

/// Puts into `way`, which is empty, the nodes from the end of one half to that of the other. Both halves start
/// at the node where two searches met.
pub(super) fn join_halves([first, second]: [impl Iterator<Item = u32>; 2], way: &mut Vec<u32>) {
    way.extend(first);
    way.reverse();
    way.extend(second.skip(1));
}

/// A pair, seen from the end that it shares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    /// 0 if that is its source, and 1 if it is its target.
    pub(crate) side: u8,
    pub(crate) shared: u32,
    pub(crate) other: u32,
}

/// The distinct `pairs`, and where each group lies among them.
pub(crate) fn grouped(
    mut pairs: Vec<[u32; 2]>,
    reservation: &mut Reservation,
) -> Result<(Vec<Pair>, Vec<Range<usize>>)> {
    reservation.grow(pairs.len() * (size_of::<Pair>() + size_of::<Range<usize>>()))?;
    sort_by(&mut pairs, reservation, Ord::cmp)?;
    pairs.dedup();
    let mut targets = Vec::from_iter(pairs.iter().map(|pair| pair[1]));
    sort_by(&mut targets, reservation, Ord::cmp)?;
    let with_target =
        |node| targets.partition_point(|t| *t <= node) - targets.partition_point(|t| *t < node);
    let by_source = pairs.chunk_by(|a, b| a[0] == b[0]).flat_map(|with_source| {
        with_source.iter().map(
            |&[source, target]| match with_target(target) > with_source.len() {
                true => Pair {
                    side: 1,
                    shared: target,
                    other: source,
                },
                false => Pair {
                    side: 0,
                    shared: source,
                    other: target,
                },
            },
        )
    });
    let (mut pairs, mut end) = (Vec::from_iter(by_source), 0);
    sort_by(&mut pairs, reservation, Ord::cmp)?;
    let groups = pairs
        .chunk_by(|a, b| (a.side, a.shared) == (b.side, b.shared))
        .map(|group| {
            end += group.len();
            end - group.len()..end
        });
    let groups = groups.collect();
    Ok((pairs, groups))
}
