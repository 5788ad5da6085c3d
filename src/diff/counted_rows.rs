//! The difference that counts repeats, where each row has a `y` of its own.

use std::ops::Range;

use super::mask::{Mask, low_bits};
use crate::error::Result;
use crate::hash::{Keys, Shard, probe};
use crate::simd::{Isa, Key, set_bits};

/// The most elements of a `y` that is scanned and not hashed. One word then tells which are left.
const SHORT_Y: usize = 64;

/// The keys of one argument, and the span of each row.
type Rows<'a, K> = (&'a Keys<K>, &'a [Range<usize>]);

/// Sets the bit of each element of `x` that no element of its row of `y` cancels. Only the `valid`
/// elements take part, since the keys of NULLs are junk.
#[inline(always)]
pub(super) fn cancel<K: Key>(
    isa: impl Isa,
    (x, x_spans): Rows<K>,
    (y, y_spans): Rows<K>,
    valid: Option<&Mask>,
    kept: &mut Mask,
) -> Result<()> {
    let valid = |rows: Range<usize>| valid.map_or(low_bits(rows.len()), |valid| valid.get(rows));
    let (mut set, mut counts) = (Shard::unshared(true), Vec::new());
    for (x_span, y_span) in x_spans.iter().cloned().zip(y_spans.iter().cloned()) {
        if y_span.len() <= SHORT_Y {
            let mut unspent = (1_u128 << y_span.len()).wrapping_sub(1) as u64;
            for start in x_span.clone().step_by(64) {
                let block = start..x_span.end.min(start + 64);
                let left = valid(block.clone());
                kept.set(
                    start,
                    cancel_in_block(isa, (x, block, left), (y, y_span.start, &mut unspent)),
                );
            }
            continue;
        }
        set.reset(y_span.len());
        counts.clear();
        counts.resize(y_span.len(), 0_usize);
        set.insert(isa, y, y_span, |_, number| counts[number as usize] += 1)?;
        probe(
            isa,
            &[&set],
            x,
            x_span,
            #[inline(always)]
            |block| {
                let mut left = valid(block.start..block.start + block.len);
                for i in set_bits(left & block.found) {
                    if let Some(rest) = counts[block.number(i)].checked_sub(1) {
                        counts[block.number(i)] = rest;
                        left ^= 1 << i;
                    }
                }
                kept.set(block.start, left);
            },
        );
    }
    Ok(())
}

/// Lets each `unspent` element of `y`, counted from `y_start`, take the first equal one that is `left`
/// of `x[block]`. Returns those that are still left.
#[inline(always)]
fn cancel_in_block<K: Key>(
    isa: impl Isa,
    (x, block, mut left): (&Keys<K>, Range<usize>, u64),
    (y, y_start, unspent): (&Keys<K>, usize, &mut u64),
) -> u64 {
    // A line may run past its row: those bits are not `left`.
    let (width, mut padded) = (block.len().next_multiple_of(K::LINE), None);
    let words = x
        .words
        .get(block.start..block.start + width)
        .unwrap_or_else(|| {
            let padded = padded.insert([K::default(); 64]);
            padded[..block.len()].copy_from_slice(&x.words[block.clone()]);
            &padded[..width]
        });
    for j in set_bits(*unspent) {
        let (word, mut equal) = (y.words[y_start + j], 0);
        for (i, line) in words.chunks_exact(K::LINE).enumerate() {
            equal |= u64::from(isa.equal(line, word)) << (i * K::LINE);
        }
        equal &= left;
        if let Some(long) = y.long_bytes(y_start + j) {
            while equal != 0
                && x.long_bytes(block.start + equal.trailing_zeros() as usize) != Some(long)
            {
                equal &= equal - 1;
            }
        }
        left ^= equal & equal.wrapping_neg();
        *unspent ^= u64::from(equal != 0) << j;
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_isa;

    #[test]
    fn a_hash_collision_is_not_equality() {
        let (x, y, row) = (Keys::colliding(0..3), Keys::colliding(2..5), [0..3, 3..3]);
        let mut kept = Mask::empty(3);
        with_isa!(isa => cancel(isa, (&x, &row), (&y, &row), None, &mut kept)).unwrap();
        assert_eq!(kept.get(0..3), 0b011);
    }
}
