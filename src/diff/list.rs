//! `list_diff` and `list_diff_idx` on list arrays.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, FieldRef};

use super::comparable::check_comparable;
use super::mask::Mask;
use super::positions::{IdxType, positions};
use super::rows::kept_by_row;
use super::subtrahend::{Subtrahend, subtrahend};
use crate::error::{Result, failed, wrong_type};
use crate::layout::{Lists, build_list, element_field, list_like, row_count};
use crate::monitor::Lease;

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
    Difference::new(VALUES, x, y)?.values()
}

/// The 0-based positions in `x` of the elements that [`list_diff`] keeps.
pub fn list_diff_idx(x: &dyn Datum, y: &dyn Datum, idx_type: IdxType) -> Result<ArrayRef> {
    Difference::new(POSITIONS, x, y)?.positions(idx_type)
}

/// The type of [`list_diff`]'s result: `x`'s, where FixedSizeList becomes List.
pub fn list_diff_type(x: &DataType, y: &DataType) -> Result<DataType> {
    Ok(list_like(x, check_types(VALUES, x, y)?))
}

/// The type of [`list_diff_idx`]'s result: a list of `idx_type` in `x`'s layout.
pub fn list_diff_idx_type(x: &DataType, y: &DataType, idx_type: IdxType) -> Result<DataType> {
    check_types(POSITIONS, x, y)?;
    Ok(list_like(x, position_field(idx_type)))
}

/// One list, hashed once, to subtract from any number of list arrays.
///
/// ```
/// use arrow_array::{Array, ListArray, types::Int32Type};
/// use ragged_kernels::diff::ConstantDiff;
///
/// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>;
/// let batch = lists([Some(vec![Some(1), Some(2)])]);
/// let diff = ConstantDiff::try_new(batch.data_type(), &lists([Some(vec![Some(2)])]))?;
/// assert_eq!(diff.list_diff(&batch)?.as_ref(), &lists([Some(vec![Some(1)])]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct ConstantDiff {
    x_type: DataType,
    /// `None` for a NULL list.
    y: Option<Box<dyn Subtrahend>>,
}

impl ConstantDiff {
    /// Prepares `y`, a list array of one row, for lists of `x_type`.
    pub fn try_new(x_type: &DataType, y: &dyn Array) -> Result<Self> {
        let field = check_types(VALUES, x_type, y.data_type())?;
        if y.len() != 1 {
            let fault = format!("a constant `y` must have one row, got {}", y.len());
            return Err(failed(VALUES, fault));
        }
        let y = Lists::new(y, 1)?;
        let y = match y.nulls {
            Some(_) => None,
            None => Some(hash(field.data_type(), &y.elements)?),
        };
        let x_type = x_type.clone();
        Ok(Self { x_type, y })
    }

    /// As [`list_diff`].
    pub fn list_diff(&self, x: &dyn Array) -> Result<ArrayRef> {
        self.subtract_from(VALUES, x)?.values()
    }

    /// As [`list_diff_idx`].
    pub fn list_diff_idx(&self, x: &dyn Array, idx_type: IdxType) -> Result<ArrayRef> {
        self.subtract_from(POSITIONS, x)?.positions(idx_type)
    }

    fn subtract_from(&self, function: &str, x: &dyn Array) -> Result<Difference> {
        let x_type = x.data_type();
        let Some(field) = element_field(x_type).filter(|_| x_type == &self.x_type) else {
            return Err(wrong_type(function, "x", &self.x_type.to_string(), x_type));
        };
        let mut lists = Lists::new(x, x.len())?;
        lists.set_nulls(self.y.is_none().then(|| NullBuffer::new_null(x.len())));
        let x = lists.dense()?;
        let kept = match &self.y {
            Some(y) => y.kept(&x.elements)?,
            None => Mask::empty(0),
        };
        let list_type = list_like(x_type, field);
        Ok(Difference { x, kept, list_type })
    }
}

/// Returns the field of `x`'s elements.
fn check_types(function: &str, x: &DataType, y: &DataType) -> Result<FieldRef> {
    let field =
        |name, list| element_field(list).ok_or_else(|| wrong_type(function, name, "a list", list));
    let (x, y) = (field("x", x)?, field("y", y)?);
    check_comparable(function, x.data_type(), y.data_type())?;
    Ok(x)
}

fn position_field(idx_type: IdxType) -> FieldRef {
    Arc::new(Field::new_list_field(idx_type.data_type(), true))
}

fn hash(x_type: &DataType, y: &dyn Array) -> Result<Box<dyn Subtrahend>> {
    let mut set = subtrahend(x_type, Lease::default())?;
    set.extend(y)?;
    Ok(set)
}

/// The one list that every row of `y` holds, if it is plain to see. Joins and foreign engines pass
/// a constant in this form.
fn repeated(y: &Lists) -> Option<ArrayRef> {
    let (first, elements) = (y.spans.first()?.clone(), &y.elements);
    let shared = y.spans.iter().all(|span| *span == first);
    let copied = || {
        // Back to back, the rows are all equal if shifting by one row changes nothing.
        let width = first.len();
        let rest = elements.len() - width;
        let mut spans = y.spans.iter().enumerate();
        !elements.data_type().is_nested()
            && !matches!(elements.data_type(), DataType::Dictionary(..))
            && spans.all(|(row, span)| *span == (row * width..(row + 1) * width))
            && elements.slice(0, rest).to_data() == elements.slice(width, rest).to_data()
    };
    (shared || copied()).then(|| elements.slice(first.start, first.len()))
}

struct Difference {
    /// Dense, and NULL where either argument is.
    x: Lists,
    kept: Mask,
    list_type: DataType,
}

impl Difference {
    fn new(function: &str, x: &dyn Datum, y: &dyn Datum) -> Result<Self> {
        let rows = row_count(function, &[x, y])?;
        let (x, y) = (x.get().0, y.get().0);
        let list_type = list_like(
            x.data_type(),
            check_types(function, x.data_type(), y.data_type())?,
        );
        let (mut x, y) = (Lists::new(x, rows)?, Lists::new(y, rows)?);
        x.set_nulls(y.nulls.clone());
        let x = x.dense()?;
        let kept = match repeated(&y) {
            Some(y) => hash(x.elements.data_type(), &y)?.kept(&x.elements)?,
            None => kept_by_row(&x, &y)?,
        };
        Ok(Self { x, kept, list_type })
    }

    fn values(self) -> Result<ArrayRef> {
        let values = self.kept.filter(&self.x.elements)?;
        self.regroup(VALUES, &self.list_type, values)
    }

    fn positions(self, idx_type: IdxType) -> Result<ArrayRef> {
        let positions = positions(POSITIONS, &self.kept, &self.x.spans, 0, idx_type)?;
        let list_type = list_like(&self.list_type, position_field(idx_type));
        self.regroup(POSITIONS, &list_type, positions)
    }

    fn regroup(&self, function: &str, list_type: &DataType, kept: ArrayRef) -> Result<ArrayRef> {
        let ends = self.kept.ranks(self.x.spans.iter().map(|span| span.end));
        build_list(
            function,
            list_type,
            ends.into_iter(),
            kept,
            self.x.nulls.clone(),
        )
    }
}
