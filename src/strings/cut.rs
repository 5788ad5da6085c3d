//! Cutting strings to a number of bytes, at either end.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{
    AnyDictionaryArray, Array, ArrayRef, Datum, OffsetSizeTrait, Scalar, new_null_array,
};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::FRONT;
use super::short_cut::cut_short;
use crate::error::{Result, failed};
use crate::layout::{
    INLINE, Integers, Offsets, PaddedBytes, STRIDE, StringRows, Strings, check_integer,
    check_string, is_text, logical, row_count, rows_of, take_or_null,
};
use crate::simd::with_isa;

pub(super) fn cut_type(function: &str, s: &DataType, length: &DataType) -> Result<DataType> {
    check_string(function, "s", s)?;
    check_integer(function, "length", length)?;
    Ok(match logical(s) {
        DataType::Null => DataType::Utf8View,
        DataType::FixedSizeBinary(_) => DataType::Binary,
        other => other.clone(),
    })
}

pub(super) fn cut<const END: bool>(
    function: &str,
    s: &dyn Datum,
    length: &dyn Datum,
) -> Result<ArrayRef> {
    let rows = row_count(function, &[s, length])?;
    let (s, length) = (s.get().0, length.get().0);
    let data_type = cut_type(function, s.data_type(), length.data_type())?;
    if let Some(dictionary) = s.as_any_dictionary_opt()
        && (s.len(), length.len()) == (rows, 1)
        && (1..rows).contains(&dictionary.values().len())
        // An error about the length must not come from a value that no row holds.
        && let Ok(cuts) = cut::<END>(function, dictionary.values(), &Scalar::new(length.slice(0, 1)))
    {
        // Rows that share a dictionary's value share its cut.
        return gather(function, &cuts, dictionary);
    }
    let lengths = Integers::new(length, length.len())?;
    let cut = Cut::<END> {
        function,
        text: is_text(&data_type),
        data_type: &data_type,
    };
    if let ([length], None) = (&lengths.values[..], &lengths.nulls)
        && let Ok(budget @ ..=INLINE) = usize::try_from(*length)
        && let Some(cuts) = cut.short_views(s, budget).filter(|_| s.len() == rows)
    {
        return Ok(cuts);
    }
    let (strings, nulls) = Strings::new(s, rows)?;
    let constant = length.len() == 1;
    let nulls = match &lengths.nulls {
        Some(null) if constant && null.is_null(0) => return Ok(new_null_array(&data_type, rows)),
        _ if constant => nulls,
        missing => NullBuffer::union(nulls.as_ref(), missing.as_ref()),
    };
    let length = |row: usize| lengths.values[if constant { 0 } else { row }];
    if lengths.values.iter().any(|length| *length < 0)
        && let Some(row) = rows_of(rows, nulls.as_ref()).find(|row| length(*row) < 0)
    {
        let fault = format!("`length` must not be negative, got {}", length(row));
        return Err(failed(function, fault));
    }

    // A negative length is left only in a NULL row, where it may as well keep everything.
    let budget = |length: &i64| usize::try_from(*length).unwrap_or(usize::MAX);
    match lengths.values[..] {
        [length] => {
            let budget = budget(&length);
            if let (Strings::Small(strings), DataType::Utf8, ..=STRIDE) =
                (&strings, &data_type, budget)
            {
                return cut.copy_short(strings, budget, nulls);
            }
            cut.all(strings, (0..rows).map(move |_| budget), nulls)
        }
        _ => cut.all(strings, lengths.values.iter().map(budget), nulls),
    }
}

/// The string of `cuts` that each key of `dictionary` picks.
fn gather(
    function: &str,
    cuts: &ArrayRef,
    dictionary: &dyn AnyDictionaryArray,
) -> Result<ArrayRef> {
    let Some(text) = cuts
        .as_string_opt::<i32>()
        .filter(|text| text.null_count() == 0)
    else {
        return take_or_null(cuts, dictionary.keys());
    };
    let strings = Offsets::of(text);
    // Arrow's `take` calls `memcpy` for each string, which is slow for short ones.
    let keys = dictionary.normalized_keys();
    let copied = with_isa!(_ => {
        let longest = strings.sizes(0..cuts.len()).max().unwrap_or(0);
        let most = match longest <= STRIDE {
            true => longest * keys.len(),
            false => keys.iter().map(|key| strings.size(*key)).sum(),
        };
        Offsets::<i32>::copy(function, keys.len(), most, strings.values_at(keys.iter().copied()))
    })?;
    // SAFETY: these are whole strings of a Utf8 array, one for each key.
    Ok(unsafe { copied.into_text_unchecked(dictionary.keys().nulls().cloned()) })
}

#[derive(Clone, Copy)]
struct Cut<'a, const END: bool> {
    function: &'a str,
    data_type: &'a DataType,
    text: bool,
}

impl<const END: bool> Cut<'_, END> {
    fn all(
        self,
        strings: Strings,
        budgets: impl Iterator<Item = usize> + Clone,
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        match (strings, self.data_type) {
            (Strings::Small(strings), DataType::Utf8 | DataType::Binary) => {
                self.copy::<i32>(&strings, budgets, nulls)
            }
            (Strings::Large(strings), DataType::LargeUtf8 | DataType::LargeBinary) => {
                self.copy::<i64>(&strings, budgets, nulls)
            }
            (strings, DataType::Utf8 | DataType::Binary) => {
                self.copy::<i32>(&strings.into_views()?, budgets, nulls)
            }
            (strings, DataType::LargeUtf8 | DataType::LargeBinary) => {
                self.copy::<i64>(&strings.into_views()?, budgets, nulls)
            }
            (strings, _) => {
                let strings = strings.into_views()?;
                let views = with_isa!(_ => strings.cut(
                    budgets,
                    #[inline(always)]
                    move |string, budget| self.range(string, budget)
                ));
                // SAFETY: text was UTF-8, and is cut between characters.
                Ok(unsafe { views.into_array_unchecked(self.data_type, nulls) })
            }
        }
    }

    #[inline(always)]
    fn range(self, string: PaddedBytes, budget: usize) -> Range<usize> {
        let kept = budget.min(string.len);
        let mut at = if END == FRONT {
            kept
        } else {
            string.len - kept
        };
        // UTF-8 continuation bytes are 0b10xxxxxx.
        let inside_character = |at: usize| {
            string
                .rest
                .get(at)
                .is_some_and(|byte| (*byte as i8) < -0x40)
                && 0 < at
                && at < string.len
        };
        while self.text && inside_character(at) {
            at = if END == FRONT { at - 1 } else { at + 1 };
        }
        if END == FRONT { 0..at } else { at..string.len }
    }

    /// For a `budget` of at most [`INLINE`] bytes, if `strings` are views.
    fn short_views(self, strings: &dyn Array, budget: usize) -> Option<ArrayRef> {
        let range = move |string: PaddedBytes| self.range(string, budget);
        let views = match strings.as_string_view_opt() {
            Some(text) => cut_short::<END>(text, budget, true, range),
            None => cut_short::<END>(strings.as_binary_view_opt()?, budget, false, range),
        };
        // SAFETY: text was UTF-8, and is cut between characters. A NULL row is now empty.
        Some(unsafe { views.into_array_unchecked(self.data_type, strings.nulls().cloned()) })
    }

    /// For a `budget` of at most [`STRIDE`] bytes of text, which bounds the result without a pass over it.
    fn copy_short(
        self,
        strings: &Offsets<i32>,
        budget: usize,
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let rows = strings.rows();
        let most = (rows * budget).min(strings.total_size(0..rows));
        let copied = with_isa!(_ => {
            let parts = strings.values(0..rows).map(#[inline(always)] move |string| {
                let len = string.len.min(budget);
                let (start, boundary) = if END == FRONT { (0, len) } else { (string.len - len, 0) };
                match string.rest.get(start..) {
                    Some(rest) if rest.len() > STRIDE && rest[boundary.min(STRIDE)] as i8 >= -0x40 => PaddedBytes { rest, len },
                    _ => string.part(self.range(string, budget)),
                }
            });
            Offsets::<i32>::copy(self.function, rows, most, parts)
        })?;
        // SAFETY: text was UTF-8, and is cut between characters. `nulls` covers the same rows.
        Ok(unsafe { copied.into_text_unchecked(nulls) })
    }

    fn copy<O: OffsetSizeTrait>(
        self,
        strings: &impl StringRows,
        budgets: impl Iterator<Item = usize> + Clone,
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let rows = strings.rows();
        let copied = with_isa!(_ => {
            let mut most = 0;
            for (size, budget) in strings.sizes(0..rows).zip(budgets.clone()) {
                most += size.min(budget);
            }
            let parts = strings.values(0..rows).zip(budgets).map(
                #[inline(always)]
                move |(string, budget)| string.part(self.range(string, budget)),
            );
            Offsets::<O>::copy(self.function, rows, most, parts)
        })?;
        if !self.text {
            return Ok(copied.into_bytes(nulls));
        }
        // SAFETY: text was UTF-8, and is cut between characters. `nulls` covers the same rows.
        Ok(unsafe { copied.into_text_unchecked(nulls) })
    }
}
