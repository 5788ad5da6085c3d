//! All edges of a graph between numbered nodes, before they are grouped by node.

use std::str::FromStr;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_ord::ord::make_comparator;
use arrow_schema::{ArrowError, DataType, SortOptions};
use arrow_select::concat::concat;

use super::adjacency::{Adjacency, Successors};
use super::blocks::Block;
use super::digraph::Graph;
use super::nodes::{Nodes, check_count};
use crate::error::{Result, choose};
use crate::layout::{StringRows, Strings, decode};
use crate::monitor::Reservation;

/// Which way edges lead. Parses from `forward`, `backward` and `both`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// From the first column to the second.
    #[default]
    Forward,
    /// From the second column to the first.
    Backward,
    /// Either way.
    Both,
}

impl FromStr for Direction {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("forward", Self::Forward),
            ("backward", Self::Backward),
            ("both", Self::Both),
        ];
        choose("direction", text, &choices)
    }
}

pub(super) struct EdgeList {
    pub(super) function: &'static str,
    pub(super) nodes: Arc<Nodes>,
    pub(super) blocks: Vec<Block>,
    pub(super) sort_keys: SortKeys,
    pub(super) reservation: Reservation,
}

impl EdgeList {
    /// If the edges came with sort keys, those order the successors, whatever `successors` says.
    pub(super) fn into_graph(
        mut self,
        direction: Direction,
        successors: Successors,
    ) -> Result<Graph> {
        let mut reversed = match direction {
            Direction::Forward => Vec::new(),
            Direction::Backward => std::mem::take(&mut self.blocks),
            Direction::Both => {
                let codes = self.blocks.iter().map(|block| block.nodes.len());
                check_count(self.function, "edges, counted both ways", codes.sum())?;
                (self.blocks.iter().map(Block::try_clone)).collect::<Result<_>>()?
            }
        };
        reversed.iter_mut().for_each(Block::reverse);
        self.blocks.append(&mut reversed);

        let keys = self.sort_keys.concat()?;
        let options = SortOptions::default().nulls_last();
        let compare = keys.map(|keys| make_comparator(&keys, &keys, options));
        let compare = compare.transpose()?;
        let successors = compare.as_ref().map_or(successors, Successors::ByKey);
        Ok(Graph {
            function: self.function,
            edges: Adjacency::new(self.nodes.len(), self.blocks, successors, &self.reservation)?,
            nodes: self.nodes,
            reservation: self.reservation,
        })
    }
}

/// A column of any type that orders each node's successors. An edge's value is its row here.
pub(super) struct SortKeys {
    chunks: Vec<ArrayRef>,
    rows: u64,
    bytes: usize,
    reservation: Reservation,
}

impl SortKeys {
    pub(super) fn new(reservation: &Reservation) -> Self {
        Self {
            chunks: Vec::new(),
            rows: 0,
            bytes: 0,
            reservation: reservation.new_empty(),
        }
    }

    /// Adds `keys`, and returns their rows.
    pub(super) fn push(&mut self, keys: &dyn Array) -> Result<Vec<u64>> {
        let (keys, first) = (decode(keys)?, self.rows);
        self.bytes += held_bytes(&keys)?;
        self.reservation.resize(self.bytes)?;
        self.rows += keys.len() as u64;
        self.chunks.push(keys);
        Ok((first..self.rows).collect())
    }

    fn concat(&mut self) -> Result<Option<ArrayRef>> {
        if self.chunks.is_empty() {
            return Ok(None);
        }
        let _copy = self.reservation.sibling(self.bytes)?;
        let chunks = std::mem::take(&mut self.chunks);
        concat(&Vec::from_iter(chunks.iter().map(AsRef::as_ref))).map(Some)
    }
}

/// The bytes that `array`'s own rows take, not those of a larger array that it was sliced from.
fn held_bytes(array: &dyn Array) -> Result<usize> {
    if matches!(array.data_type(), DataType::Utf8View | DataType::BinaryView) {
        let views = Strings::new(array, array.len())?.0.into_views()?;
        return Ok(16 * array.len() + views.total_size(0..array.len()));
    }
    array.to_data().get_slice_memory_size()
}
