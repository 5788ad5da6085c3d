//! `str_join`: its options, and the shapes of its input.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum, UInt64Array};
use arrow_buffer::NullBuffer;
use arrow_cast::can_cast_types;
use arrow_schema::{ArrowError, DataType, Field};

use super::lines::{JoinStyle, NAME, join_lines};
use crate::error::{Result, failed, invalid, wrong_type};
use crate::layout::{
    Lists, Strings, Views, build_list, check_string, element_field, is_string, list_like, logical,
    row_count, take_or_null, view_type,
};

/// Which way to join a list of lists. Converts from 0 and 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Axis {
    /// One string for each inner list.
    #[default]
    Rows,
    /// One string for each position in the inner lists, which must be equally long and not NULL.
    Columns,
}

impl TryFrom<i64> for Axis {
    type Error = ArrowError;

    fn try_from(axis: i64) -> Result<Self> {
        match axis {
            0 => Ok(Self::Rows),
            1 => Ok(Self::Columns),
            _ => Err(ArrowError::InvalidArgumentError(format!(
                "`axis` must be 0 or 1, got {axis}"
            ))),
        }
    }
}

/// The options of [`str_join`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct JoinOptions {
    /// Where delimiters go and how values print.
    pub style: JoinStyle,
    /// Which way to join a list of lists.
    pub axis: Axis,
}

impl JoinOptions {
    /// Sets the style.
    pub fn with_style(self, style: JoinStyle) -> Self {
        Self { style, ..self }
    }

    /// Sets the axis.
    pub fn with_axis(self, axis: Axis) -> Self {
        Self { axis, ..self }
    }
}

/// Joins each list into a string, or each list of lists into a list of strings.
///
/// A NULL element is skipped, with its delimiter. The result is BinaryView if the elements or the
/// delimiter are bytes, and otherwise Utf8View. One call gives at most 2 GiB.
///
/// ```
/// use arrow_array::{ListArray, StringArray, StringViewArray, types::Int64Type};
/// use ragged_kernels::strings::{JoinOptions, str_join};
///
/// let lists = ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(4), None, Some(-2)])]);
/// let joined = str_join(&lists, &StringArray::new_scalar("/"), JoinOptions::default())?;
/// assert_eq!(joined.as_ref(), &StringViewArray::from(vec!["4/-2"]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn str_join(
    values: &dyn Datum,
    delimiter: &dyn Datum,
    options: JoinOptions,
) -> Result<ArrayRef> {
    let rows = row_count(NAME, &[values, delimiter])?;
    let (values, delimiter) = (values.get().0, delimiter.get().0);
    let (shape, string_type) = check_types(values.data_type(), delimiter.data_type(), options)?;
    let (delimiters, nulls) = Strings::new(delimiter, rows)?;
    let delimiters = delimiters.into_views()?;
    let join =
        |lines, delimiters: &Views| join_lines(lines, delimiters, options.style, &string_type);

    let mut lists = match shape {
        Shape::Value => singletons(values, rows),
        Shape::List | Shape::Matrix => Lists::new(values, rows)?,
    };
    lists.set_nulls(nulls);
    if shape != Shape::Matrix {
        return join(lists, &delimiters);
    }

    let mut outer = lists.dense()?;
    let mut lines = Lists::new(&outer.elements, outer.elements.len())?;
    if options.axis == Axis::Columns {
        lines = transpose(&mut outer, &lines)?;
    }
    let mut parents = Vec::with_capacity(lines.spans.len());
    for (row, span) in outer.spans.iter().enumerate() {
        parents.resize(span.end, row);
    }
    let strings = join(lines, &Views::gather(&delimiters, parents.into_iter()))?;
    let list_type = list_of(values.data_type(), string_type);
    let ends = outer.spans.iter().map(|span| span.end);
    build_list(NAME, &list_type, ends, strings, outer.nulls)
}

/// The type of [`str_join`]'s result.
pub fn str_join_type(
    values: &DataType,
    delimiter: &DataType,
    options: JoinOptions,
) -> Result<DataType> {
    Ok(match check_types(values, delimiter, options)? {
        (Shape::Matrix, string_type) => list_of(values, string_type),
        (_, string_type) => string_type,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Value,
    List,
    Matrix,
}

/// Returns the shape of `values`, and the type of one joined string.
fn check_types(
    values: &DataType,
    delimiter: &DataType,
    options: JoinOptions,
) -> Result<(Shape, DataType)> {
    check_string(NAME, "delimiter", delimiter)?;
    let (mut shape, mut element) = (Shape::Value, values.clone());
    if let Some(field) = element_field(&element) {
        (shape, element) = (Shape::List, field.data_type().clone());
        // An untyped NULL element stands for whatever the axis needs.
        let may_be_list = options.axis == Axis::Columns || !logical(&element).is_null();
        if let Some(field) = element_field(&element).filter(|_| may_be_list) {
            (shape, element) = (Shape::Matrix, field.data_type().clone());
        }
    }
    let printable = is_string(&element) || can_cast_types(logical(&element), &DataType::Utf8View);
    if logical(&element).is_nested() || !printable {
        let accepted = "a list, or a list of lists, of values that cast to text";
        return Err(wrong_type(NAME, "values", accepted, values));
    }
    if options.axis == Axis::Columns && shape != Shape::Matrix {
        let fault = format!("`axis` 1 needs `values` to be a list of lists, got {values}");
        return Err(invalid(NAME, fault));
    }
    if options.style == JoinStyle::Plain && shape == Shape::Value {
        let fault = format!("`values` must be a list, got {values}");
        return Err(invalid(NAME, fault));
    }
    Ok((shape, view_type(&[&element, delimiter])))
}

fn list_of(model: &DataType, string_type: DataType) -> DataType {
    list_like(model, Arc::new(Field::new_list_field(string_type, true)))
}

/// Each value as a list of one.
fn singletons(values: &dyn Array, rows: usize) -> Lists {
    let step = usize::from(values.len() == rows);
    let mut lists = Lists {
        elements: values.slice(0, values.len()),
        spans: (0..rows).map(|row| row * step..row * step + 1).collect(),
        nulls: None,
    };
    lists.set_nulls(match values.logical_nulls() {
        Some(null) if step == 0 => null.is_null(0).then(|| NullBuffer::new_null(rows)),
        nulls => nulls,
    });
    lists
}

/// The columns of each matrix, whose rows are `inner`. Repoints `outer` at them.
fn transpose(outer: &mut Lists, inner: &Lists) -> Result<Lists> {
    if inner.nulls.is_some() {
        return Err(failed(
            NAME,
            "with `axis` 1 the rows of `values` must not be NULL",
        ));
    }
    inner.check_total()?;
    let (mut indices, mut spans) = (Vec::with_capacity(inner.total()), Vec::new());
    for matrix in &mut outer.spans {
        let rows = &inner.spans[matrix.clone()];
        let width = rows.first().map_or(0, |row| row.len());
        if let Some(other) = rows.iter().find(|row| row.len() != width) {
            let fault = format!(
                "with `axis` 1 the rows of `values` must be equally long, got {width} and {}",
                other.len()
            );
            return Err(failed(NAME, fault));
        }
        *matrix = spans.len()..spans.len() + width;
        for column in 0..width {
            spans.push(indices.len()..indices.len() + rows.len());
            indices.extend(rows.iter().map(|row| (row.start + column) as u64));
        }
    }
    Ok(Lists {
        elements: take_or_null(&inner.elements, &UInt64Array::from(indices))?,
        spans,
        nulls: None,
    })
}
