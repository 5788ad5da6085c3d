//! Each node's successors, as offsets over one buffer (compressed sparse rows).
//!
//! Putting each edge straight into its place would miss the cache twice an edge. So the nodes are
//! cut into *ranges* that fit a core's cache, and the edges are grouped in two steps. First each
//! block of edges is sorted by range. Then each range collects its edges from every block, and
//! places them by counting. Blocks are independent of each other, and so are ranges, so both steps
//! run on all threads.

use std::ops::Range;

use arrow_ord::ord::DynComparator;

use super::blocks::Block;
use super::sort::{sort_by, sort_few};
use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::for_each_with;
use crate::simd::{prefetch, with_isa};

/// Successors that are handled as one fixed-width block, with no branch on their number.
pub(super) const FEW: usize = 16;

/// Steps ahead that a loop over random nodes prefetches.
const LOOKAHEAD: usize = 48;

/// With more ranges, a block would hold too few edges of each to read them quickly.
const MOST_RANGES: usize = 256;

/// A range has at least 2^13 nodes, whose offsets fill the nearest cache.
const LEAST_RANGE_BITS: u32 = 13;

/// The order of each node's successors.
#[derive(Clone, Copy)]
pub(super) enum Successors<'a> {
    /// Any order, which may depend on that of the input.
    Unordered,
    /// By node, and then by the edge's value.
    Ascending,
    /// By the sort keys whose rows are the edges' values, and then by node.
    ByKey(&'a DynComparator),
}

/// A repeated edge is stored again.
#[derive(Debug)]
pub(super) struct Adjacency {
    offsets: Vec<u32>,
    /// Followed by [`FEW`] spare items, so that a block can be read at any offset.
    targets: Vec<u32>,
    /// Each edge's value, in step with the targets. Empty if edges have none.
    values: Vec<u64>,
    _reservation: Reservation,
}

/// Where each range's edges start in a block that is sorted by range, and where the last ends.
type Starts = [u32; MOST_RANGES + 1];

impl Adjacency {
    /// From `blocks` of edges between `nodes` nodes.
    pub(super) fn new(
        nodes: usize,
        mut blocks: Vec<Block>,
        successors: Successors,
        reservation: &Reservation,
    ) -> Result<Self> {
        let bits = nodes.div_ceil(MOST_RANGES).next_power_of_two().ilog2();
        let bits = bits.max(LEAST_RANGE_BITS);
        let mut starts = vec![[0; MOST_RANGES + 1]; blocks.len()];
        let (tasks, scratch) = (
            blocks.iter_mut().zip(&mut starts),
            || Ok(Default::default()),
        );
        for_each_with(reservation, tasks, scratch, |scratch, (block, starts)| {
            sort_by_range(block, bits, starts, scratch);
            Ok(())
        })?;

        let edges: usize = blocks.iter().map(|block| block.edges().len()).sum();
        // Rows of sort keys are needed only to order a range, so the graph does not keep them.
        let by_key = matches!(successors, Successors::ByKey(_));
        let values: usize = blocks.iter().map(|block| block.values.len()).sum();
        let values = if by_key { 0 } else { values };
        let mut graph = Self {
            _reservation: reservation.sibling(4 * (nodes + 1 + edges + FEW) + 8 * values)?,
            offsets: vec![0; nodes + 1],
            targets: vec![0; edges + FEW],
            values: vec![0; values],
        };
        graph.offsets[nodes] = edges as u32;
        let (mut targets, mut values) = (&mut graph.targets[..], &mut graph.values[..]);
        let mut first_edge = 0;
        let ranges = graph.offsets[..nodes].chunks_mut(1 << bits).enumerate();
        let ranges = ranges.map(|(index, offsets)| {
            let len = starts
                .iter()
                .map(|at| at[index + 1] - at[index])
                .sum::<u32>() as usize;
            first_edge += len;
            NodeRange {
                index,
                first_node: (index << bits) as u32,
                first_edge: (first_edge - len) as u32,
                offsets,
                targets: targets.split_off_mut(..len).unwrap_or_default(),
                values: values.split_off_mut(..len).unwrap_or_default(),
            }
        });
        let scratch = || Ok((Vec::new(), Vec::new(), reservation.new_empty()));
        for_each_with(
            reservation,
            ranges,
            scratch,
            |(rows, pairs, held), range| {
                let mut range: NodeRange = range;
                if by_key {
                    rows.clear();
                    held.reserve(rows, range.targets.len())?;
                    rows.resize(range.targets.len(), 0);
                    range.values = rows;
                }
                range.collect(&blocks, &starts, reservation)?;
                range.order(successors, pairs, held)?;
                (range.offsets.iter_mut()).for_each(|offset| *offset += range.first_edge);
                Ok(())
            },
        )?;
        Ok(graph)
    }

    pub(super) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The targets of all edges.
    pub(super) fn targets(&self) -> &[u32] {
        &self.targets[..self.targets.len() - FEW]
    }

    /// The values of all edges.
    pub(super) fn all_values(&self) -> &[u64] {
        &self.values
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

    /// The values of the edges to [`Adjacency::successors`].
    #[inline(always)]
    pub(super) fn values(&self, node: u32) -> &[u64] {
        &self.values[self.span(node)]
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

    /// For a reader that mostly stops early, and so needs only one cache line.
    #[inline(always)]
    pub(super) fn prefetch_first_successor(&self, node: u32) {
        prefetch(self.targets.as_ptr(), self.offsets[node as usize] as usize);
    }

    #[inline(always)]
    pub(super) fn prefetch_successors(&self, node: u32) {
        let start = self.offsets[node as usize] as usize;
        prefetch(self.targets.as_ptr(), start);
        prefetch(self.targets.as_ptr(), start + FEW - 1);
    }

    /// For a loop that is now at `queue[i]`, and will read the successors and values of the rest.
    /// Offsets go first, since only they tell where the successors lie.
    #[inline(always)]
    pub(super) fn prefetch_ahead(&self, queue: &[u32], i: usize) {
        if let Some(node) = queue.get(i + LOOKAHEAD / 2) {
            self.prefetch_span(*node);
        }
        if let Some(node) = queue.get(i + LOOKAHEAD / 4) {
            self.prefetch_edges(*node);
        }
    }

    /// Starts loading `node`'s successors, and their edges' values.
    #[inline(always)]
    pub(super) fn prefetch_edges(&self, node: u32) {
        let span = self.span(node);
        for edge in [span.start, span.end] {
            prefetch(self.targets.as_ptr(), edge);
            if !self.values.is_empty() {
                prefetch(self.values.as_ptr(), edge);
            }
        }
    }

    /// Passes the successors of `nodes` to `visit`, many nodes' at a time and in order. `scratch` is
    /// for this function's own use.
    ///
    /// A loop over each node's few successors would mispredict its end, and could not prefetch. So
    /// short lists are first copied into one run, at a fixed width.
    #[inline(always)]
    pub(super) fn flat_successors(
        &self,
        nodes: &[u32],
        scratch: &mut [u32; RUN * FEW],
        mut visit: impl FnMut(&[u32]),
    ) {
        for run in nodes.chunks(RUN) {
            run.iter().for_each(|node| self.prefetch_span(*node));
            let mut gathered = 0;
            for (i, node) in run.iter().enumerate() {
                self.prefetch_successors(run[(i + 24).min(run.len() - 1)]);
                let span = self.span(*node);
                if span.len() > FEW {
                    visit(&scratch[..std::mem::take(&mut gathered)]);
                    visit(&self.targets[span]);
                } else {
                    scratch[gathered..gathered + FEW].copy_from_slice(self.block(span.start));
                    gathered += span.len();
                }
            }
            visit(&scratch[..gathered]);
        }
    }
}

/// Nodes whose successors [`Adjacency::flat_successors`] gathers into one run.
pub(super) const RUN: usize = 512;

/// A counting sort of a block's edges by the range of their first node.
fn sort_by_range(
    block: &mut Block,
    bits: u32,
    starts: &mut Starts,
    (edges, values): &mut (Vec<[u32; 2]>, Vec<u64>),
) {
    let range = |edge: &[u32; 2]| (edge[0] >> bits) as usize % MOST_RANGES;
    (block.edges().iter()).for_each(|edge| starts[range(edge) + 1] += 1);
    (0..MOST_RANGES).for_each(|index| starts[index + 1] += starts[index]);
    edges.resize(block.edges().len(), [0; 2]);
    values.resize(block.values.len(), 0);
    let mut next = *starts;
    for (row, edge) in block.edges().iter().enumerate() {
        let at = next[range(edge)] as usize;
        next[range(edge)] += 1;
        edges[at] = *edge;
        if let Some(value) = block.values.get(row) {
            values[at] = *value;
        }
    }
    block.nodes.copy_from_slice(edges.as_flattened());
    block.values.copy_from_slice(values);
}

/// One range's part of an adjacency that is being built. Its offsets count from its first edge.
struct NodeRange<'a> {
    index: usize,
    first_node: u32,
    first_edge: u32,
    offsets: &'a mut [u32],
    targets: &'a mut [u32],
    values: &'a mut [u64],
}

impl NodeRange<'_> {
    fn collect(
        &mut self,
        blocks: &[Block],
        starts: &[Starts],
        reservation: &Reservation,
    ) -> Result<()> {
        let (index, first_node) = (self.index, self.first_node);
        let rows = |block: usize| starts[block][index] as usize..starts[block][index + 1] as usize;
        let (offsets, targets, values) =
            (&mut *self.offsets, &mut *self.targets, &mut *self.values);
        for (i, block) in blocks.iter().enumerate() {
            reservation.check_at(i << 10)?;
            // Each block's share is too short for the hardware to see that it is read in order.
            if let Some(later) = blocks.get(i + 2) {
                let lines = rows(i + 2).step_by(8).take(32);
                lines.for_each(|row| prefetch(later.edges().as_ptr(), row));
            }
            for [from, _] in &block.edges()[rows(i)] {
                offsets[(from - first_node) as usize] += 1;
            }
        }
        // Each offset starts at its node's end, and counts down to its start as edges are placed.
        let mut end = 0;
        for offset in offsets.iter_mut() {
            end += *offset;
            *offset = end;
        }
        for (i, block) in blocks.iter().enumerate() {
            reservation.check_at(i << 10)?;
            for (row, [from, to]) in rows(i).zip(&block.edges()[rows(i)]) {
                let offset = &mut offsets[(from - first_node) as usize];
                *offset -= 1;
                targets[*offset as usize] = *to;
                if let Some(value) = block.values.get(row) {
                    values[*offset as usize] = *value;
                }
            }
        }
        Ok(())
    }

    fn order(
        &mut self,
        successors: Successors,
        pairs: &mut Vec<(u32, u64)>,
        reservation: &mut Reservation,
    ) -> Result<()> {
        if matches!(successors, Successors::Unordered) {
            return Ok(());
        }
        let ends = self.offsets[1..]
            .iter()
            .copied()
            .chain([self.targets.len() as u32]);
        let spans =
            (self.offsets.iter().zip(ends)).map(|(start, end)| *start as usize..end as usize);
        if self.values.is_empty() {
            // From a copy, so that a whole block can be written over the successors of later nodes.
            let _copy = reservation.sibling(size_of_val(self.targets))?;
            let (unsorted, targets) = (self.targets.to_vec(), &mut *self.targets);
            return with_isa!(_ => {
                for span in spans {
                    match (unsorted[span.start..].first_chunk(), targets[span.start..].first_chunk_mut()) {
                        (Some(block), Some(sorted)) if span.len() <= 8 => *sorted = sort_few(block, span.len()),
                        _ => {
                            targets[span.clone()].copy_from_slice(&unsorted[span.clone()]);
                            sort_by(&mut targets[span], reservation, u32::cmp)?;
                        }
                    }
                }
                Ok(())
            });
        }
        for span in spans.filter(|span| span.len() > 1) {
            pairs.clear();
            reservation.reserve(pairs, span.len())?;
            pairs.extend(
                span.clone()
                    .map(|edge| (self.targets[edge], self.values[edge])),
            );
            sort_by(pairs, reservation, |a, b| match successors {
                Successors::ByKey(compare) => {
                    compare(a.1 as usize, b.1 as usize).then(a.0.cmp(&b.0))
                }
                _ => a.cmp(b),
            })?;
            for (edge, pair) in span.zip(pairs.iter()) {
                (self.targets[edge], self.values[edge]) = *pair;
            }
        }
        Ok(())
    }
}

/// The node that a loop now at `nodes[i]` will reach soon.
#[inline(always)]
pub(super) fn ahead(nodes: &[u32], i: usize) -> usize {
    nodes.get(i + LOOKAHEAD).map_or(0, |node| *node as usize)
}
