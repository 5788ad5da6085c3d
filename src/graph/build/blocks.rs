//! Long lists of edges or nodes, which many threads can append to.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::node_set::NodeSet;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::lock;
use crate::simd::with_isa;
use crate::spill::{EdgeArray, Spool};

/// Codes in a full block. One fits a core's own cache, and is the unit of work for a thread.
pub(super) const BLOCK: usize = 1 << 16;

/// Rows of one node each, or of two for an edge.
pub(crate) struct Block {
    /// Codes at first, and ranks once every node is known. An edge's two ends lie side by side.
    pub(crate) nodes: EdgeArray<u32>,
    /// Each row's weight or the like. Empty if rows have none.
    pub(crate) values: EdgeArray<u64>,
    /// Each edge's row among the graph's further columns. Empty if none is held.
    pub(crate) rows: EdgeArray<u32>,
    /// Whether the codes come from a hash set.
    pub(crate) hashed: bool,
    /// The least and the greatest code.
    pub(crate) bounds: (u32, u32),
}

/// A block that is being filled.
struct OpenBlock {
    nodes: Vec<u32>,
    values: Vec<u64>,
    rows: Vec<u32>,
    hashed: bool,
    bounds: (u32, u32),
    reservation: Reservation,
}

/// Kept in blocks, so that growing never copies.
pub(crate) struct Blocks {
    full: Mutex<Vec<Block>>,
    /// A thread takes one of these while it appends, so there is at most one for each.
    open: Mutex<Vec<OpenBlock>>,
    codes: AtomicUsize,
    spool: Spool,
}

impl Blocks {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self {
            full: Mutex::default(),
            open: Mutex::default(),
            codes: AtomicUsize::new(0),
            spool: Spool::new(reservation),
        }
    }

    /// The number of codes, which for edges is twice the number of rows.
    pub(crate) fn codes(&self) -> usize {
        self.codes.load(Ordering::Relaxed)
    }

    /// A lower bound on the number of distinct nodes. It is close while they are few beside the codes.
    pub(crate) fn least_nodes(&self) -> usize {
        let (blocks, bits) = (lock(&self.full), (self.codes() / 2).next_power_of_two());
        let (mut seen, mask) = (NodeSet::new(bits), (bits - 1) as u32);
        // A node may have a code of each kind, so only one kind counts.
        let hashed = blocks.last().is_some_and(|block| block.hashed);
        for block in blocks.iter().filter(|block| block.hashed == hashed) {
            with_isa!(_ => seen.extend(block.nodes.iter().map(move |code| code & mask)));
        }
        seen.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Appends a few thousand rows at most.
    pub(crate) fn append(
        &self,
        nodes: &[u32],
        values: &[u64],
        rows: &[u32],
        hashed: bool,
    ) -> Result<()> {
        if nodes.is_empty() {
            return Ok(());
        }
        let fits =
            |block: &OpenBlock| block.hashed == hashed && block.nodes.len() + nodes.len() <= BLOCK;
        let open = lock(&self.open).pop();
        let mut block = match open {
            Some(block) if fits(&block) => block,
            other => {
                let follows_full = other.is_some();
                let full = other.map(|block| block.close(&self.spool)).transpose()?;
                lock(&self.full).extend(full);
                // A first block grows as it fills, so that a small graph stays small.
                let scale = if follows_full { BLOCK / nodes.len() } else { 1 };
                let [nodes, values, rows] =
                    [nodes.len(), values.len(), rows.len()].map(|len| scale * len);
                OpenBlock {
                    reservation: self
                        .spool
                        .reservation
                        .sibling(4 * nodes + 8 * values + 4 * rows)?,
                    nodes: Vec::with_capacity(nodes),
                    values: Vec::with_capacity(values),
                    rows: Vec::with_capacity(rows),
                    hashed,
                    bounds: (u32::MAX, 0),
                }
            }
        };
        block.reservation.reserve(&mut block.nodes, nodes.len())?;
        block.reservation.reserve(&mut block.values, values.len())?;
        block.reservation.reserve(&mut block.rows, rows.len())?;
        block.nodes.extend_from_slice(nodes);
        block.rows.extend_from_slice(rows);
        block.values.extend_from_slice(values);
        block.bounds = with_isa!(_ => nodes.iter().fold(block.bounds, |(least, most), code| {
            (least.min(*code), most.max(*code))
        }));
        self.codes.fetch_add(nodes.len(), Ordering::Relaxed);
        lock(&self.open).push(block);
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Vec<Block>> {
        let mut blocks = std::mem::take(&mut *lock(&self.full));
        for block in lock(&self.open).drain(..) {
            blocks.push(block.close(&self.spool)?);
        }
        Ok(blocks)
    }
}

impl OpenBlock {
    fn close(self, spool: &Spool) -> Result<Block> {
        drop(self.reservation);
        Ok(Block {
            hashed: self.hashed,
            bounds: self.bounds,
            ..Block::try_new(self.nodes, self.values, self.rows, spool)?
        })
    }
}

impl Block {
    /// A block of ranks.
    pub(super) fn try_new(
        nodes: Vec<u32>,
        values: Vec<u64>,
        rows: Vec<u32>,
        spool: &Spool,
    ) -> Result<Self> {
        Ok(Self {
            nodes: EdgeArray::try_new(nodes, spool)?,
            values: EdgeArray::try_new(values, spool)?,
            rows: EdgeArray::try_new(rows, spool)?,
            hashed: false,
            bounds: (0, u32::MAX),
        })
    }

    /// The rows of a block of edges.
    pub(crate) fn edges(&self) -> &[[u32; 2]] {
        self.nodes.as_chunks().0
    }

    /// Turns each edge of a block of edges round.
    pub(crate) fn reverse(&mut self) {
        let edges = self.nodes.as_chunks_mut::<2>().0;
        edges.iter_mut().for_each(|edge| edge.reverse());
    }

    pub(super) fn try_clone(&self, spool: &Spool) -> Result<Self> {
        Self::try_new(
            self.nodes.to_vec(),
            self.values.to_vec(),
            self.rows.to_vec(),
            spool,
        )
    }
}
