//! `str_ends_with`.

use arrow_array::{BooleanArray, Datum};
use arrow_schema::DataType;

use super::BACK;
use super::matches::matches;
use crate::error::Result;
use crate::layout::check_string;

/// Whether each string ends with the bytes of `suffix`. Text and bytes mix freely.
pub fn str_ends_with(s: &dyn Datum, suffix: &dyn Datum) -> Result<BooleanArray> {
    str_ends_with_type(s.get().0.data_type(), suffix.get().0.data_type())?;
    matches::<BACK>("str_ends_with", s, suffix)
}

/// Boolean, if [`str_ends_with`] accepts these types.
pub fn str_ends_with_type(s: &DataType, suffix: &DataType) -> Result<DataType> {
    check_string("str_ends_with", "s", s)?;
    check_string("str_ends_with", "suffix", suffix)?;
    Ok(DataType::Boolean)
}
