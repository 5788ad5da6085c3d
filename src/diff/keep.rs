//! `list_keep` and `list_keep_idx` on list arrays.

use arrow_array::{Array, ArrayRef, Datum};
use arrow_schema::DataType;

use super::mask::Part;
use super::partition::{ConstantDiff, Partition, positions_type, values_type};
use super::positions::IdxType;
use super::repeats::Repeats;
use crate::error::Result;

const VALUES: &str = "list_keep";
const POSITIONS: &str = "list_keep_idx";

/// The elements of each list in `x` that are in that row of `y`, order and duplicates kept: exactly
/// those that [`list_diff`](super::list_diff) removes.
pub fn list_keep(x: &dyn Datum, y: &dyn Datum) -> Result<ArrayRef> {
    list_keep_with_repeats(x, y, Repeats::Ignore)
}

/// As [`list_keep`], where `repeats` says how many elements of `x` one of `y` matches.
pub fn list_keep_with_repeats(x: &dyn Datum, y: &dyn Datum, repeats: Repeats) -> Result<ArrayRef> {
    Partition::new(VALUES, x, y, repeats)?.values(Part::Present)
}

/// The 0-based positions in `x` of the elements that [`list_keep`] keeps.
pub fn list_keep_idx(x: &dyn Datum, y: &dyn Datum, idx_type: IdxType) -> Result<ArrayRef> {
    list_keep_idx_with_repeats(x, y, idx_type, Repeats::Ignore)
}

/// The 0-based positions in `x` of the elements that [`list_keep_with_repeats`] keeps.
pub fn list_keep_idx_with_repeats(
    x: &dyn Datum,
    y: &dyn Datum,
    idx_type: IdxType,
    repeats: Repeats,
) -> Result<ArrayRef> {
    Partition::new(POSITIONS, x, y, repeats)?.positions(Part::Present, idx_type)
}

/// The type of [`list_keep`]'s result: `x`'s, where FixedSizeList becomes List.
pub fn list_keep_type(x: &DataType, y: &DataType) -> Result<DataType> {
    values_type(VALUES, x, y)
}

/// The type of [`list_keep_idx`]'s result: a list of `idx_type` in `x`'s layout.
pub fn list_keep_idx_type(x: &DataType, y: &DataType, idx_type: IdxType) -> Result<DataType> {
    positions_type(POSITIONS, x, y, idx_type)
}

impl ConstantDiff {
    /// As [`list_keep`].
    pub fn list_keep(&self, x: &dyn Array) -> Result<ArrayRef> {
        self.partition(VALUES, x)?.values(Part::Present)
    }

    /// As [`list_keep_idx`].
    pub fn list_keep_idx(&self, x: &dyn Array, idx_type: IdxType) -> Result<ArrayRef> {
        self.partition(POSITIONS, x)?
            .positions(Part::Present, idx_type)
    }
}
