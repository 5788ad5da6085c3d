//! Comparing a block of `x` with every element of a short `y`.

use std::ops::Range;

use super::mask::{Mask, low_bits};
use crate::hash::Keys;
use crate::simd::{Isa, Key, prefetch, set_bits};

/// Rough cycles to probe a small hash set, and to clear it and add a key.
/// The `diff_rows_by_y` benchmark shows where the two strategies cross.
const PROBE_COST: usize = 8;
const INSERT_COST: usize = 20;

/// Whether scanning `x_len` keys beats hashing `y_len` keys and probing them.
#[inline(always)]
pub(super) fn beats_building<K: Key, I: Isa>(_: I, x_len: usize, y_len: usize) -> bool {
    let scan = (x_len.div_ceil(K::BLOCK) * I::SCAN_COST).saturating_mul(y_len);
    scan <= x_len * PROBE_COST + y_len * INSERT_COST
}

/// Whether scanning `y_len` keys beats probing a set that is already built.
#[inline(always)]
pub(super) fn beats_probing<K: Key, I: Isa>(_: I, y_len: usize) -> bool {
    y_len * I::SCAN_COST <= K::BLOCK * PROBE_COST / 2
}

/// Sets the bit of each element of `x[x_span]` that is not in `y[y_span]`.
#[inline(always)]
pub(super) fn scan<K: Key>(
    isa: impl Isa,
    (x, x_span): (&Keys<K>, Range<usize>),
    (y, y_span): (&Keys<K>, Range<usize>),
    kept: &mut Mask,
) {
    let y_words = &y.words[y_span.clone()];
    for start in x_span.clone().step_by(K::BLOCK) {
        let count = (x_span.end - start).min(K::BLOCK);
        for line in 0..4 {
            prefetch(x.words.as_ptr(), start + 8 * K::BLOCK + line * K::LINE);
        }
        // A block may run past its row: those bits are dropped.
        let mut absent = match x.words.get(start..start + K::BLOCK) {
            Some(block) => isa.absent(block, y_words),
            None => {
                let mut block = [K::default(); 64];
                block[..count].copy_from_slice(&x.words[start..][..count]);
                isa.absent(&block, y_words)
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
    }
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
