//! Values of any type as *plain keys*: unsigned integers or bytes, equal exactly when the values are.
//!
//! Any code can hash, store and send those, so they let the two sides of a difference be split alike.

use arrow_array::{Array, ArrayRef, BooleanArray, make_array, new_null_array};
use arrow_data::ArrayDataBuilder;
use arrow_schema::DataType;
use arrow_select::filter::filter;

use super::canonical::{Canonical, Elements};
use crate::error::Result;
use crate::layout::{Offsets, StringRows, logical, with_strings};

/// The type of the plain keys for comparing with values of `x_type`.
pub(crate) fn plain_type(x_type: &DataType) -> DataType {
    match (logical(x_type), logical(x_type).primitive_width()) {
        (DataType::Null | DataType::Boolean, _) | (_, Some(1)) => DataType::UInt8,
        (_, Some(2)) => DataType::UInt16,
        (_, Some(4)) => DataType::UInt32,
        (_, Some(8)) => DataType::UInt64,
        _ => DataType::LargeBinary,
    }
}

/// A key for each value of `x`. That of a NULL is NULL.
pub(crate) fn plain_keys(x: &dyn Array) -> Result<ArrayRef> {
    Ok(keys(x, x.data_type())?.0)
}

/// A key for each value of `y` that can equal one of `x_type`.
pub(crate) fn matchable_plain_keys(y: &dyn Array, x_type: &DataType) -> Result<ArrayRef> {
    match keys(y, x_type)? {
        (keys, Some(is_kept)) => filter(&keys, &is_kept),
        (keys, None) => Ok(keys),
    }
}

/// All keys, and which are NULL or can match, unless all are.
fn keys(array: &dyn Array, x_type: &DataType) -> Result<(ArrayRef, Option<BooleanArray>)> {
    let Elements {
        values,
        nulls,
        matchable,
    } = Elements::canonical(array, x_type)?;
    let (len, key_type) = (array.len(), plain_type(x_type));
    let is_kept = matchable.map(|matchable| match &nulls {
        Some(nulls) => BooleanArray::new(&matchable | &!nulls.inner(), None),
        None => BooleanArray::new(matchable, None),
    });
    let keys = match values {
        _ if logical(x_type).is_null() || array.logical_null_count() == len => {
            new_null_array(&key_type, len)
        }
        Canonical::Fixed { bytes, width } if key_type == DataType::LargeBinary => {
            Offsets::<i64>::fixed(bytes, len, width).into_bytes(nulls)
        }
        Canonical::Fixed { bytes, .. } => {
            let data = ArrayDataBuilder::new(key_type)
                .len(len)
                .nulls(nulls)
                .add_buffer(bytes);
            make_array(data.align_buffers(true).build()?)
        }
        Canonical::Strings(strings) => {
            let copied = with_strings!(&strings, strings => {
                Offsets::<i64>::copy("list_diff", len, strings.total_size(0..len), strings.values(0..len))
            });
            copied?.into_bytes(nulls)
        }
    };
    Ok((keys, is_kept))
}
