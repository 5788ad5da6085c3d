//! `list_gather`: picking elements by position.

use std::sync::Arc;

use arrow_array::{ArrayRef, Datum, UInt64Array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use crate::error::{Result, wrong_type};
use crate::layout::{
    Integers, Lists, build_list, check_integer, check_views_expand, element_field, list_like,
    row_count, take_or_null,
};

const NAME: &str = "list_gather";

/// The elements of each list in `values` at the 0-based positions in that row of `idx`.
///
/// A position that is NULL or out of range gives a NULL element. With the result of
/// [`list_diff_idx`](super::list_diff_idx), this filters a list that runs parallel to `x`.
pub fn list_gather(values: &dyn Datum, idx: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(NAME, &[values, idx])?;
    let (values, idx) = (values.get().0, idx.get().0);
    let list_type = list_gather_type(values.data_type(), idx.data_type())?;
    let (values, mut idx) = (Lists::new(values, rows)?, Lists::new(idx, rows)?);
    idx.set_nulls(values.nulls);
    let idx = idx.dense()?;
    let positions = Integers::new(&idx.elements, idx.elements.len())?;

    const MISSING: u64 = u64::MAX;
    let mut picks = Vec::with_capacity(positions.values.len());
    for (span, wanted) in values.spans.iter().zip(&idx.spans) {
        // A negative position becomes a huge one.
        let positions = positions.values[wanted.clone()].iter().map(|at| *at as u64);
        picks.extend(positions.map(|at| match at < span.len() as u64 {
            true => span.start as u64 + at,
            false => MISSING,
        }));
    }
    let mut nulls = positions.nulls;
    if picks.contains(&MISSING) {
        let found = NullBuffer::from_iter(picks.iter().map(|pick| *pick != MISSING));
        nulls = NullBuffer::union(nulls.as_ref(), Some(&found));
        picks
            .iter_mut()
            .filter(|pick| **pick == MISSING)
            .for_each(|pick| *pick = 0);
    }
    let elements = take_or_null(&values.elements, &UInt64Array::new(picks.into(), nulls))?;
    check_views_expand(&elements, &values.elements)?;
    let ends = idx.spans.iter().map(|span| span.end);
    build_list(NAME, &list_type, ends, elements, idx.nulls)
}

/// The type of [`list_gather`]'s result: that of `values`, with nullable elements.
pub fn list_gather_type(values: &DataType, idx: &DataType) -> Result<DataType> {
    let field =
        element_field(values).ok_or_else(|| wrong_type(NAME, "values", "a list", values))?;
    element_field(idx)
        .filter(|position| check_integer(NAME, "idx", position.data_type()).is_ok())
        .ok_or_else(|| wrong_type(NAME, "idx", "a list of integers", idx))?;
    let nullable = field.as_ref().clone().with_nullable(true);
    Ok(list_like(values, Arc::new(nullable)))
}
