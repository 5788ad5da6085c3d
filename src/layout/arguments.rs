//! Arguments that are a column or a constant.

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt64Type};
use arrow_array::{Array, Datum};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use arrow_cast::cast;
use arrow_schema::DataType;

use super::dictionary::logical;
use super::take::decode;
use crate::error::{Result, failed, wrong_type};

/// The length that the columns among `arguments` share; 1 if all are constants.
pub(crate) fn row_count(function: &str, arguments: &[&dyn Datum]) -> Result<usize> {
    let mut rows = None;
    for (array, constant) in arguments.iter().map(|argument| argument.get()) {
        let length = array.len();
        let expected = if constant {
            1
        } else {
            *rows.get_or_insert(length)
        };
        if length != expected {
            let fault = format!("the arguments differ in length: {expected} and {length} rows");
            return Err(failed(function, fault));
        }
    }
    Ok(rows.unwrap_or(1))
}

/// The indices of the rows that are not NULL.
pub(crate) fn rows_of(
    rows: usize,
    nulls: Option<&NullBuffer>,
) -> impl Iterator<Item = usize> + Clone {
    (0..rows).filter(move |row| nulls.is_none_or(|nulls| nulls.is_valid(*row)))
}

pub(crate) fn check_integer(function: &str, argument: &str, data_type: &DataType) -> Result<()> {
    match logical(data_type) {
        plain if plain.is_integer() || plain.is_null() => Ok(()),
        _ => Err(wrong_type(function, argument, "an integer", data_type)),
    }
}

/// Lengths or positions of any integer type. Those past `i64::MAX` become it.
pub(crate) struct Integers {
    pub(crate) values: ScalarBuffer<i64>,
    pub(crate) nulls: Option<NullBuffer>,
}

impl Integers {
    /// `array` has `rows` rows, or else is a constant of one row.
    pub(crate) fn new(array: &dyn Array, rows: usize) -> Result<Self> {
        let array = decode(array)?;
        let (_, values, nulls) = match array.as_primitive_opt::<UInt64Type>() {
            Some(wide) => wide.unary::<_, Int64Type>(|n| n.try_into().unwrap_or(i64::MAX)),
            None => cast(&array, &DataType::Int64)?.as_primitive().clone(),
        }
        .into_parts();
        if values.len() == rows {
            return Ok(Self { values, nulls });
        }
        Ok(Self {
            values: vec![values[0]; rows].into(),
            nulls: (array.logical_null_count() > 0).then(|| NullBuffer::new_null(rows)),
        })
    }
}
