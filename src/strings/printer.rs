//! How each kind of element becomes text in a joined string.

use std::ops::Range;

use super::decimals::{DECIMAL_WIDTH, decimal_size, print_decimal, print_leading};
use super::general::{GENERAL_WIDTH, print_general};
use crate::layout::{Cursor, PaddedBytes, StringRows};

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

/// Strings, as they are. Those of at most `N` bytes are the quickest to print.
pub(super) struct Verbatim<'a, S, const N: usize>(pub(super) &'a S);

impl<'a, S: StringRows, const N: usize> Printer for Verbatim<'a, S, N> {
    type Item = PaddedBytes<'a>;

    const WIDTH: usize = N;

    #[inline(always)]
    fn is_narrow(item: PaddedBytes) -> bool {
        item.rest.len() >= N && item.len <= N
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
        cursor.push_by::<N>(item);
    }
}

/// Int64 or UInt64 values, in decimal. If they are `SMALL`, each has at most eight digits and no sign.
pub(super) struct Decimals<'a, T, const SMALL: bool> {
    pub(super) values: &'a [T],
    /// The size of the longest.
    pub(super) widest: usize,
}

impl<T: Copy + Into<i128>, const SMALL: bool> Printer for Decimals<'_, T, SMALL> {
    type Item = T;

    const WIDTH: usize = if SMALL { 8 } else { DECIMAL_WIDTH };

    #[inline(always)]
    fn is_narrow(_: T) -> bool {
        true
    }

    fn most_bytes(&self, elements: Range<usize>) -> usize {
        // Among so many, a loose bound could refuse a result that is within the limit.
        if self.values.len() > 1 << 24 {
            return self
                .items(elements)
                .map(|value| decimal_size(value.into()))
                .sum();
        }
        elements.len() * self.widest
    }

    #[inline(always)]
    fn items(&self, elements: Range<usize>) -> impl Iterator<Item = T> {
        self.values[elements].iter().copied()
    }

    #[inline(always)]
    fn print(value: T, cursor: &mut Cursor) {
        match SMALL {
            true => print_leading(value.into() as u64, cursor),
            false => print_decimal(value.into(), cursor),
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
