//! `str_starts_with`.

use arrow_array::{BooleanArray, Datum};
use arrow_schema::DataType;

use super::FRONT;
use super::matches::matches;
use crate::error::Result;
use crate::layout::check_string;

/// Whether each string begins with the bytes of `prefix`. Text and bytes mix freely.
///
/// ```
/// use arrow_array::{BooleanArray, StringArray};
/// use ragged_kernels::strings::str_starts_with;
///
/// let text = StringArray::from(vec!["k_1", "kx1", "k"]);
/// let found = str_starts_with(&text, &StringArray::new_scalar("k_"))?;
/// assert_eq!(found, BooleanArray::from(vec![true, false, false]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn str_starts_with(s: &dyn Datum, prefix: &dyn Datum) -> Result<BooleanArray> {
    str_starts_with_type(s.get().0.data_type(), prefix.get().0.data_type())?;
    matches::<FRONT>("str_starts_with", s, prefix)
}

/// Boolean, if [`str_starts_with`] accepts these types.
pub fn str_starts_with_type(s: &DataType, prefix: &DataType) -> Result<DataType> {
    check_string("str_starts_with", "s", s)?;
    check_string("str_starts_with", "prefix", prefix)?;
    Ok(DataType::Boolean)
}
