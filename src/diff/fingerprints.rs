//! The difference of long strings where each row has a short `y` of its own.
//!
//! Each string is first reduced to a *fingerprint* of 32 bits, made from its length and at most 48 of
//! its bytes. Fingerprints are scanned many at a time, as integers are. Only where two are equal are
//! the strings themselves compared. Strings that differ only in other bytes cost a comparison for each
//! pair, which is why `y` has to be short.

use std::ops::Range;

use arrow_buffer::NullBuffer;

use super::mask::{Mask, low_bits};
use super::repeats::Repeats;
use super::scan::scan;
use crate::hash::{Keys, fold};
use crate::layout::{StringRows, Strings, same_bytes, windows, with_strings};
use crate::simd::{Isa, Key, collect_exact, set_bits, with_isa};

/// The most elements that a row of `y` may have.
const SHORT_Y: usize = 64;

/// Any bits will do, since a collision costs only time. These are the first digits of pi.
const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344];

/// Rows that are done together, so that a tie finds its strings still in the cache.
const ROWS: usize = 64;

/// The strings of one argument, their NULLs, and the span of each row.
pub(super) type Rows<'a> = (&'a Strings, Option<&'a NullBuffer>, &'a [Range<usize>]);

/// The strings at the start of `x` that stand for the rest. A wrong guess costs only time.
pub(super) const SAMPLE: usize = 64;

/// Whether this beats comparing words, given a `sample` of `x`. A word holds a string of up to 15 bytes
/// whole, and so needs no second look. The rows of `y` have to lie back to back.
pub(super) fn suits(sample: &Strings, y_spans: &[Range<usize>]) -> bool {
    let has_long = with_strings!(sample, x => x.sizes(0..x.rows()).any(|size| size >= 16));
    has_long
        && y_spans.is_sorted_by(|a, b| a.end == b.start)
        && y_spans.iter().all(|span| span.len() <= SHORT_Y)
}

/// Which strings of `x`, which is dense, no string in the same row of `y` cancels. The bits of NULLs are left undecided.
pub(super) fn absent_strings(
    (x, x_nulls, x_spans): Rows,
    (y, y_nulls, y_spans): Rows,
    repeats: Repeats,
) -> Mask {
    // The strings of `y` that cancel nothing: its NULLs, and those that have been counted.
    let mut spent = match y_nulls {
        Some(nulls) => Mask::of(&!nulls.inner()),
        None => Mask::empty(with_strings!(y, y => y.rows())),
    };
    let (mut absent, mut ties) = (Mask::empty(with_strings!(x, x => x.rows())), Vec::new());
    for (x_spans, y_spans) in x_spans.chunks(ROWS).zip(y_spans.chunks(ROWS)) {
        let covered = |spans: &[Range<usize>]| spans[0].start..spans[spans.len() - 1].end;
        let (xs, ys) = (
            fingerprints(x, covered(x_spans)),
            &fingerprints(y, covered(y_spans)),
        );
        let (x_first, y_first) = (x_spans[0].start, y_spans[0].start);
        let rows = || {
            x_spans.iter().zip(y_spans).map(|(x, y)| {
                (
                    x.start - x_first..x.end - x_first,
                    y.start - y_first..y.end - y_first,
                )
            })
        };
        let mut unmatched = Mask::empty(xs.words.len());
        with_isa!(isa => {
            for (x_span, y_span) in rows() {
                scan(isa, (&xs, x_span), (ys, y_span), &mut unmatched);
            }
            for (x_span, y_span) in rows() {
                for start in x_span.clone().step_by(64) {
                    let bits = unmatched.get(start..x_span.end);
                    absent.set(x_first + start, bits);
                    for i in set_bits(!bits & low_bits(x_span.end - start)) {
                        let first = first_equal(isa, &ys.words, y_span.start, xs.words[start + i]);
                        ties.push((x_first + start + i, y_first + first..y_first + y_span.end));
                    }
                }
            }
            with_strings!(x, x => with_strings!(y, y => for (i, mut candidates) in ties.drain(..) {
                let string = x.value(i).bytes();
                match candidates.find(|&j| same_bytes(string, y.value(j).bytes()) && !spent.contains(j)) {
                    None => absent.insert(i),
                    Some(j) if repeats == Repeats::Count && x_nulls.is_none_or(|nulls| nulls.is_valid(i)) => spent.insert(j),
                    Some(_) => {}
                }
            }));
        });
    }
    absent
}

fn fingerprints(strings: &Strings, rows: Range<usize>) -> Keys<u32> {
    Keys::exact(
        with_strings!(strings, strings => with_isa!(_ => collect_exact(
            strings.values(rows),
            #[inline(always)]
            |string| {
                let hash = match windows(string.bytes()) {
                    Some([first, middle, last]) => {
                        let halves = |word: u128| (word as u64).wrapping_add(((word >> 64) as u64).rotate_left(29));
                        fold(u128::from(halves(first) ^ halves(middle).rotate_left(17)) << 64 | u128::from(halves(last)), SEEDS)
                    }
                    None => fold(string.head(), SEEDS),
                };
                hash as u32 ^ string.len as u32
            }
        ))),
    )
}

/// The first position from `start` on that holds `word`. There is one.
#[inline(always)]
fn first_equal(isa: impl Isa, words: &[u32], mut start: usize, word: u32) -> usize {
    while let Some(line) = words.get(start..start + u32::LINE) {
        match isa.equal(line, word) {
            0 => start += u32::LINE,
            hits => return start + hits.trailing_zeros() as usize,
        }
    }
    start
        + words[start..]
            .iter()
            .take_while(|other| **other != word)
            .count()
}

#[cfg(test)]
mod tests {
    use arrow_array::StringArray;

    use super::*;

    #[test]
    fn equal_fingerprints_are_not_equality() {
        // The twentieth of a hundred bytes is in no fingerprint.
        let strings = |middles: [char; 2]| {
            let texts =
                middles.map(|middle| format!("{}{middle}{}", "a".repeat(19), "a".repeat(80)));
            Strings::new(&StringArray::from_iter_values(texts), 2)
                .unwrap()
                .0
        };
        let (x, y, row) = (
            strings(['p', 'q']),
            strings(['r', 'q']),
            std::slice::from_ref(&(0..2)),
        );
        assert_eq!(fingerprints(&x, 0..2).words, fingerprints(&y, 0..2).words);
        for repeats in [Repeats::Ignore, Repeats::Count] {
            let absent = absent_strings((&x, None, row), (&y, None, row), repeats);
            assert_eq!(absent.get(0..2), 0b01);
        }
    }

    #[test]
    fn what_lies_under_a_null_is_not_counted() {
        let same = StringArray::from_iter_values(["a string of over 15 bytes"; 4]);
        let (same, row) = (
            Strings::new(&same, 4).unwrap().0,
            std::slice::from_ref(&(0..4)),
        );
        let x_nulls = NullBuffer::from(&[false, true, true, true]);
        let y_nulls = NullBuffer::from(&[true, false, false, true]);
        let (x, y) = ((&same, Some(&x_nulls), row), (&same, Some(&y_nulls), row));
        assert_eq!(absent_strings(x, y, Repeats::Count).get(1..4), 0b100);
    }
}
