//! `str_prefix`.

use arrow_array::{ArrayRef, Datum};
use arrow_schema::DataType;

use super::FRONT;
use super::cut::{cut, cut_type};
use crate::error::Result;

const NAME: &str = "str_prefix";

/// The first `length` bytes of each string; on text, the most that splits no character.
///
/// Cutting a view array copies no string. A negative `length` is an error.
///
/// ```
/// use arrow_array::{Int64Array, StringArray};
///
/// let text = StringArray::from(vec!["walnut", "aé€"]);
/// let cut = ragged_kernels::strings::str_prefix(&text, &Int64Array::new_scalar(4))?;
/// assert_eq!(cut.as_ref(), &StringArray::from(vec!["waln", "aé"]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn str_prefix(s: &dyn Datum, length: &dyn Datum) -> Result<ArrayRef> {
    cut::<FRONT>(NAME, s, length)
}

/// The type of [`str_prefix`]'s result: that of `s`, decoded. FixedSizeBinary becomes Binary.
pub fn str_prefix_type(s: &DataType, length: &DataType) -> Result<DataType> {
    cut_type(NAME, s, length)
}
