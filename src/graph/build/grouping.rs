//! Grouping edges by their first node, into an adjacency, and taking them out again.
//!
//! Putting each edge straight into its place would miss the cache twice an edge. So the nodes are
//! cut into *ranges* that fit a core's cache, and the edges are grouped in two steps. First each
//! block of edges is sorted by range. Then each range collects its edges from every block, and
//! places them by counting. Blocks are independent of each other, and so are ranges, so both steps
//! run on all threads.

use std::cmp::Ordering;
use std::sync::{Arc, Mutex};

use super::adjacency::Adjacency;
use super::blocks::{BLOCK, Block};
use super::sort::{sort_by, sort_few};
use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::{for_each, for_each_with, lock};
use crate::simd::{prefetch, with_isa};
use crate::spill::Spool;

/// With more ranges, a block would hold too few edges of each to read them quickly.
const MOST_RANGES: usize = 256;

/// A range has at least 2^13 nodes, whose offsets fill the nearest cache.
const LEAST_RANGE_BITS: u32 = 13;

/// Where each range's edges start in a block that is sorted by range, and where the last ends.
type Starts = [u32; MOST_RANGES + 1];

/// The order of each node's successors.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Successors {
    /// Any order, which may depend on that of the input.
    Unordered,
    /// By node. Only for edges that have no values and no rows.
    Ascending,
}

/// An edge of a known node, while its edges are sorted. What edges do not have is 0.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) target: u32,
    pub(super) row: u32,
    pub(super) value: u64,
}

impl Adjacency {
    /// From `blocks` of edges between `nodes` nodes.
    pub(crate) fn new(
        nodes: usize,
        mut blocks: Vec<Block>,
        successors: Successors,
        reservation: &Reservation,
    ) -> Result<Self> {
        let bits = range_bits(nodes);
        let mut starts = vec![[0; MOST_RANGES + 1]; blocks.len()];
        let (tasks, scratch) = (blocks.iter_mut().zip(&mut starts), (0, Default::default));
        for_each_with(reservation, tasks, scratch, |scratch, (block, starts)| {
            sort_by_range(block, bits, starts, scratch);
            Ok(())
        })?;

        let total = |len: fn(&Block) -> usize| blocks.iter().map(len).sum();
        let sizes = [
            total(|block| block.edges().len()),
            total(|block| block.values.len()),
            total(|block| block.rows.len()),
        ];
        let mut graph = Self::zeroed(nodes, sizes, reservation)?;
        let len_of = |index: usize| {
            starts
                .iter()
                .map(|at| at[index + 1] - at[index])
                .sum::<u32>()
        };
        let lens =
            Vec::from_iter((0..nodes.div_ceil(1 << bits)).map(|index| len_of(index) as usize));
        // A copy of a range's edges is quicker to sort from, but edges that have spilled leave no room for it.
        let sorts_copy = successors == Successors::Ascending && !graph.targets.is_on_disk();
        let longest = lens
            .iter()
            .max()
            .filter(|longest| sorts_copy && 8 * **longest < reservation.available());
        let scratch = (4 * longest.unwrap_or(&0), Vec::new);
        for_each_with(
            reservation,
            graph.ranges(&lens),
            scratch,
            |unsorted, mut range| {
                range.collect(&blocks, &starts, reservation)?;
                if successors == Successors::Ascending {
                    range.sort_targets(longest.and(Some(unsorted)), reservation)?;
                }
                (range.offsets.iter_mut()).for_each(|offset| *offset += range.first_edge);
                Ok(())
            },
        )?;
        Ok(graph)
    }

    /// The ranges, which have these numbers of edges.
    fn ranges(&mut self, lens: &[usize]) -> impl ExactSizeIterator<Item = NodeRange<'_>> + Send {
        let (nodes, mut first_edge) = (self.node_count(), 0);
        let (mut targets, mut values) = (&mut self.targets[..], &mut self.values[..]);
        let (mut rows, bits) = (&mut self.rows[..], range_bits(nodes));
        let ranges = self.offsets[..nodes].chunks_mut(1 << bits).zip(lens);
        ranges.enumerate().map(move |(index, (offsets, &len))| {
            first_edge += len;
            NodeRange {
                index,
                first_node: (index << bits) as u32,
                first_edge: (first_edge - len) as u32,
                offsets,
                targets: targets.split_off_mut(..len).unwrap_or_default(),
                values: values.split_off_mut(..len).unwrap_or_default(),
                rows: rows.split_off_mut(..len).unwrap_or_default(),
            }
        })
    }

    /// Sorts the edges of each node.
    pub(super) fn sort_edges(
        &mut self,
        reservation: &Reservation,
        compare: impl Fn(&Edge, &Edge) -> Ordering + Copy + Sync,
    ) -> Result<()> {
        let (nodes, range) = (self.node_count(), 1 << range_bits(self.node_count()));
        let len_from = |first: usize| self.offsets[nodes.min(first + range)] - self.offsets[first];
        let lens = Vec::from_iter(
            (0..nodes)
                .step_by(range)
                .map(|first| len_from(first) as usize),
        );
        let degrees = self
            .offsets
            .windows(2)
            .map(|span| (span[1] - span[0]) as usize);
        let most = degrees.max().unwrap_or(0);
        let scratch = (most * size_of::<Edge>(), || Vec::with_capacity(most));
        for_each_with(reservation, self.ranges(&lens), scratch, |edges, range| {
            let starts = range
                .offsets
                .iter()
                .map(|start| (start - range.first_edge) as usize);
            let ends = starts.clone().skip(1).chain([range.targets.len()]);
            for (start, end) in starts.zip(ends).filter(|(start, end)| end - start > 1) {
                edges.clear();
                edges.extend((start..end).map(|i| Edge {
                    target: range.targets[i],
                    row: range.rows.get(i).copied().unwrap_or(0),
                    value: range.values.get(i).copied().unwrap_or(0),
                }));
                sort_by(edges, reservation, compare)?;
                for (i, edge) in (start..end).zip(edges.iter()) {
                    range.targets[i] = edge.target;
                    if let Some(row) = range.rows.get_mut(i) {
                        *row = edge.row;
                    }
                    if let Some(value) = range.values.get_mut(i) {
                        *value = edge.value;
                    }
                }
            }
            Ok(())
        })
        .map(drop)
    }

    /// The edges as blocks again. `value` gives each one's value, from its position, if they are to have any.
    pub(super) fn to_blocks(
        &self,
        value: Option<impl Fn(usize) -> u64 + Sync>,
        with_rows: bool,
        reservation: &Reservation,
    ) -> Result<Vec<Block>> {
        let (spool, blocks) = (Spool::new(reservation), Mutex::new(Vec::new()));
        for_each(
            reservation,
            self.targets().chunks(BLOCK / 2).enumerate(),
            |(i, targets)| {
                let edges = i * BLOCK / 2..i * BLOCK / 2 + targets.len();
                let mut from = self
                    .offsets
                    .partition_point(|start| *start as usize <= edges.start)
                    - 1;
                let mut nodes = Vec::with_capacity(2 * targets.len());
                for (edge, to) in edges.clone().zip(targets) {
                    while self.offsets[from + 1] as usize <= edge {
                        from += 1;
                    }
                    nodes.extend([from as u32, *to]);
                }
                let rows = self
                    .rows
                    .get(edges.clone())
                    .filter(|_| with_rows)
                    .unwrap_or_default();
                let values = value
                    .as_ref()
                    .map_or(Vec::new(), |value| edges.map(value).collect());
                let block = Block::try_new(nodes, values, rows.to_vec(), &spool)?;
                lock(&blocks).push(block);
                Ok(())
            },
        )?;
        Ok(std::mem::take(&mut lock(&blocks)))
    }

    /// Each node's predecessors, in any order, with the edges' values. They are kept for later calls.
    pub(crate) fn reversed(&self, reservation: &Reservation) -> Result<Arc<Self>> {
        self.reversed.get_or_try((), || {
            let value = (!self.values.is_empty()).then_some(|edge: usize| self.values[edge]);
            let mut blocks = self.to_blocks(value, false, reservation)?;
            blocks.iter_mut().for_each(Block::reverse);
            let mut reversed = Self::new(
                self.node_count(),
                blocks,
                Successors::Unordered,
                reservation,
            )?;
            reversed.move_to(&self.reservation)?;
            Ok(reversed)
        })
    }
}

fn range_bits(nodes: usize) -> u32 {
    let bits = nodes.div_ceil(MOST_RANGES).next_power_of_two().ilog2();
    bits.max(LEAST_RANGE_BITS)
}

/// A counting sort of a block's edges by the range of their first node.
fn sort_by_range(
    block: &mut Block,
    bits: u32,
    starts: &mut Starts,
    (edges, values, rows): &mut (Vec<[u32; 2]>, Vec<u64>, Vec<u32>),
) {
    let range = |edge: &[u32; 2]| (edge[0] >> bits) as usize % MOST_RANGES;
    (block.edges().iter()).for_each(|edge| starts[range(edge) + 1] += 1);
    (0..MOST_RANGES).for_each(|index| starts[index + 1] += starts[index]);
    edges.resize(block.edges().len(), [0; 2]);
    values.resize(block.values.len(), 0);
    rows.resize(block.rows.len(), 0);
    let mut next = *starts;
    for (i, edge) in block.edges().iter().enumerate() {
        let at = next[range(edge)] as usize;
        next[range(edge)] += 1;
        edges[at] = *edge;
        if let Some(value) = block.values.get(i) {
            values[at] = *value;
        }
        if let Some(row) = block.rows.get(i) {
            rows[at] = *row;
        }
    }
    block.nodes.copy_from_slice(edges.as_flattened());
    block.values.copy_from_slice(values);
    block.rows.copy_from_slice(rows);
}

/// One range's part of an adjacency. While that is built, its offsets count from its first edge.
struct NodeRange<'a> {
    index: usize,
    first_node: u32,
    first_edge: u32,
    offsets: &'a mut [u32],
    targets: &'a mut [u32],
    values: &'a mut [u64],
    rows: &'a mut [u32],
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
        let (offsets, targets) = (&mut *self.offsets, &mut *self.targets);
        let (values, own_rows) = (&mut *self.values, &mut *self.rows);
        for (i, block) in blocks.iter().enumerate() {
            reservation.check_at(i << 10)?;
            // Each block's share is too short for the hardware to see that it is read in order.
            if let Some(later) = blocks.get(i + 2) {
                for row in rows(i + 2).step_by(8).take(64) {
                    prefetch(later.edges().as_ptr(), row);
                    if !later.values.is_empty() {
                        prefetch(later.values.as_ptr(), row);
                    }
                }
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
                if let Some(row) = block.rows.get(row) {
                    own_rows[*offset as usize] = *row;
                }
            }
        }
        Ok(())
    }

    /// With room for a copy, a whole block can be written over the successors of later nodes.
    fn sort_targets(
        &mut self,
        unsorted: Option<&mut Vec<u32>>,
        reservation: &Reservation,
    ) -> Result<()> {
        let ends = (self.offsets[1..].iter().copied()).chain([self.targets.len() as u32]);
        let mut spans =
            (self.offsets.iter().zip(ends)).map(|(start, end)| *start as usize..end as usize);
        let Some(unsorted) = unsorted else {
            return spans
                .try_for_each(|span| sort_by(&mut self.targets[span], reservation, u32::cmp));
        };
        unsorted.clear();
        unsorted.reserve_exact(self.targets.len());
        unsorted.extend_from_slice(self.targets);
        let (unsorted, targets) = (&unsorted[..], &mut *self.targets);
        with_isa!(_ => {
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
        })
    }
}
