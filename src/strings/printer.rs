//! How each kind of element becomes text in a joined string.

use std::ops::Range;

use super::numbers::{GENERAL_WIDTH, print_decimal, print_general};
use crate::layout::{Cursor, StringRows};

pub(super) trait Printer {
    /// A close upper bound on the bytes that the elements of `spans` print as.
    fn most_bytes(&self, spans: &[Range<usize>]) -> usize;

    fn print(&self, element: usize, cursor: &mut Cursor);
}

fn count(spans: &[Range<usize>]) -> usize {
    spans.iter().map(Range::len).sum()
}

/// Strings, as they are.
pub(super) struct Verbatim<'a, S>(pub(super) &'a S);

impl<S: StringRows> Printer for Verbatim<'_, S> {
    #[inline(always)]
    fn most_bytes(&self, spans: &[Range<usize>]) -> usize {
        // Adjacent spans are summed as one, which vectorizes and spares a branch for each row.
        let (mut total, mut run) = (0_usize, 0..0);
        for span in spans.iter().filter(|span| !span.is_empty()) {
            if span.start != run.end {
                total = total.saturating_add(self.0.total_size(run));
                run = span.clone();
            }
            run.end = span.end;
        }
        total.saturating_add(self.0.total_size(run))
    }

    #[inline(always)]
    fn print(&self, element: usize, cursor: &mut Cursor) {
        cursor.push(self.0.piece(element));
    }
}

/// 64-bit integers, in decimal.
pub(super) struct Decimals<'a, T>(pub(super) &'a [T]);

impl<T: Copy + Into<i128>> Printer for Decimals<'_, T> {
    #[inline(always)]
    fn most_bytes(&self, spans: &[Range<usize>]) -> usize {
        let (mut magnitudes, mut negative) = (1_u64, false);
        for value in self.0 {
            let value: i128 = (*value).into();
            magnitudes |= value.unsigned_abs() as u64;
            negative |= value < 0;
        }
        count(spans) * (magnitudes.ilog10() as usize + 1 + usize::from(negative))
    }

    #[inline(always)]
    fn print(&self, element: usize, cursor: &mut Cursor) {
        let value: i128 = self.0[element].into();
        cursor.push_part([b'-'], usize::from(value < 0));
        print_decimal(value.unsigned_abs() as u64, cursor);
    }
}

/// Floats, as C's `%g`.
pub(super) struct General<'a>(pub(super) &'a [f64]);

impl Printer for General<'_> {
    fn most_bytes(&self, spans: &[Range<usize>]) -> usize {
        count(spans) * GENERAL_WIDTH
    }

    fn print(&self, element: usize, cursor: &mut Cursor) {
        print_general(self.0[element], cursor);
    }
}
