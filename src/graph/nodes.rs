//! The values of a graph's nodes, by id and by value.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_ord::ord::make_comparator;
use arrow_schema::SortOptions;

use super::node_keys::{NodeKeys, show, to_large_binary};
use crate::error::{Result, failed};
use crate::layout::{is_string, rows_of, take_or_null};
use crate::monitor::Reservation;

/// Stands for no node. No graph is large enough to use it.
pub(super) const NONE: u32 = u32::MAX;

pub(super) fn check_count(function: &str, what: &str, count: usize) -> Result<()> {
    if count >= NONE as usize {
        let fault = format!("the graph is past the limit of {} {what}", NONE - 1);
        return Err(failed(function, fault));
    }
    Ok(())
}

#[derive(Debug)]
pub(super) struct Nodes {
    /// The nodes' keys, ascending. A node's id is its index here.
    sorted: ArrayRef,
    keys: NodeKeys,
    _reservation: Reservation,
}

impl Nodes {
    pub(super) fn new(sorted: ArrayRef, keys: NodeKeys, reservation: Reservation) -> Self {
        Self {
            sorted,
            keys,
            _reservation: reservation,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.sorted.len()
    }

    /// About how many bytes the largest value takes in a result.
    pub(super) fn largest_value(&self) -> usize {
        let keys = self.sorted.as_binary_opt::<i64>();
        16 + keys
            .and_then(|keys| keys.offsets().lengths().max())
            .unwrap_or(0)
    }

    /// The values of `nodes`, in buffers of their own. [`NONE`] gives NULL.
    pub(super) fn values(&self, nodes: Vec<u32>) -> Result<ArrayRef> {
        let present = || BooleanBuffer::collect_bool(nodes.len(), |row| nodes[row] != NONE);
        let nulls = nodes.contains(&NONE).then(|| NullBuffer::new(present()));
        let indices = UInt32Array::new(nodes.into(), nulls);
        self.keys.decode(&take_or_null(&self.sorted, &indices)?)
    }

    /// The ids of the `values` that are not NULL, by binary search.
    pub(super) fn find(&self, values: &dyn Array, reservation: &Reservation) -> Result<Vec<u32>> {
        self.keys.check("sources", values.data_type())?;
        let mut wanted = self.keys.encode("sources", values)?;
        if is_string(wanted.data_type()) {
            wanted = to_large_binary(&wanted)?;
        }
        let compare = make_comparator(&self.sorted, &wanted, SortOptions::default())?;
        let find = |row: usize| {
            reservation.check_at(row)?;
            let (mut low, mut high) = (0, self.len());
            while low < high {
                let middle = low.midpoint(high);
                match compare(middle, row) {
                    Ordering::Less => low = middle + 1,
                    Ordering::Equal => return Ok(middle as u32),
                    Ordering::Greater => high = middle,
                }
            }
            let fault = format!("{} is not a node of the graph", show(values, row));
            Err(failed(self.keys.function, fault))
        };
        rows_of(wanted.len(), wanted.logical_nulls().as_ref())
            .map(find)
            .collect()
    }

    /// A node as an error shows it.
    pub(super) fn show(&self, node: u32) -> String {
        let value = self.values(vec![node]);
        value.map_or_else(|error| format!("({error})"), |value| show(&value, 0))
    }
}
