//! `str_prefix` and `str_suffix`.

use std::ops::Range;

use arrow_array::{ArrayRef, Datum, OffsetSizeTrait, new_null_array};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::{BACK, FRONT};
use crate::error::{Result, failed};
use crate::layout::{
    INLINE, Integers, Offsets, Piece, StringRows, Strings, check_integer, check_string, is_text,
    logical, row_count, rows_of, with_strings,
};
use crate::simd::with_isa;

const PREFIX: &str = "str_prefix";
const SUFFIX: &str = "str_suffix";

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
    cut::<FRONT>(PREFIX, s, length)
}

/// The last `length` bytes of each string, under the rules of [`str_prefix`].
pub fn str_suffix(s: &dyn Datum, length: &dyn Datum) -> Result<ArrayRef> {
    cut::<BACK>(SUFFIX, s, length)
}

/// The type of [`str_prefix`]'s result: that of `s`, decoded. FixedSizeBinary becomes Binary.
pub fn str_prefix_type(s: &DataType, length: &DataType) -> Result<DataType> {
    cut_type(PREFIX, s, length)
}

/// The type of [`str_suffix`]'s result, as [`str_prefix_type`].
pub fn str_suffix_type(s: &DataType, length: &DataType) -> Result<DataType> {
    cut_type(SUFFIX, s, length)
}

fn cut_type(function: &str, s: &DataType, length: &DataType) -> Result<DataType> {
    check_string(function, "s", s)?;
    check_integer(function, "length", length)?;
    Ok(match logical(s) {
        DataType::Null => DataType::Utf8View,
        DataType::FixedSizeBinary(_) => DataType::Binary,
        other => other.clone(),
    })
}

fn cut<const END: bool>(function: &str, s: &dyn Datum, length: &dyn Datum) -> Result<ArrayRef> {
    let rows = row_count(function, &[s, length])?;
    let (s, length) = (s.get().0, length.get().0);
    let data_type = cut_type(function, s.data_type(), length.data_type())?;
    let (strings, nulls) = Strings::new(s, rows)?;
    let lengths = Integers::new(length, length.len())?;
    let constant = length.len() == 1;
    let nulls = match &lengths.nulls {
        Some(null) if constant && null.is_null(0) => return Ok(new_null_array(&data_type, rows)),
        _ if constant => nulls,
        missing => NullBuffer::union(nulls.as_ref(), missing.as_ref()),
    };
    // One loop serves a column and a constant, for which every row's index is masked to 0.
    let index_mask = if constant { 0 } else { usize::MAX };
    let length = |row: usize| lengths.values[row & index_mask];
    if lengths.values.iter().any(|length| *length < 0)
        && let Some(row) = rows_of(rows, nulls.as_ref()).find(|row| length(*row) < 0)
    {
        let fault = format!("`length` must not be negative, got {}", length(row));
        return Err(failed(function, fault));
    }

    let cut = Cut::<END> {
        lengths: &lengths.values,
        index_mask,
        text: is_text(&data_type),
    };
    match data_type {
        DataType::Utf8 | DataType::Binary => {
            with_strings!(&strings, strings => cut.copy::<i32>(function, strings, nulls))
        }
        DataType::LargeUtf8 | DataType::LargeBinary => {
            with_strings!(&strings, strings => cut.copy::<i64>(function, strings, nulls))
        }
        _ => {
            let strings = strings.into_views()?;
            let mut views = with_isa!(_ => strings.cut(
                #[inline(always)]
                |row, string| cut.range(row, string)
            ));
            if constant && length(0) <= INLINE as i64 {
                views = views.release_buffers();
            }
            // SAFETY: text was UTF-8, and is cut between characters.
            Ok(unsafe { views.into_array_unchecked(&data_type, nulls) })
        }
    }
}

#[derive(Clone, Copy)]
struct Cut<'a, const END: bool> {
    lengths: &'a [i64],
    index_mask: usize,
    text: bool,
}

impl<const END: bool> Cut<'_, END> {
    /// How many of a string's `size` bytes to keep. Only a NULL row's length can be negative.
    #[inline(always)]
    fn budget(self, row: usize, size: usize) -> usize {
        (self.lengths[row & self.index_mask] as u64).min(size as u64) as usize
    }

    #[inline(always)]
    fn range(self, row: usize, string: Piece) -> Range<usize> {
        let budget = self.budget(row, string.len);
        let mut at = if END == FRONT {
            budget
        } else {
            string.len - budget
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

    fn copy<O: OffsetSizeTrait>(
        self,
        function: &str,
        strings: &impl StringRows,
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let rows = strings.rows();
        let copied = with_isa!(_ => {
            let mut most = 0;
            for row in 0..rows {
                most += self.budget(row, strings.size(row));
            }
            Offsets::<O>::copy(function, rows, most, #[inline(always)] |row| {
                strings.prefetch_after(row);
                let string = strings.piece(row);
                string.part(self.range(row, string))
            })
        })?;
        if !self.text {
            return Ok(copied.into_bytes(nulls));
        }
        // SAFETY: text was UTF-8, and is cut between characters. `nulls` covers the same rows.
        Ok(unsafe { copied.into_text_unchecked(nulls) })
    }
}
