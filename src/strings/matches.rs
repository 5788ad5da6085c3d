//! Comparing either end of strings with a pattern.

use arrow_array::cast::AsArray;
use arrow_array::{BooleanArray, Datum};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

use super::FRONT;
use crate::error::Result;
use crate::layout::{
    PaddedBytes, StringRows, Strings, Views, row_count, take_or_null, with_strings,
};
use crate::simd::{prefetch, set_bits, with_isa};

pub(super) fn matches<const END: bool>(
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
            |row, string| Pattern::new(patterns.value(row)).is_at::<END>(string)
        )));
        let nulls = NullBuffer::union(nulls.as_ref(), pattern_nulls.as_ref());
        return Ok(BooleanArray::new(found, nulls));
    }
    if pattern_nulls.is_some() {
        return Ok(BooleanArray::new_null(rows));
    }
    let pattern = Pattern::new(patterns.value(0));
    let found = match strings {
        Strings::Views(views) if END == FRONT => {
            with_isa!(_ => views_starting_with(&views, pattern))
        }
        _ => {
            with_strings!(&strings, strings => with_isa!(_ => each_row(strings,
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
    fn new(string: PaddedBytes<'a>) -> Self {
        Self {
            bytes: string.bytes(),
            head: string.head(),
        }
    }

    /// Up to 16 bytes compare as one word, with no branch on the outcome.
    #[inline(always)]
    fn is_at<const END: bool>(self, string: PaddedBytes) -> bool {
        let len = self.bytes.len();
        let start = if END == FRONT {
            0
        } else {
            string.len.saturating_sub(len)
        };
        // The candidate may run past a short string; the length test then rejects it.
        let rest = &string.rest[start..];
        let possible = (string.len >= len) & (PaddedBytes { rest, len }.head() == self.head);
        if len <= 16 {
            return possible;
        }
        possible && rest[16..len] == self.bytes[16..]
    }
}

#[inline(always)]
fn each_row(strings: &impl StringRows, test: impl Fn(usize, PaddedBytes) -> bool) -> BooleanBuffer {
    let rows = strings.rows();
    let mut words = vec![0_u64; rows.div_ceil(64)];
    for (start, word) in (0..).step_by(64).zip(&mut words) {
        let mut bits = 0;
        for (i, string) in strings.values(start..rows.min(start + 64)).enumerate() {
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
    for (block, (word, views)) in words.iter_mut().zip(strings.raw().chunks(64)).enumerate() {
        (0..64)
            .step_by(4)
            .for_each(|line| prefetch(views.as_ptr(), 256 + line));
        let mut candidates = 0;
        for (i, view) in views.iter().enumerate() {
            let (size, first) = (*view as u32, (*view >> 32) as u32);
            candidates |= u64::from((size >= len as u32) & (first & mask == wanted)) << i;
        }
        if len <= 4 {
            *word = candidates;
            continue;
        }
        for i in set_bits(candidates) {
            let string = strings.value(64 * block + i).prefetching();
            *word |= u64::from(pattern.is_at::<FRONT>(string)) << i;
        }
    }
    BooleanBuffer::new(Buffer::from_vec(words), 0, strings.rows())
}
