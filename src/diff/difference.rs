//! `list_diff` and `list_diff_idx` on list arrays.

use arrow_array::{Array, ArrayRef, Datum};
use arrow_schema::DataType;

use super::mask::Part;
use super::partition::{ConstantDiff, Partition, positions_type, values_type};
use super::positions::IdxType;
use super::repeats::Repeats;
use crate::error::Result;

const VALUES: &str = "list_diff";
const POSITIONS: &str = "list_diff_idx";

/// The elements of each list in `x` that are not in that row of `y`, order and duplicates kept.
///
/// To subtract one `y` from many batches, use [`ConstantDiff`].
///
/// ```
/// use arrow_array::{ListArray, types::Int32Type};
/// use ragged_kernels::diff::{IdxType, list_diff, list_diff_idx};
///
/// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>;
/// let x = lists([Some(vec![Some(5), None, Some(6), Some(5)])]);
/// let y = lists([Some(vec![Some(6)])]);
/// assert_eq!(list_diff(&x, &y)?.as_ref(), &lists([Some(vec![Some(5), None, Some(5)])]));
/// assert_eq!(
///     list_diff_idx(&x, &y, IdxType::Int32)?.as_ref(),
///     &lists([Some(vec![Some(0), Some(1), Some(3)])])
/// );
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn list_diff(x: &dyn Datum, y: &dyn Datum) -> Result<ArrayRef> {
    list_diff_with_repeats(x, y, Repeats::Ignore)
}

/// As [`list_diff`], where `repeats` says how many elements of `x` one of `y` matches.
pub fn list_diff_with_repeats(x: &dyn Datum, y: &dyn Datum, repeats: Repeats) -> Result<ArrayRef> {
    Partition::new(VALUES, x, y, repeats)?.values(Part::Absent)
}

/// The 0-based positions in `x` of the elements that [`list_diff`] keeps.
pub fn list_diff_idx(x: &dyn Datum, y: &dyn Datum, idx_type: IdxType) -> Result<ArrayRef> {
    list_diff_idx_with_repeats(x, y, idx_type, Repeats::Ignore)
}

/// The 0-based positions in `x` of the elements that [`list_diff_with_repeats`] keeps.
pub fn list_diff_idx_with_repeats(
    x: &dyn Datum,
    y: &dyn Datum,
    idx_type: IdxType,
    repeats: Repeats,
) -> Result<ArrayRef> {
    Partition::new(POSITIONS, x, y, repeats)?.positions(Part::Absent, idx_type)
}

/// The type of [`list_diff`]'s result: `x`'s, where FixedSizeList becomes List.
pub fn list_diff_type(x: &DataType, y: &DataType) -> Result<DataType> {
    values_type(VALUES, x, y)
}

/// The type of [`list_diff_idx`]'s result: a list of `idx_type` in `x`'s layout.
pub fn list_diff_idx_type(x: &DataType, y: &DataType, idx_type: IdxType) -> Result<DataType> {
    positions_type(POSITIONS, x, y, idx_type)
}

impl ConstantDiff {
    /// As [`list_diff`].
    pub fn list_diff(&self, x: &dyn Array) -> Result<ArrayRef> {
        self.partition(VALUES, x)?.values(Part::Absent)
    }

    /// As [`list_diff_idx`].
    pub fn list_diff_idx(&self, x: &dyn Array, idx_type: IdxType) -> Result<ArrayRef> {
        self.partition(POSITIONS, x)?
            .positions(Part::Absent, idx_type)
    }
}
