//! Each node's successors, as offsets over one buffer.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::NONE;
use super::codes::Codes;
use super::sort::sort_by;
use crate::error::Result;
use crate::monitor::{CHECK_EVERY, Lease};
use crate::simd::{prefetch, with_isa};

/// Successors that are handled as one fixed-width block, with no branch on their number.
pub(super) const FEW: usize = 16;

/// Steps ahead that a loop over random nodes prefetches.
const LOOKAHEAD: usize = 48;

/// A repeated edge is stored again, which no traversal minds.
#[derive(Debug)]
pub(super) struct Adjacency {
    offsets: Vec<u32>,
    /// Followed by [`FEW`] spare items, so that a block can be read at any offset.
    targets: Vec<u32>,
    _lease: Lease,
}

impl Adjacency {
    /// Successors in the order of their edges.
    pub(super) fn unsorted(
        nodes: usize,
        mut from: Codes,
        to: &Codes,
        lease: &Lease,
    ) -> Result<Self> {
        let mut graph = Self::with_slots(nodes, &mut from, lease)?;
        for (slots, to) in from.blocks.iter().zip(&to.blocks) {
            lease.check()?;
            graph.fill(slots, to.iter().copied());
        }
        Ok(graph)
    }

    /// Successors in ascending order.
    pub(super) fn ascending(nodes: usize, from: Codes, to: &Codes, lease: &Lease) -> Result<Self> {
        let mut graph = Self::unsorted(nodes, from, to, lease)?;
        with_isa!(_ => graph.sort_successors(lease))?;
        Ok(graph)
    }

    /// Successors in the order that `compare` gives their edges, then ascending.
    pub(super) fn ordered(
        nodes: usize,
        mut from: Codes,
        to: &Codes,
        compare: &dyn Fn(usize, usize) -> Ordering,
        lease: &Lease,
    ) -> Result<Self> {
        let mut graph = Self::with_slots(nodes, &mut from, lease)?;
        for (block, slots) in from.blocks.iter().enumerate() {
            lease.check()?;
            graph.fill(slots, (block * CHECK_EVERY) as u32..NONE);
        }
        let target =
            |edge: u32| to.blocks[edge as usize / CHECK_EVERY][edge as usize % CHECK_EVERY];
        for node in 0..nodes as u32 {
            lease.check()?;
            let span = graph.span(node);
            let edges = &mut graph.targets[span];
            sort_by(edges, lease, |a, b| {
                compare(*a as usize, *b as usize).then_with(|| target(*a).cmp(&target(*b)))
            })?;
            edges.iter_mut().for_each(|edge| *edge = target(*edge));
        }
        Ok(graph)
    }

    /// Sets the offsets, and replaces each code in `from` by its edge's slot among the targets.
    fn with_slots(nodes: usize, from: &mut Codes, lease: &Lease) -> Result<Self> {
        let lease = lease.another(4 * (nodes + 2 + from.len() + FEW))?;
        // A node's count starts two places up, and its cursor ends as the next node's offset.
        let mut offsets = vec![0_u32; nodes + 2];
        from.for_each(|codes| {
            count_each(&mut offsets[2..], codes);
            Ok(())
        })?;
        let mut total = 0;
        for offset in &mut offsets {
            total += *offset;
            *offset = total;
        }
        from.for_each(|codes| {
            let cursors = &mut offsets[1..];
            for i in 0..codes.len() {
                prefetch(cursors.as_ptr(), ahead(codes, i));
                let cursor = &mut cursors[codes[i] as usize];
                codes[i] = *cursor;
                *cursor += 1;
            }
            Ok(())
        })?;
        offsets.pop();
        Ok(Self {
            offsets,
            targets: vec![0; from.len() + FEW],
            _lease: lease,
        })
    }

    fn fill(&mut self, slots: &[u32], values: impl Iterator<Item = u32>) {
        for (i, (slot, value)) in slots.iter().zip(values).enumerate() {
            prefetch(self.targets.as_ptr(), ahead(slots, i));
            self.targets[*slot as usize] = value;
        }
    }

    #[inline(always)]
    fn sort_successors(&mut self, lease: &Lease) -> Result<()> {
        for node in 0..self.node_count() {
            let span = self.span(node as u32);
            if span.len() > 8 {
                lease.check()?;
                sort_by(&mut self.targets[span], lease, u32::cmp)?;
            } else if let Some(block) = self.targets[span.start..].first_chunk_mut() {
                lease.check_at(node)?;
                sort_few(block, span.len());
            }
        }
        Ok(())
    }

    pub(super) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The targets of all edges.
    pub(super) fn targets(&self) -> &[u32] {
        &self.targets[..self.targets.len() - FEW]
    }

    /// Where `node`'s successors lie in [`Adjacency::targets`].
    #[inline(always)]
    pub(super) fn span(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    #[inline(always)]
    pub(super) fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.span(node)]
    }

    /// [`FEW`] targets from `start` on, whoever's they are.
    #[inline(always)]
    pub(super) fn block(&self, start: usize) -> &[u32] {
        &self.targets[start..start + FEW]
    }

    #[inline(always)]
    pub(super) fn prefetch_span(&self, node: u32) {
        prefetch(self.offsets.as_ptr(), node as usize);
    }

    #[inline(always)]
    pub(super) fn prefetch_successors(&self, node: u32) {
        let start = self.offsets[node as usize] as usize;
        prefetch(self.targets.as_ptr(), start);
        prefetch(self.targets.as_ptr(), start + FEW - 1);
    }
}

/// The node that a loop now at `nodes[i]` will reach soon.
#[inline(always)]
pub(super) fn ahead(nodes: &[u32], i: usize) -> usize {
    nodes.get(i + LOOKAHEAD).map_or(0, |node| *node as usize)
}

pub(super) fn count_each(counts: &mut [u32], nodes: &[u32]) {
    for (i, node) in nodes.iter().enumerate() {
        prefetch(counts.as_ptr(), ahead(nodes, i));
        counts[*node as usize] += 1;
    }
}

/// Sorts `block[..len]` with a fixed network: a comparison sort would mispredict on most nodes.
#[inline(always)]
fn sort_few(block: &mut [u32; 8], len: usize) {
    let mut items = [0; 8];
    for i in 0..8 {
        items[i] = select_unpredictable(i < len, block[i], NONE);
    }
    // Batcher's odd-even merge sort.
    #[rustfmt::skip]
    const NETWORK: [(usize, usize); 19] = [
        (0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (1, 3), (4, 6), (5, 7), (1, 2), (5, 6),
        (0, 4), (1, 5), (2, 6), (3, 7), (2, 4), (3, 5), (1, 2), (3, 4), (5, 6),
    ];
    for (a, b) in NETWORK {
        (items[a], items[b]) = (items[a].min(items[b]), items[a].max(items[b]));
    }
    for i in 0..8 {
        block[i] = select_unpredictable(i < len, items[i], block[i]);
    }
}

#[cfg(test)]
mod tests {
    use super::sort_few;

    /// A network that sorts every sequence of zeros and ones sorts everything.
    #[test]
    fn the_network_sorts() {
        for (bits, len) in (0..256).flat_map(|bits| (0..=8).map(move |len| (bits, len))) {
            let mut block = std::array::from_fn(|i| bits >> i & 1);
            let mut expected = block;
            expected[..len].sort_unstable();
            sort_few(&mut block, len);
            assert_eq!(block, expected);
        }
    }
}
