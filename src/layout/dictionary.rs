//! Seeing through dictionary encoding.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, new_null_array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

/// The type of the values, under any dictionary encoding.
pub(crate) fn logical(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => logical(values),
        other => other,
    }
}

/// Where the rows of a dictionary, a constant or a plain array find their values, with no copy.
pub(super) struct Resolved {
    /// Not a dictionary.
    pub(super) values: ArrayRef,
    /// Each row's index in `values`, unless they are in step.
    pub(super) picks: Option<Vec<usize>>,
    pub(super) nulls: Option<NullBuffer>,
}

impl Resolved {
    /// `array` has `rows` rows, or else is a constant of one row.
    pub(super) fn new(array: &dyn Array, rows: usize) -> Self {
        let mut nulls = array.logical_nulls().filter(|n| n.null_count() > 0);
        let mut picks = None;
        if array.len() != rows {
            nulls = nulls.map(|_| NullBuffer::new_null(rows));
            picks = Some(vec![0; rows]);
        }
        let mut values = array.slice(0, array.len());
        while let Some(dictionary) = values.as_any_dictionary_opt() {
            if dictionary.values().is_empty() {
                values = new_null_array(logical(values.data_type()), 1);
                picks = Some(vec![0; rows]);
                break;
            }
            let keys = dictionary.normalized_keys();
            picks = Some(match picks {
                Some(picks) => picks.iter().map(|pick: &usize| keys[*pick]).collect(),
                None => keys,
            });
            values = Arc::clone(dictionary.values());
        }
        Self {
            values,
            picks,
            nulls,
        }
    }
}
