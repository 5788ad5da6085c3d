//! Each node's successors, as offsets over one buffer (compressed sparse rows).

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use super::memo::Memo;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::simd::prefetch;
use crate::spill::{EdgeArray, Spool};

/// Successors that are handled as one fixed-width block, with no branch on their number.
pub(crate) const FEW: usize = 16;

/// Steps ahead that a loop over random nodes prefetches.
const LOOKAHEAD: usize = 48;

/// A repeated edge is stored again.
#[derive(Debug)]
pub(crate) struct Adjacency {
    pub(super) offsets: Vec<u32>,
    /// Followed by [`FEW`] spare items, so that a block can be read at any offset.
    pub(super) targets: EdgeArray<u32>,
    /// Each edge's value, in step with the targets. Empty if edges have none.
    pub(super) values: EdgeArray<u64>,
    /// Each edge's row among the graph's further columns. Empty if none is needed.
    pub(super) rows: EdgeArray<u32>,
    /// The same edges the other way round, once they were asked for.
    pub(super) reversed: Memo<(), Self>,
    /// What a search has built to be quicker on these edges, or that nothing helps.
    index: Memo<(), Option<Arc<dyn Any + Send + Sync>>>,
    pub(super) reservation: Reservation,
}

impl Adjacency {
    /// Room for `edges` among `nodes`, of which `values` and `rows` have those: all or none.
    pub(super) fn zeroed(
        nodes: usize,
        [edges, values, rows]: [usize; 3],
        reservation: &Reservation,
    ) -> Result<Self> {
        let spool = Spool::new(reservation);
        let mut adjacency = Self {
            reservation: reservation.sibling(4 * (nodes + 1))?,
            offsets: vec![0; nodes + 1],
            targets: EdgeArray::zeroed(edges + FEW, &spool)?,
            values: EdgeArray::zeroed(values, &spool)?,
            rows: EdgeArray::zeroed(rows, &spool)?,
            reversed: Memo::default(),
            index: Memo::default(),
        };
        adjacency.offsets[nodes] = edges as u32;
        Ok(adjacency)
    }

    /// A graph of `nodes` nodes with some of these `edges`. Each is given as its new ends, by which they
    /// ascend, and its position here.
    pub(crate) fn select(
        &self,
        nodes: usize,
        edges: &[[u32; 3]],
        reservation: &Reservation,
    ) -> Result<Self> {
        let sizes = [edges.len(), self.values.len(), self.rows.len()];
        let mut part = Self::zeroed(nodes, sizes.map(|len| len.min(edges.len())), reservation)?;
        part.offsets[nodes] = 0;
        for (i, [from, to, position]) in edges.iter().enumerate() {
            part.offsets[*from as usize + 1] += 1;
            part.targets[i] = *to;
            if let Some(value) = self.values.get(*position as usize) {
                part.values[i] = *value;
            }
            if let Some(row) = self.rows.get(*position as usize) {
                part.rows[i] = *row;
            }
        }
        (0..nodes).for_each(|node| part.offsets[node + 1] += part.offsets[node]);
        Ok(part)
    }

    pub(super) fn drop_rows(&mut self) {
        self.rows = EdgeArray::default();
    }

    /// Charges its memory to the monitor of `owner` from now on.
    pub(super) fn move_to(&mut self, owner: &Reservation) -> Result<()> {
        self.reservation.move_to(owner)?;
        self.targets.move_to(owner)?;
        self.values.move_to(owner)?;
        self.rows.move_to(owner)
    }

    /// The index that `build` gives on first use. It is told who is to pay for the memory.
    pub(crate) fn index<T: Any + Send + Sync>(
        &self,
        build: impl FnOnce(&Reservation) -> Result<Option<T>>,
    ) -> Result<Option<Arc<T>>> {
        let build = || Ok(build(&self.reservation)?.map(|index| Arc::new(index) as _));
        let index = Option::clone(&*self.index.get_or_try((), build)?);
        Ok(index.and_then(|index| index.downcast().ok()))
    }

    /// Whether that costs nothing any more.
    pub(crate) fn has_index(&self) -> bool {
        self.index.has(&())
    }

    pub(crate) fn node_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The targets of all edges.
    pub(crate) fn targets(&self) -> &[u32] {
        &self.targets[..self.targets.len() - FEW]
    }

    /// The values of all edges.
    pub(crate) fn all_values(&self) -> &[u64] {
        &self.values
    }

    /// The rows of all edges, among the graph's further columns.
    pub(crate) fn all_rows(&self) -> &[u32] {
        &self.rows
    }

    /// Where the first edge between two nodes lies, if successors ascend and there is one.
    pub(crate) fn first_edge(&self, from: u32, to: u32) -> usize {
        self.span(from).start + self.successors(from).partition_point(|node| *node < to)
    }

    /// Where `node`'s successors lie in [`Adjacency::targets`].
    #[inline(always)]
    pub(crate) fn span(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize
    }

    #[inline(always)]
    pub(crate) fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.span(node)]
    }

    /// The values of the edges to [`Adjacency::successors`].
    #[inline(always)]
    pub(crate) fn values(&self, node: u32) -> &[u64] {
        &self.values[self.span(node)]
    }

    /// [`FEW`] targets from `start` on, whoever's they are.
    #[inline(always)]
    pub(crate) fn block(&self, start: usize) -> &[u32] {
        &self.targets[start..start + FEW]
    }

    #[inline(always)]
    pub(crate) fn prefetch_span(&self, node: u32) {
        prefetch(self.offsets.as_ptr(), node as usize);
    }

    /// For a reader that mostly stops early, and so needs only one cache line.
    #[inline(always)]
    pub(crate) fn prefetch_first_successor(&self, node: u32) {
        prefetch(self.targets.as_ptr(), self.offsets[node as usize] as usize);
    }

    #[inline(always)]
    pub(crate) fn prefetch_successors(&self, node: u32) {
        let start = self.offsets[node as usize] as usize;
        prefetch(self.targets.as_ptr(), start);
        prefetch(self.targets.as_ptr(), start + FEW - 1);
    }

    /// For a loop that is now at `queue[i]`, and will read the successors and values of the rest.
    /// Offsets go first, since only they tell where the successors lie.
    #[inline(always)]
    pub(crate) fn prefetch_ahead(&self, queue: &[u32], i: usize) {
        if let Some(node) = queue.get(i + LOOKAHEAD / 2) {
            self.prefetch_span(*node);
        }
        if let Some(node) = queue.get(i + LOOKAHEAD / 4) {
            self.prefetch_edges(*node);
        }
    }

    /// Starts loading `node`'s successors, and their edges' values.
    #[inline(always)]
    pub(crate) fn prefetch_edges(&self, node: u32) {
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
    pub(crate) fn flat_successors(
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
pub(crate) const RUN: usize = 512;

/// The node that a loop now at `nodes[i]` will reach soon.
#[inline(always)]
pub(crate) fn ahead(nodes: &[u32], i: usize) -> usize {
    nodes.get(i + LOOKAHEAD).map_or(0, |node| *node as usize)
}
