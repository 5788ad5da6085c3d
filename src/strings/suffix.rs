//! `str_suffix`.

use arrow_array::{ArrayRef, Datum};
use arrow_schema::DataType;

use super::BACK;
use super::cut::{cut, cut_type};
use crate::error::Result;

const NAME: &str = "str_suffix";

/// The last `length` bytes of each string, under the rules of [`str_prefix`](super::str_prefix).
pub fn str_suffix(s: &dyn Datum, length: &dyn Datum) -> Result<ArrayRef> {
    cut::<BACK>(NAME, s, length)
}

/// The type of [`str_suffix`]'s result, as [`str_prefix_type`](super::str_prefix_type).
pub fn str_suffix_type(s: &DataType, length: &DataType) -> Result<DataType> {
    cut_type(NAME, s, length)
}
