//! `packed_count`.

use arrow_array::{Array, Int64Array};
use arrow_schema::DataType;

use super::column::{bad, buffers, check_packed};
use super::reader::PackedStrings;
use crate::error::Result;
use crate::layout::{StringRows, rows_of};

/// The number of strings in each packed buffer, in constant time.
pub fn packed_count(packed: &dyn Array) -> Result<Int64Array> {
    packed_count_type(packed.data_type())?;
    let (buffers, nulls) = buffers(packed, packed.len())?;
    let mut counts = vec![0; packed.len()];
    for row in rows_of(packed.len(), nulls.as_ref()) {
        let strings = PackedStrings::open(buffers.value(row).bytes());
        counts[row] = strings.map_err(bad("packed_count"))?.len() as i64;
    }
    Ok(Int64Array::new(counts.into(), nulls))
}

/// Int64, if [`packed_count`] accepts this type.
pub fn packed_count_type(packed: &DataType) -> Result<DataType> {
    check_packed("packed_count", packed).and(Ok(DataType::Int64))
}
