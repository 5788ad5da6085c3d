//! A set of nodes as a bitmap.

use crate::simd::set_bits;

/// One bit for each node.
#[derive(Clone, Debug, Default)]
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

    /// Tells whether `node` is new, and takes no branch on that.
    #[inline(always)]
    pub(crate) fn insert_new(&mut self, node: u32) -> bool {
        let (word, bit) = (&mut self.0[node as usize / 64], 1 << (node % 64));
        std::mem::replace(word, *word | bit) & bit == 0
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

/// Sorts distinct nodes, by setting a bit for each and reading the bits back.
pub(crate) struct NodeSorter {
    /// Both are empty between sorts. The second has a bit for each word of the first, so that a few nodes
    /// cost no pass over all words.
    nodes: NodeSet,
    words: NodeSet,
}

impl NodeSorter {
    pub(crate) fn new(nodes: usize) -> Self {
        Self {
            nodes: NodeSet::new(nodes),
            words: NodeSet::new(nodes.div_ceil(64)),
        }
    }

    #[inline]
    pub(crate) fn sort(&mut self, members: &mut [u32]) {
        if members.len() <= 16 + self.words.0.len() / 4 {
            return members.sort_unstable();
        }
        self.nodes.extend(members.iter().copied());
        self.words.extend(members.iter().map(|node| node / 64));
        let mut len = 0;
        for (i, summary) in self.words.0.iter_mut().enumerate() {
            for word in set_bits(std::mem::take(summary)).map(|bit| 64 * i + bit) {
                for bit in set_bits(std::mem::take(&mut self.nodes.0[word])) {
                    members[len] = (64 * word + bit) as u32;
                    len += 1;
                }
            }
        }
    }
}
