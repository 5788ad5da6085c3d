//! Collecting a graph from batches of edges.

use std::fmt::{self, Debug, Formatter};

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;
use arrow_ord::ord::make_comparator;
use arrow_schema::{DataType, SortOptions};
use arrow_select::concat::concat;
use arrow_select::filter::filter;

use super::adjacency::Adjacency;
use super::node_type::{check_nodes, common_type};
use super::numbering::{Column, Numbering, check_count};
use super::{Graph, NAME};
use crate::error::{Result, failed};
use crate::layout::{StringRows, Strings, decode, row_count, rows_of, with_strings};
use crate::monitor::Lease;

/// Rows numbered at once: few enough to stay in cache, and to size the hash set closely.
const CHUNK: usize = 8192;

/// Builds a [`Graph`] from any number of batches, and holds none of them.
pub struct GraphBuilder {
    function: &'static str,
    numbering: Numbering,
    /// For each edge, what orders it among its node's successors. Empty if only the nodes do.
    order: Vec<ArrayRef>,
    order_bytes: usize,
    lease: Lease,
}

impl GraphBuilder {
    /// A builder for edges whose two ends have these types.
    pub fn try_new(from: &DataType, to: &DataType) -> Result<Self> {
        Self::of_type(NAME, common_type(NAME, from, to)?, Lease::default())
    }

    pub(super) fn of_type(
        function: &'static str,
        node_type: DataType,
        lease: Lease,
    ) -> Result<Self> {
        Ok(Self {
            function,
            numbering: Numbering::new(function, node_type, &lease)?,
            order: Vec::new(),
            order_bytes: 0,
            lease,
        })
    }

    /// Adds an edge for each row. A row with one NULL end declares the other as a node.
    pub fn add_edges(&mut self, from: &dyn Array, to: &dyn Array) -> Result<()> {
        self.add_ordered_edges(from, to, None)
    }

    /// Adds nodes that need not be in any edge. NULLs are skipped.
    pub fn add_nodes(&mut self, nodes: &dyn Array) -> Result<()> {
        self.check("sources", nodes)?;
        for start in (0..nodes.len()).step_by(CHUNK) {
            let nodes = nodes.slice(start, CHUNK.min(nodes.len() - start));
            self.add_where(Column::Lone, &nodes, &valid(&nodes))?;
        }
        Ok(())
    }

    /// `order` is given with every batch or with none.
    pub(super) fn add_ordered_edges(
        &mut self,
        from: &dyn Array,
        to: &dyn Array,
        order: Option<&ArrayRef>,
    ) -> Result<()> {
        let rows = row_count(self.function, &[&from, &to])?;
        self.check("edges", from)?;
        self.check("edges", to)?;
        let incomplete = from.logical_null_count().max(to.logical_null_count());
        check_count(
            self.function,
            "edges",
            self.numbering.edge_count() + rows - incomplete,
        )?;
        for start in (0..rows).step_by(CHUNK) {
            let len = CHUNK.min(rows - start);
            let (from, to) = (from.slice(start, len), to.slice(start, len));
            let (has_from, has_to) = (valid(&from), valid(&to));
            let complete = &has_from & &has_to;
            self.add_where(Column::From, &from, &complete)?;
            self.add_where(Column::To, &to, &complete)?;
            if incomplete > 0 {
                self.add_where(Column::Lone, &from, &(&has_from ^ &complete))?;
                self.add_where(Column::Lone, &to, &(&has_to ^ &complete))?;
            }
            if let Some(order) = order {
                let order = filter(&order.slice(start, len), &BooleanArray::new(complete, None))?;
                let order = decode(&order)?;
                let bytes = held_bytes(&order)?;
                self.lease.grow(bytes)?;
                self.order_bytes += bytes;
                self.order.push(order);
            }
        }
        Ok(())
    }

    /// The graph.
    pub fn finish(self) -> Result<Graph> {
        self.build(true)
    }

    /// Only a depth-first walk needs each node's successors `in_order`.
    pub(super) fn build(mut self, in_order: bool) -> Result<Graph> {
        let (nodes, from, to) = self.numbering.finish()?;
        let edges = if !in_order {
            Adjacency::unsorted(nodes.len(), from, &to, &self.lease)?
        } else if self.order.is_empty() {
            Adjacency::ascending(nodes.len(), from, &to, &self.lease)?
        } else {
            self.lease.grow(self.order_bytes)?;
            let order = concat(&self.order.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
            drop(self.order);
            let compare = make_comparator(&order, &order, SortOptions::default().nulls_last())?;
            Adjacency::ordered(nodes.len(), from, &to, &compare, &self.lease)?
        };
        self.lease.resize(0)?;
        Ok(Graph {
            function: self.function,
            nodes,
            edges,
            lease: self.lease,
        })
    }

    fn check(&self, argument: &str, nodes: &dyn Array) -> Result<()> {
        let node_type = self.numbering.node_type();
        check_nodes(self.function, argument, nodes.data_type(), node_type)?;
        if let DataType::FixedSizeBinary(size) = node_type
            && nodes.data_type() != node_type
        {
            let (strings, nulls) = Strings::new(nodes, nodes.len())?;
            let mut rows = rows_of(nodes.len(), nulls.as_ref());
            if with_strings!(&strings, strings => rows.any(|row| strings.size(row) != *size as usize))
            {
                let fault =
                    format!("a value in `{argument}` does not fit the nodes' type {node_type}");
                return Err(failed(self.function, fault));
            }
        }
        Ok(())
    }

    fn add_where(&mut self, column: Column, nodes: &dyn Array, rows: &BooleanBuffer) -> Result<()> {
        self.lease.check()?;
        self.numbering.add(
            column,
            &filter(nodes, &BooleanArray::new(rows.clone(), None))?,
        )
    }
}

impl Debug for GraphBuilder {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (edges, node_type) = (self.numbering.edge_count(), self.numbering.node_type());
        write!(f, "GraphBuilder({edges} edges of {node_type})")
    }
}

fn valid(array: &dyn Array) -> BooleanBuffer {
    match array.logical_nulls() {
        Some(nulls) => nulls.into_inner(),
        None => BooleanBuffer::new_set(array.len()),
    }
}

/// The bytes that `array`'s own rows take, not those of a larger array that it was sliced from.
pub(super) fn held_bytes(array: &dyn Array) -> Result<usize> {
    if matches!(array.data_type(), DataType::Utf8View | DataType::BinaryView) {
        let views = Strings::new(array, array.len())?.0.into_views()?;
        return Ok(16 * array.len() + views.total_size(0..array.len()));
    }
    array.to_data().get_slice_memory_size()
}
