//! How each kind of element becomes text in a joined string.

use std::ops::Range;

use super::general::{GENERAL_WIDTH, print_general};
use crate::layout::{Cursor, PaddedBytes, STRIDE, StringRows};

pub(super) trait Printer {
    type Item: Copy;

    /// The bytes that printing a narrow item writes, with any junk after its text.
    const WIDTH: usize;

    fn is_narrow(item: Self::Item) -> bool;

    /// The bytes that `elements` print as, or a close upper bound.
    fn most_bytes(&self, elements: Range<usize>) -> usize;

    fn items(&self, elements: Range<usize>) -> impl Iterator<Item = Self::Item>;

    fn print(item: Self::Item, cursor: &mut Cursor);
}

/// Strings, as they are.
pub(super) struct Verbatim<'a, S>(pub(super) &'a S);

impl<'a, S: StringRows> Printer for Verbatim<'a, S> {
    type Item = PaddedBytes<'a>;

    const WIDTH: usize = STRIDE;

    #[inline(always)]
    fn is_narrow(item: PaddedBytes) -> bool {
        item.rest.len() >= STRIDE && item.len <= STRIDE
    }

    #[inline(always)]
    fn most_bytes(&self, elements: Range<usize>) -> usize {
        self.0.total_size(elements)
    }

    #[inline(always)]
    fn items(&self, elements: Range<usize>) -> impl Iterator<Item = PaddedBytes<'a>> {
        self.0.values(elements)
    }

    #[inline(always)]
    fn print(item: PaddedBytes, cursor: &mut Cursor) {
        cursor.push(item);
    }
}

/// Text in `N` words for each element, as [`decimal_words`](super::decimals::decimal_words) prepares it.
pub(super) struct Words<'a, const N: usize>(pub(super) [&'a [u64]; N]);

/// The bytes of a word up to its last nonzero one.
#[inline(always)]
fn size(word: u64) -> usize {
    (71 - word.leading_zeros() as usize) / 8
}

impl<const N: usize> Printer for Words<'_, N> {
    type Item = [u64; N];

    const WIDTH: usize = 8 * N;

    #[inline(always)]
    fn is_narrow(_: [u64; N]) -> bool {
        true
    }

    #[inline(always)]
    fn most_bytes(&self, elements: Range<usize>) -> usize {
        let mut total = 0;
        for words in self.0 {
            for word in &words[elements.clone()] {
                // Every digit has this bit, and the minus sign too.
                total += (word & 0x2020_2020_2020_2020).count_ones() as usize;
            }
        }
        total
    }

    #[inline(always)]
    fn items(&self, elements: Range<usize>) -> impl Iterator<Item = [u64; N]> {
        let columns = self.0.map(|words| &words[elements.clone()]);
        (0..elements.len()).map(move |i| std::array::from_fn(|n| columns[n][i]))
    }

    #[inline(always)]
    fn print(item: [u64; N], cursor: &mut Cursor) {
        for word in item {
            cursor.push_part(word.to_le_bytes(), size(word));
        }
    }
}

/// Floats, as C's `%g`.
pub(super) struct General<'a>(pub(super) &'a [f64]);

impl Printer for General<'_> {
    type Item = f64;

    const WIDTH: usize = 0;

    fn is_narrow(_: f64) -> bool {
        false
    }

    fn most_bytes(&self, elements: Range<usize>) -> usize {
        elements.len() * GENERAL_WIDTH
    }

    fn items(&self, elements: Range<usize>) -> impl Iterator<Item = f64> {
        self.0[elements].iter().copied()
    }

    fn print(item: f64, cursor: &mut Cursor) {
        print_general(item, cursor);
    }
}
