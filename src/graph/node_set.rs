//! A set of nodes as a bitmap.

use crate::simd::set_bits;

/// One bit for each node.
#[derive(Clone, Debug)]
pub(super) struct NodeSet(pub(super) Vec<u64>);

impl NodeSet {
    pub(super) fn new(nodes: usize) -> Self {
        Self(vec![0; nodes.div_ceil(64)])
    }

    #[inline(always)]
    pub(super) fn contains(&self, node: u32) -> bool {
        self.0[node as usize / 64] >> (node % 64) & 1 == 1
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, node: u32) {
        self.0[node as usize / 64] |= 1 << (node % 64);
    }

    /// The members, ascending.
    pub(super) fn iter(&self) -> impl Iterator<Item = u32> {
        let words = self.0.iter().enumerate();
        words.flat_map(|(i, word)| set_bits(*word).map(move |bit| (64 * i + bit) as u32))
    }
}
