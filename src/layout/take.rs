//! Copying rows by index, safely where Arrow's `take` is not.

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{Array, ArrayRef, UInt64Array, make_array, new_null_array};
use arrow_cast::cast;
use arrow_schema::DataType;
use arrow_select::concat::concat;
use arrow_select::take::take;

use super::string_rows::StringRows;
use super::strings::{Strings, with_strings};
use crate::error::{Result, failed};

/// Refuses a copy of `bytes`, if that is both huge and more than the `held` bytes that it comes from.
/// Rows can share what they hold, so a small array may stand for more than fits in memory.
pub(crate) fn check_expansion(bytes: usize, held: usize) -> Result<()> {
    if bytes > held.max(i32::MAX as usize) {
        let fault = format!(
            "one batch's repeated values expand to {bytes} bytes, past the limit of 2^31 - 1"
        );
        return Err(failed("ragged", fault));
    }
    Ok(())
}

/// The same for `views` that were taken from `held`. They share its bytes, but whatever reads or prints
/// them next does not.
pub(crate) fn check_views_expand(views: &dyn Array, held: &dyn Array) -> Result<()> {
    let bytes = |array: &dyn Array| {
        let views = match array.as_string_view_opt() {
            Some(text) => text.views(),
            None => array.as_binary_view_opt()?.views(),
        };
        Some(
            views
                .iter()
                .map(|view| *view as u32 as usize)
                .sum::<usize>(),
        )
    };
    match bytes(views).filter(|bytes| *bytes > i32::MAX as usize) {
        Some(expanded) => check_expansion(expanded, bytes(held).unwrap_or(0)),
        None => Ok(()),
    }
}

/// `array` as its logical type. Copies the values of a dictionary.
pub(crate) fn decode(array: &dyn Array) -> Result<ArrayRef> {
    match array.as_any_dictionary_opt() {
        Some(dictionary) => decode(&take_or_null(dictionary.values(), dictionary.keys())?),
        None => Ok(make_array(array.to_data())),
    }
}

/// The rows of `values` at `indices`, which are in range unless they are NULL.
pub(crate) fn take_or_null(values: &dyn Array, indices: &dyn Array) -> Result<ArrayRef> {
    if values.is_empty() {
        return Ok(new_null_array(values.data_type(), indices.len()));
    }
    let data_type = values.data_type();
    let is_run_or_union = matches!(data_type, DataType::RunEndEncoded(..) | DataType::Union(..));
    if !is_run_or_union && !data_type.is_nested() && copies_stay_small(values, indices.len())? {
        return take(values, indices, None);
    }
    let indices = cast(indices, &DataType::UInt64)?;
    let indices = indices.as_primitive::<UInt64Type>();
    let sizes = copy_sizes(values, indices.len())?;
    let copied = indices.iter().flatten().map(|index| sizes[index as usize]);
    let blanks = indices.null_count() * sizes.iter().min().unwrap_or(&0);
    check_expansion(
        copied.fold(blanks, usize::saturating_add),
        sizes.iter().sum(),
    )?;
    // Some of Arrow's code reads an index that lies under a NULL, so each is given a safe value.
    let or = |fill: u64| Vec::from_iter(indices.iter().map(|index| index.unwrap_or(fill)));
    if is_run_or_union && indices.null_count() > 0 {
        // These layouts have no NULLs of their own, so a NULL has to be one more value to pick.
        let padded = concat(&[values, &new_null_array(data_type, 1)])?;
        return take(&padded, &UInt64Array::from(or(values.len() as u64)), None);
    }
    take(
        values,
        &UInt64Array::new(or(0).into(), indices.nulls().cloned()),
        None,
    )
}

/// Whether `count` rows of a flat array are sure to be within the limit, by a quick look.
fn copies_stay_small(values: &dyn Array, count: usize) -> Result<bool> {
    use DataType::*;
    let longest = match values.data_type() {
        FixedSizeBinary(size) => *size as usize,
        // A look at every value would cost more than taking a few does. Arrow checks 32-bit offsets.
        LargeUtf8 | LargeBinary if values.len() <= 16 * count => {
            let (strings, rows) = (Strings::new(values, values.len())?.0, 0..values.len());
            with_strings!(&strings, strings => strings.sizes(rows).max().unwrap_or(0))
        }
        _ => 0,
    };
    Ok(longest.saturating_mul(count) <= i32::MAX as usize)
}

/// About how many bytes a copy of each row takes, and at least one for each element within it.
/// `count` rows will be copied.
fn copy_sizes(array: &dyn Array, count: usize) -> Result<Vec<usize>> {
    use DataType::*;
    let rows = array.len();
    Ok(match array.data_type() {
        Utf8 | Binary | LargeUtf8 | LargeBinary | FixedSizeBinary(_) => {
            with_strings!(&Strings::new(array, rows)?.0, strings => strings.sizes(0..rows).collect())
        }
        Map(entries, _) => {
            let map = array.as_map();
            let entries_of = std::sync::Arc::new(map.entries().clone());
            let offsets = map.offsets().clone();
            copy_sizes(
                &arrow_array::ListArray::try_new(entries.clone(), offsets, entries_of, None)?,
                count,
            )?
        }
        List(_) => list_sizes(array, array.as_list::<i32>().values(), |row| {
            array.as_list::<i32>().value_offsets()[row] as usize
        })?,
        LargeList(_) => list_sizes(array, array.as_list::<i64>().values(), |row| {
            array.as_list::<i64>().value_offsets()[row] as usize
        })?,
        FixedSizeList(_, size) => list_sizes(array, array.as_fixed_size_list().values(), |row| {
            row * *size as usize
        })?,
        Struct(_) => {
            let mut sizes = vec![1_usize; rows];
            for column in array.as_struct().columns() {
                let sums = sizes.iter_mut().zip(copy_sizes(column, count)?);
                sums.for_each(|(sum, size)| *sum = sum.saturating_add(size));
            }
            sizes
        }
        RunEndEncoded(ends, _)
            if ends.data_type() == &Int16 && count.max(rows + 1) > i16::MAX as usize =>
        {
            return Err(failed(
                "ragged",
                "a result is past the limit of 32767 rows for Int16 run ends",
            ));
        }
        // Any row may be the one that is repeated, so each counts as the largest value.
        RunEndEncoded(..) | Union(..) => {
            let mut largest = 1;
            for child in array.to_data().child_data() {
                let sizes = copy_sizes(&make_array(child.clone()), count)?;
                largest = sizes.into_iter().fold(largest, usize::max);
            }
            vec![largest; rows]
        }
        other => vec![fixed_size(other).unwrap_or(16); rows],
    })
}

/// [`copy_sizes`] of `lists`, each of whose rows has the `elements` from its `start` to the next row's.
fn list_sizes(
    lists: &dyn Array,
    elements: &dyn Array,
    start: impl Fn(usize) -> usize,
) -> Result<Vec<usize>> {
    let (rows, first) = (0..lists.len(), start(0));
    let sizes_by = |before: &dyn Fn(usize) -> usize| {
        let size = |row| before(start(row + 1) - first) - before(start(row) - first);
        rows.clone()
            .map(|row| 4 + if lists.is_valid(row) { size(row) } else { 0 })
            .collect()
    };
    if let Some(size) = fixed_size(elements.data_type()) {
        return Ok(sizes_by(&|count| size * count));
    }
    let mut before = vec![0_usize];
    for size in copy_sizes(&elements.slice(first, start(rows.end) - first), 0)? {
        before.push(before[before.len() - 1].saturating_add(size));
    }
    Ok(sizes_by(&|count| before[count]))
}

fn fixed_size(data_type: &DataType) -> Option<usize> {
    match data_type {
        DataType::Boolean | DataType::Null => Some(1),
        other => other.primitive_width(),
    }
}
