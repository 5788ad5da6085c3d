//! `str_starts_with` and `str_ends_with`.

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, Datum};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType;

use super::{BACK, FRONT};
use crate::error::Result;
use crate::layout::{
    Piece, StringRows, Strings, Views, check_string, row_count, take_or_null, with_strings,
};
use crate::simd::{prefetch, set_bits, with_isa};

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

/// Whether each string ends with the bytes of `suffix`. Text and bytes mix freely.
pub fn str_ends_with(s: &dyn Datum, suffix: &dyn Datum) -> Result<BooleanArray> {
    str_ends_with_type(s.get().0.data_type(), suffix.get().0.data_type())?;
    matches::<BACK>("str_ends_with", s, suffix)
}

/// Boolean, if [`str_starts_with`] accepts these types.
pub fn str_starts_with_type(s: &DataType, prefix: &DataType) -> Result<DataType> {
    check_string("str_starts_with", "s", s)?;
    check_string("str_starts_with", "prefix", prefix)?;
    Ok(DataType::Boolean)
}

/// Boolean, if [`str_ends_with`] accepts these types.
pub fn str_ends_with_type(s: &DataType, suffix: &DataType) -> Result<DataType> {
    check_string("str_ends_with", "s", s)?;
    check_string("str_ends_with", "suffix", suffix)?;
    Ok(DataType::Boolean)
}

fn matches<const END: bool>(
    function: &str,
    s: &dyn Datum,
    pattern: &dyn Datum,
) -> Result<BooleanArray> {
    let rows = row_count(function, &[s, pattern])?;
    // Rows that share a dictionary's value share its answer.
    if let Some(dictionary) = s.get().0.as_any_dictionary_opt()
        && pattern.get().1
        && dictionary.values().len() < rows
    {
        let found = matches::<END>(function, dictionary.values(), pattern)?;
        return Ok(take_or_null(&found, dictionary.keys())?
            .as_boolean()
            .clone());
    }
    let (strings, nulls) = Strings::new(s.get().0, rows)?;
    let pattern = pattern.get().0;
    let (patterns, pattern_nulls) = Strings::new(pattern, pattern.len())?;
    let patterns = patterns.into_views()?;
    if pattern.len() != 1 {
        let found = with_strings!(&strings, strings => with_isa!(_ => each_row(strings,
            #[inline(always)]
            |row, string| Pattern::new(patterns.piece(row)).is_at::<END>(string)
        )));
        let nulls = NullBuffer::union(nulls.as_ref(), pattern_nulls.as_ref());
        return Ok(BooleanArray::new(found, nulls));
    }
    if pattern_nulls.is_some() {
        return Ok(BooleanArray::new_null(rows));
    }
    let pattern = Pattern::new(patterns.piece(0));
    let found = match strings {
        Strings::Views(views) if END == FRONT => {
            with_isa!(_ => views_starting_with(&views, pattern))
        }
        _ => {
            with_strings!(&strings.emptying(nulls.as_ref()), strings => with_isa!(_ => each_row(strings,
                #[inline(always)]
                move |_, string| pattern.is_at::<END>(string)
            )))
        }
    };
    Ok(BooleanArray::new(found, nulls))
}

#[derive(Clone, Copy)]
struct Pattern<'a> {
    bytes: &'a [u8],
    head: u128,
}

impl<'a> Pattern<'a> {
    #[inline(always)]
    fn new(piece: Piece<'a>) -> Self {
        Self {
            bytes: piece.bytes(),
            head: piece.head(),
        }
    }

    /// Up to 16 bytes compare as one word, with no branch on the outcome.
    #[inline(always)]
    fn is_at<const END: bool>(self, string: Piece) -> bool {
        let len = self.bytes.len();
        let start = if END == FRONT {
            0
        } else {
            string.len.saturating_sub(len)
        };
        // The candidate may run past a short string; the length test then rejects it.
        let rest = &string.rest[start..];
        let possible = (string.len >= len) & (Piece { rest, len }.head() == self.head);
        if len <= 16 {
            return possible;
        }
        possible && rest[16..len] == self.bytes[16..]
    }
}

#[inline(always)]
fn each_row(strings: &impl StringRows, test: impl Fn(usize, Piece) -> bool) -> BooleanBuffer {
    let rows = strings.rows();
    let mut words = vec![0_u64; rows.div_ceil(64)];
    for (start, word) in (0..).step_by(64).zip(&mut words) {
        let mut bits = 0;
        for (i, string) in strings.pieces(start..rows.min(start + 64)).enumerate() {
            bits |= u64::from(test(start + i, string)) << i;
        }
        *word = bits;
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, rows)
}

/// A view holds its string's first four bytes, so only strings that begin well are visited.
#[inline(always)]
fn views_starting_with(strings: &Views, pattern: Pattern) -> BooleanBuffer {
    let len = pattern.bytes.len();
    let (mask, wanted) = (
        ((1_u64 << (8 * len.min(4))) - 1) as u32,
        pattern.head as u32,
    );
    let mut words = vec![0_u64; strings.rows().div_ceil(64)];
    for (word, views) in words.iter_mut().zip(strings.raw().chunks(64)) {
        for (i, view) in views.iter().enumerate() {
            let (size, first) = (*view as u32, (*view >> 32) as u32);
            *word |= u64::from((size >= len as u32) & (first & mask == wanted)) << i;
        }
    }
    for block in 0..if len > 4 { words.len() } else { 0 } {
        for i in set_bits(words.get(block + 2).copied().unwrap_or(0)) {
            prefetch(strings.piece(64 * (block + 2) + i).rest.as_ptr(), 0);
        }
        let mut bits = 0;
        for i in set_bits(words[block]) {
            bits |= u64::from(pattern.is_at::<FRONT>(strings.piece(64 * block + i))) << i;
        }
        words[block] = bits;
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, strings.rows())
}
