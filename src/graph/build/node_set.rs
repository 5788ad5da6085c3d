//! A set of nodes as a bitmap.

use super::sort::sort_by;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::simd::set_bits;

/// One bit for each node.
#[derive(Clone, Debug)]
pub(crate) struct NodeSet(pub(crate) Vec<u64>);

impl NodeSet {
    pub(crate) fn new(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    /// The set of `members`, in a graph of `nodes`.
    pub(crate) fn of(nodes: usize, members: impl IntoIterator<Item = u32>) -> Self {
        let mut set = Self::new(nodes);
        set.extend(members);
        set
    }

    #[inline(always)]
    pub(crate) fn contains(&self, node: u32) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, node: u32) {
        self.0[node as usize / 64] |= 1 << (node % 64);
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, node: u32) {
        self.0[node as usize / 64] &= !(1 << (node % 64));
    }

    #[inline(always)]
    pub(crate) fn extend(&mut self, nodes: impl IntoIterator<Item = u32>) {
        let words = &mut self.0[..];
        for node in nodes {
            words[node as usize / 64] |= 1 << (node % 64);
        }
    }

    pub(crate) fn union(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(word, other)| *word |= other);
    }

    /// The members, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        members(&self.0)
    }
}

/// The positions of the set bits in a bitmap, or in a part of one, ascending.
pub(crate) fn members(words: &[u64]) -> impl Iterator<Item = u32> {
    let words = words.iter().enumerate();
    words.flat_map(|(i, word)| set_bits(*word).map(move |bit| (64 * i + bit) as u32))
}

/// Sorts distinct `members` of a graph of `nodes`.
#[inline]
pub(crate) fn sort_nodes(
    members: &mut [u32],
    nodes: usize,
    reservation: &Reservation,
) -> Result<()> {
    if members.len() <= nodes / 1024 + 16 {
        return sort_by(members, reservation, u32::cmp);
    }
    // A pass over a bitmap of all nodes then costs less than comparing.
    let set = NodeSet::of(nodes, members.iter().copied());
    set.iter()
        .enumerate()
        .for_each(|(i, node)| members[i] = node);
    Ok(())
}
