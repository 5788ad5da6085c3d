//! `packed_get` and `packed_get_bytes`.

use arrow_array::{ArrayRef, Datum};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType::{self, BinaryView, Utf8View};

use super::column::{bad, buffers, check_packed, is_utf8};
use super::reader::{Fault, PackedStrings};
use crate::error::Result;
use crate::layout::{Integers, StringRows, Views, check_integer, row_count, rows_of};

/// String `idx` of each packed buffer as text, in constant time; NULL if `idx` is out of range.
pub fn packed_get(packed: &dyn Datum, idx: &dyn Datum) -> Result<ArrayRef> {
    get("packed_get", packed, idx, Utf8View)
}

/// As [`packed_get`], for strings that need not be UTF-8.
pub fn packed_get_bytes(packed: &dyn Datum, idx: &dyn Datum) -> Result<ArrayRef> {
    get("packed_get_bytes", packed, idx, BinaryView)
}

/// Utf8View, if [`packed_get`] accepts these types.
pub fn packed_get_type(packed: &DataType, idx: &DataType) -> Result<DataType> {
    check_get("packed_get", packed, idx).and(Ok(Utf8View))
}

/// BinaryView, if [`packed_get_bytes`] accepts these types.
pub fn packed_get_bytes_type(packed: &DataType, idx: &DataType) -> Result<DataType> {
    check_get("packed_get_bytes", packed, idx).and(Ok(BinaryView))
}

fn check_get(function: &str, packed: &DataType, idx: &DataType) -> Result<()> {
    check_packed(function, packed)?;
    check_integer(function, "idx", idx)
}

fn get(function: &str, packed: &dyn Datum, idx: &dyn Datum, element: DataType) -> Result<ArrayRef> {
    let rows = row_count(function, &[packed, idx])?;
    let (packed, idx) = (packed.get().0, idx.get().0);
    check_get(function, packed.data_type(), idx.data_type())?;
    let ((buffers, nulls), idx) = (buffers(packed, rows)?, Integers::new(idx, rows)?);
    let view = |row: usize| {
        let packed = buffers.value(row);
        let strings = PackedStrings::open(packed.bytes())?;
        let Some(index) = usize::try_from(idx.values[row])
            .ok()
            .filter(|i| *i < strings.len())
        else {
            return Ok(None);
        };
        let span = strings.span(index..index + 1)?;
        if element == Utf8View && !is_utf8(&packed.bytes()[span.clone()]) {
            return Err(Fault::Utf8 { index });
        }
        Ok(Some(packed.part_view(buffers.location(row), span)))
    };
    let (mut views, mut found) = (vec![0; rows], vec![false; rows]);
    for row in rows_of(
        rows,
        NullBuffer::union(nulls.as_ref(), idx.nulls.as_ref()).as_ref(),
    ) {
        if let Some(view) = view(row).map_err(bad(function))? {
            (views[row], found[row]) = (view, true);
        }
    }
    let nulls = Some(NullBuffer::from(found)).filter(|nulls| nulls.null_count() > 0);
    // SAFETY: each view is empty or a checked part of a string in these buffers; text is UTF-8.
    Ok(unsafe {
        Views::new_unchecked(views, buffers.buffers()).into_array_unchecked(&element, nulls)
    })
}
