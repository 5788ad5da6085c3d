//! The values of a graph's nodes, by id and by value.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use super::node_keys::{NodeKeys, show, to_large_binary};
use crate::error::{Result, failed};
use crate::layout::take_or_null;
use crate::monitor::Reservation;

/// Stands for no node. No graph is large enough to use it.
pub(crate) const NONE: u32 = u32::MAX;

pub(crate) fn check_count(function: &str, what: &str, count: usize) -> Result<()> {
    if count >= NONE as usize {
        let fault = format!("the graph is past the limit of {} {what}", NONE - 1);
        return Err(failed(function, fault));
    }
    Ok(())
}

#[derive(Debug)]
pub(crate) struct Nodes {
    /// The nodes' keys, ascending. A node's id is its index here.
    sorted: ArrayRef,
    keys: NodeKeys,
    largest_value: OnceLock<usize>,
    _reservation: Reservation,
}

impl Nodes {
    pub(crate) fn new(sorted: ArrayRef, keys: NodeKeys, reservation: Reservation) -> Self {
        Self {
            sorted,
            keys,
            largest_value: OnceLock::new(),
            _reservation: reservation,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.sorted.len()
    }

    pub(crate) fn data_type(&self) -> &DataType {
        &self.keys.node_type
    }

    /// About how many bytes the largest value takes in a result.
    pub(crate) fn largest_value(&self) -> usize {
        let keys = self.sorted.as_binary_opt::<i64>();
        let longest = || keys.and_then(|keys| keys.offsets().lengths().max());
        *self
            .largest_value
            .get_or_init(|| 16 + longest().unwrap_or(0))
    }

    /// Only the `chosen` ones, which ascend.
    pub(crate) fn select(&self, chosen: Vec<u32>, reservation: &Reservation) -> Result<Self> {
        let sorted = take_or_null(&self.sorted, &UInt32Array::from(chosen))?;
        let reservation = reservation.sibling(sorted.get_buffer_memory_size())?;
        Ok(Self::new(sorted, self.keys.clone(), reservation))
    }

    /// The values of `nodes`, in buffers of their own. [`NONE`] gives NULL.
    pub(crate) fn values(&self, nodes: Vec<u32>) -> Result<ArrayRef> {
        let present = || BooleanBuffer::collect_bool(nodes.len(), |row| nodes[row] != NONE);
        // Unlike `contains`, this never stops early, and so compiles to vector code.
        let has_none = nodes.iter().fold(false, |any, node| any | (*node == NONE));
        let nulls = has_none.then(|| NullBuffer::new(present()));
        let indices = UInt32Array::new(nodes.into(), nulls);
        let integers = self.sorted.as_primitive_opt::<Int64Type>();
        let keys: ArrayRef = match integers.map(|keys| &keys.values()[..]) {
            // Where the nodes are consecutive integers, a value is a sum, and costs no cache miss.
            Some([first, .., last]) if last.abs_diff(*first) == self.len() as u64 - 1 => {
                Arc::new(indices.unary::<_, Int64Type>(|id| first.wrapping_add(id.into())))
            }
            _ => take_or_null(&self.sorted, &indices)?,
        };
        self.keys.decode(&keys)
    }

    /// For each of `keys`, its node's id, or [`NONE`] if it is no node. What a NULL gets is undefined.
    pub(crate) fn find(&self, keys: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        let sorted = self.sorted.as_ref();
        match sorted.data_type() {
            _ if sorted.is_empty() => ids.fill(NONE),
            DataType::Int64 => find_integers::<Int64Type>(sorted, keys, ids),
            DataType::UInt64 => find_integers::<UInt64Type>(sorted, keys, ids),
            DataType::Decimal128(..) => find_integers::<Decimal128Type>(sorted, keys, ids),
            _ => {
                let keys = to_large_binary(keys)?;
                let (sorted, keys) = (sorted.as_binary::<i64>(), keys.as_binary::<i64>());
                search(sorted.len(), ids, |id, row| {
                    sorted.value(id).cmp(keys.value(row))
                });
            }
        }
        Ok(())
    }

    /// A node as an error shows it.
    pub(crate) fn show(&self, node: u32) -> String {
        let value = self.values(vec![node]);
        value.map_or_else(|error| format!("({error})"), |value| show(&value, 0))
    }
}

fn find_integers<T: ArrowPrimitiveType<Native: Ord + Into<i128>>>(
    sorted: &dyn Array,
    keys: &dyn Array,
    ids: &mut [u32],
) {
    let [sorted, keys] = [sorted, keys].map(|array| array.as_primitive::<T>().values());
    let offset = |key: T::Native| u32::try_from(key.into().checked_sub(sorted[0].into())?).ok();
    let last = sorted.len() as u32 - 1;
    // Where the nodes are consecutive integers, an id is a difference.
    if offset(sorted[last as usize]) == Some(last) {
        for (id, key) in ids.iter_mut().zip(keys) {
            *id = offset(*key).filter(|id| *id <= last).unwrap_or(NONE);
        }
    } else {
        search(sorted.len(), ids, |id, row| sorted[id].cmp(&keys[row]));
    }
}

/// A binary search among `nodes` for each row. All rows take each step together, so that their cache
/// misses overlap.
fn search(nodes: usize, ids: &mut [u32], compare: impl Fn(usize, usize) -> Ordering) {
    ids.fill(0);
    let mut len = nodes;
    while len > 1 {
        for (row, id) in ids.iter_mut().enumerate() {
            let middle = *id + (len / 2) as u32;
            *id = select_unpredictable(compare(middle as usize, row).is_le(), middle, *id);
        }
        len -= len / 2;
    }
    for (row, id) in ids.iter_mut().enumerate() {
        if compare(*id as usize, row).is_ne() {
            *id = NONE;
        }
    }
}
