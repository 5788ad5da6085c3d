//! Splitting each list of `x` into the elements that `y` holds and those that it does not.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, FieldRef};

use super::mask::{Mask, Part};
use super::positions::{IdxType, positions};
use super::repeats::Repeats;
use super::rows::absent_by_row;
use super::subtrahend::Subtrahend;
use crate::equality::{check_comparable, check_uuids};
use crate::error::{Result, failed, wrong_type};
use crate::layout::{Lists, build_list, element_field, list_like, row_count};
use crate::monitor::Reservation;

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
    y: Lists,
    hashed: Subtrahend,
}

impl ConstantDiff {
    /// Prepares `y`, a list array of one row, for lists of `x_type`.
    pub fn try_new(x_type: &DataType, y: &dyn Array) -> Result<Self> {
        Self::try_new_with_repeats(x_type, y, Repeats::Ignore)
    }

    /// The same, where `repeats` says how many elements of each list one of `y` matches.
    pub fn try_new_with_repeats(
        x_type: &DataType,
        y: &dyn Array,
        repeats: Repeats,
    ) -> Result<Self> {
        const NAME: &str = "list_diff";
        let field = check_types(NAME, x_type, ("y", y.data_type()))?;
        let y = constant_list(NAME, "y", y)?;
        check_uuids(NAME, &y.elements, field.data_type())?;
        Ok(Self {
            x_type: x_type.clone(),
            hashed: hash(field.data_type(), &y.elements, repeats)?,
            y,
        })
    }

    pub(super) fn partition(&self, function: &'static str, x: &dyn Array) -> Result<Partition> {
        let list_type = list_like(&self.x_type, expect_list(function, x, &self.x_type)?);
        let x = dense_beside_constant(x, &self.y)?;
        check_uuids(function, &x.elements, self.y.elements.data_type())?;
        let absent = self.hashed.absent_by_row(&x)?;
        Ok(Partition {
            function,
            x,
            absent,
            list_type,
        })
    }
}

pub(super) fn values_type(function: &str, x: &DataType, y: &DataType) -> Result<DataType> {
    Ok(list_like(x, check_types(function, x, ("y", y))?))
}

pub(super) fn positions_type(
    function: &str,
    x: &DataType,
    y: &DataType,
    idx_type: IdxType,
) -> Result<DataType> {
    check_types(function, x, ("y", y))?;
    Ok(list_like(x, position_field(idx_type)))
}

/// Checks `x` against the other list, which comes with its name. Returns the field of `x`'s elements.
pub(super) fn check_types(
    function: &str,
    x: &DataType,
    (name, y): (&str, &DataType),
) -> Result<FieldRef> {
    let field =
        |name, list| element_field(list).ok_or_else(|| wrong_type(function, name, "a list", list));
    let (x, y) = (field("x", x)?, field(name, y)?);
    check_comparable(function, x.data_type(), (name, y.data_type()))?;
    Ok(x)
}

/// Checks that `x` has the list type that a constant was prepared for. Returns its elements' field.
pub(super) fn expect_list(function: &str, x: &dyn Array, expected: &DataType) -> Result<FieldRef> {
    (element_field(expected).filter(|_| x.data_type() == expected))
        .ok_or_else(|| wrong_type(function, "x", &expected.to_string(), x.data_type()))
}

pub(super) fn constant_list(function: &str, argument: &str, list: &dyn Array) -> Result<Lists> {
    if list.len() != 1 {
        let fault = format!(
            "a constant `{argument}` must have one row, got {}",
            list.len()
        );
        return Err(failed(function, fault));
    }
    Lists::new(list, 1)
}

/// The rows of `x` back to back, all NULL if the `constant` list is.
pub(super) fn dense_beside_constant(x: &dyn Array, constant: &Lists) -> Result<Lists> {
    let mut lists = Lists::new(x, x.len())?;
    lists.set_nulls(
        constant
            .nulls
            .is_some()
            .then(|| NullBuffer::new_null(x.len())),
    );
    lists.dense()
}

/// The rows of both arguments. Those of `x` are back to back, and NULL where either one's is.
pub(super) fn row_pairs(
    function: &str,
    rows: usize,
    x: &dyn Datum,
    y: &dyn Datum,
) -> Result<(Lists, Lists)> {
    let (mut x, y) = (Lists::new(x.get().0, rows)?, Lists::new(y.get().0, rows)?);
    x.set_nulls(y.nulls.clone());
    check_uuids(function, &x.elements, y.elements.data_type())?;
    check_uuids(function, &y.elements, x.elements.data_type())?;
    Ok((x.dense()?, y))
}

pub(super) fn position_field(idx_type: IdxType) -> FieldRef {
    Arc::new(Field::new_list_field(idx_type.data_type(), true))
}

fn hash(x_type: &DataType, y: &dyn Array, repeats: Repeats) -> Result<Subtrahend> {
    let hashed = Subtrahend::new(x_type, repeats, Reservation::default());
    hashed.extend(y)?;
    Ok(hashed)
}

/// The one list that every row of `y` holds, if it is plain to see. Joins and foreign engines pass
/// a constant in this form.
pub(super) fn repeated(y: &Lists) -> Option<ArrayRef> {
    let (first, elements) = (y.spans.first()?.clone(), &y.elements);
    let shared = y.spans.iter().all(|span| *span == first);
    let copied = || {
        // Back to back, the rows are all equal if shifting by one row changes nothing.
        let width = first.len();
        let rest = elements.len() - width;
        let mut spans = y.spans.iter().enumerate();
        // Arrow's comparison of views would follow those under a NULL.
        elements.null_count() == 0
            && !elements.data_type().is_nested()
            && !matches!(elements.data_type(), DataType::Dictionary(..))
            && spans.all(|(row, span)| *span == (row * width..(row + 1) * width))
            && elements.slice(0, rest).to_data() == elements.slice(width, rest).to_data()
    };
    (shared || copied()).then(|| elements.slice(first.start, first.len()))
}

pub(super) struct Partition {
    function: &'static str,
    /// Dense, and NULL where either argument is.
    x: Lists,
    absent: Mask,
    list_type: DataType,
}

impl Partition {
    pub(super) fn new(
        function: &'static str,
        x: &dyn Datum,
        y: &dyn Datum,
        repeats: Repeats,
    ) -> Result<Self> {
        let list_type = values_type(function, x.get().0.data_type(), y.get().0.data_type())?;
        let (x, y) = row_pairs(function, row_count(function, &[x, y])?, x, y)?;
        let absent = match repeated(&y) {
            Some(y) => hash(x.elements.data_type(), &y, repeats)?.absent_by_row(&x)?,
            None => absent_by_row(&x, &y, repeats)?,
        };
        Ok(Self {
            function,
            x,
            absent,
            list_type,
        })
    }

    pub(super) fn values(mut self, part: Part) -> Result<ArrayRef> {
        part.select(&mut self.absent);
        self.regroup(&self.list_type, self.absent.filter(&self.x.elements)?)
    }

    pub(super) fn positions(mut self, part: Part, idx_type: IdxType) -> Result<ArrayRef> {
        part.select(&mut self.absent);
        let positions = positions(self.function, &self.absent, &self.x.spans, 0, idx_type)?;
        self.regroup(
            &list_like(&self.list_type, position_field(idx_type)),
            positions,
        )
    }

    fn regroup(&self, list_type: &DataType, kept: ArrayRef) -> Result<ArrayRef> {
        let ends = self.absent.ranks(self.x.spans.iter().map(|span| span.end));
        build_list(
            self.function,
            list_type,
            ends.into_iter(),
            kept,
            self.x.nulls.clone(),
        )
    }
}
