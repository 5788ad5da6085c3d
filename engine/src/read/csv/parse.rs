//! From the fields of a column to an array.

use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, PrimitiveArray, PrimitiveBuilder, StringArray, new_null_array,
};
use datafusion::arrow::compute::kernels::cast_utils::Parser;
use datafusion::arrow::compute::{CastOptions, cast_with_options};
use datafusion::arrow::datatypes::{ArrowPrimitiveType, DataType, Float64Type, Int64Type};

use crate::files::digits::short_integer;

/// `values` as `data_type`, or else the first row that is not of it.
pub(super) fn parse<'a>(
    mut values: impl ExactSizeIterator<Item = Option<&'a str>> + Clone,
    data_type: &DataType,
) -> Result<ArrayRef, usize> {
    match data_type {
        DataType::Int64 => Ok(Arc::new(numbers::<Int64Type>(values, |text| {
            short_integer(text).or_else(|| Int64Type::parse(text))
        })?)),
        DataType::Float64 => Ok(Arc::new(numbers::<Float64Type>(
            values,
            Float64Type::parse,
        )?)),
        DataType::Null => {
            let rows = values.len();
            values
                .position(|value| value.is_some())
                .map_or(Ok(new_null_array(data_type, rows)), Err)
        }
        _ => {
            let exact = CastOptions {
                safe: false,
                ..CastOptions::default()
            };
            let cast = |text: StringArray| cast_with_options(&text, data_type, &exact);
            cast(values.clone().collect()).map_err(|_| {
                values
                    .position(|value| cast(vec![value].into()).is_err())
                    .unwrap_or(0)
            })
        }
    }
}

/// The usual types of a large file need no array of text first.
fn numbers<'a, T: ArrowPrimitiveType>(
    values: impl ExactSizeIterator<Item = Option<&'a str>>,
    parse: impl Fn(&str) -> Option<T::Native>,
) -> Result<PrimitiveArray<T>, usize> {
    let mut numbers = PrimitiveBuilder::<T>::with_capacity(values.len());
    for (row, value) in values.enumerate() {
        match value {
            Some(text) => numbers.append_value(parse(text).ok_or(row)?),
            None => numbers.append_null(),
        }
    }
    Ok(numbers.finish())
}
