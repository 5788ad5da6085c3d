//! Comparing a block of `x` with every element of a short `y`.

use std::ops::Range;

use super::mask::{Mask, low_bits};
use crate::hash::Keys;
use crate::simd::{Isa, Key, prefetch, set_bits};

/// Rough cycles to probe a small hash set, and to clear it and add a key.
/// The `diff_rows_by_y` benchmark shows where the two strategies cross.
const PROBE_COST: usize = 8;
const INSERT_COST: usize = 20;

/// Cache lines between a prefetch of `x` and its scan.
const LOOKAHEAD: usize = 32;

/// Whether scanning `x_len` keys beats hashing `y_len` keys and probing them.
#[inline(always)]
pub(super) fn beats_building<K: Key, I: Isa>(_: I, x_len: usize, y_len: usize) -> bool {
    let scan = (x_len.div_ceil(4 * K::LINE) * I::SCAN_COST).saturating_mul(y_len);
    scan <= x_len * PROBE_COST + y_len * INSERT_COST
}

/// Whether scanning `y_len` keys beats probing a set that is already built.
#[inline(always)]
pub(super) fn beats_probing<K: Key, I: Isa>(_: I, y_len: usize) -> bool {
    y_len * I::SCAN_COST <= 4 * K::LINE * PROBE_COST / 2
}

/// Sets the bit of each element of `x[x_span]` that is not in `y[y_span]`.
#[inline(always)]
pub(super) fn scan<K: Key>(
    isa: impl Isa,
    (x, x_span): (&Keys<K>, Range<usize>),
    (y, y_span): (&Keys<K>, Range<usize>),
    kept: &mut Mask,
) {
    let (mut rest, y) = (x_span, (y, &y_span));
    while !rest.is_empty() {
        // Each pass over `y` mispredicts its end, so one wide block costs less than two narrow ones.
        rest.start += match rest.len() > 4 * K::LINE && 6 * K::LINE <= 64 {
            true => scan_block::<K, 6>(isa, (x, &rest), y, kept),
            false => scan_block::<K, 4>(isa, (x, &rest), y, kept),
        };
    }
}

/// Scans the first `LINES` cache lines of `x[rest]`, and returns how many elements those were.
#[inline(always)]
fn scan_block<K: Key, const LINES: usize>(
    isa: impl Isa,
    (x, rest): (&Keys<K>, &Range<usize>),
    (y, y_span): (&Keys<K>, &Range<usize>),
    kept: &mut Mask,
) -> usize {
    let (start, count) = (rest.start, rest.len().min(LINES * K::LINE));
    for line in 0..LINES {
        prefetch(x.words.as_ptr(), start + (LOOKAHEAD + line) * K::LINE);
    }
    // A block may run past its row: those bits are dropped.
    let y_words = &y.words[y_span.clone()];
    let mut absent = match x.words.get(start..start + LINES * K::LINE) {
        Some(block) => isa.absent::<K, LINES>(block, y_words),
        None => {
            let mut block = [K::default(); 64];
            block[..count].copy_from_slice(&x.words[start..][..count]);
            isa.absent::<K, LINES>(&block, y_words)
        }
    };
    if size_of::<K>() == 16 && x.long.is_some() && y.long.is_some() {
        for i in set_bits(!absent & x.long_bits(start) & low_bits(count)) {
            let (word, bytes) = (x.words[start + i], x.long_bytes(start + i));
            let same = |j: usize| y.words[j] == word && y.long_bytes(j) == bytes;
            absent |= u64::from(!y_span.clone().any(same)) << i;
        }
    }
    kept.set(start, absent & low_bits(count));
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_isa;

    #[test]
    fn a_hash_collision_is_not_equality() {
        let (x, y) = (Keys::colliding(1..3), Keys::colliding(0..2));
        let mut kept = Mask::empty(2);
        with_isa!(isa => scan(isa, (&x, 0..2), (&y, 0..2), &mut kept));
        assert_eq!(kept.get(0..2), 0b10);
    }
}
