//! The values of a graph's nodes, by id and by value.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, UInt32Array, new_null_array};
use arrow_buffer::NullBuffer;
use arrow_cast::cast;
use arrow_cast::display::array_value_to_string;
use arrow_ord::ord::make_comparator;
use arrow_schema::{DataType, SortOptions};

use super::NodeId;
use super::node_type::{cast_integers, check_nodes};
use crate::error::{Result, failed};
use crate::layout::{decode, is_string, is_text, rows_of, take_or_null};
use crate::monitor::Lease;

/// Characters of a node that an error shows.
const SHOWN: usize = 80;

#[derive(Debug)]
pub(super) struct Nodes {
    /// Ascending, in the widest type of their kind: strings are LargeBinary.
    sorted: ArrayRef,
    node_type: DataType,
    _lease: Lease,
}

impl Nodes {
    pub(super) fn new(sorted: ArrayRef, node_type: DataType, lease: Lease) -> Self {
        Self {
            sorted,
            node_type,
            _lease: lease,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.sorted.len()
    }

    /// The values of `nodes`, in buffers of their own.
    pub(super) fn values(&self, nodes: &[u32], nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let values = take_or_null(
            &self.sorted,
            &UInt32Array::new(nodes.to_vec().into(), nulls),
        )?;
        match &self.node_type {
            DataType::Null => Ok(new_null_array(&DataType::Null, nodes.len())),
            DataType::FixedSizeBinary(size) => {
                let values = values.as_binary::<i64>().iter();
                Ok(Arc::new(
                    FixedSizeBinaryArray::try_from_sparse_iter_with_size(values, *size)?,
                ))
            }
            text if is_text(text) => cast(&cast(&values, &DataType::LargeUtf8)?, text),
            other => cast(&values, other),
        }
    }

    pub(super) fn find(
        &self,
        function: &str,
        values: &dyn Array,
        lease: &Lease,
    ) -> Result<Vec<NodeId>> {
        check_nodes(function, "sources", values.data_type(), &self.node_type)?;
        let wanted = match is_string(&self.node_type) {
            true => as_large_binary(values)?,
            false => cast_integers(function, values, self.sorted.data_type())?,
        };
        let compare = make_comparator(&self.sorted, &wanted, SortOptions::default())?;
        let find = |row: usize| {
            lease.check_at(row)?;
            let (mut low, mut high) = (0, self.len());
            while low < high {
                let middle = low.midpoint(high);
                match compare(middle, row) {
                    std::cmp::Ordering::Less => low = middle + 1,
                    std::cmp::Ordering::Equal => return Ok(NodeId(middle as u32)),
                    std::cmp::Ordering::Greater => high = middle,
                }
            }
            let value = array_value_to_string(values, row)?;
            Err(failed(
                function,
                format_args!("{value} is not a node of the graph"),
            ))
        };
        rows_of(wanted.len(), wanted.logical_nulls().as_ref())
            .map(find)
            .collect()
    }

    /// A node as an error shows it.
    pub(super) fn show(&self, node: u32) -> Result<String> {
        let mut text = array_value_to_string(&self.values(&[node], None)?, 0)?;
        if let Some((end, _)) = text.char_indices().nth(SHOWN) {
            text.replace_range(end.., "...");
        }
        Ok(text)
    }
}

fn as_large_binary(strings: &dyn Array) -> Result<ArrayRef> {
    let mut strings = decode(strings)?;
    if is_text(strings.data_type()) {
        strings = cast(&strings, &DataType::LargeUtf8)?;
    }
    cast(&strings, &DataType::LargeBinary)
}
