//! One bit for each element: whether it is kept.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::simd::with_isa;

/// The elements of `x` that a function gives, by whether `y` holds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Part {
    #[default]
    Absent,
    Present,
}

impl Part {
    /// Turns a mask of the absent elements into one of this part.
    pub(super) fn select(self, mask: &mut Mask) {
        if self == Self::Present {
            for (start, word) in (0..mask.len).step_by(64).zip(&mut mask.words) {
                *word ^= low_bits(mask.len - start);
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Mask {
    /// Has a spare word, so that 64 bits can be read or written at any position up to `len`.
    words: Vec<u64>,
    len: usize,
}

impl Mask {
    pub(super) fn empty(len: usize) -> Self {
        Self {
            words: vec![0; len / 64 + 2],
            len,
        }
    }

    pub(super) fn of(bits: &BooleanBuffer) -> Self {
        let mut mask = Self::empty(bits.len());
        for (word, bits) in mask.words.iter_mut().zip(bits.bit_chunks().iter_padded()) {
            *word = bits;
        }
        mask
    }

    /// Sets bit `start + i` for each bit `i` of `bits`. No bit from `start` on may be set yet.
    #[inline(always)]
    pub(super) fn set(&mut self, start: usize, bits: u64) {
        let (words, shift) = (&mut self.words[start / 64..][..2], start % 64);
        words[0] |= bits << shift;
        words[1] = bits >> 1 >> (63 - shift);
    }

    #[inline(always)]
    pub(super) fn contains(&self, position: usize) -> bool {
        self.words[position / 64] >> (position % 64) & 1 == 1
    }

    pub(super) fn insert(&mut self, position: usize) {
        self.insert_if(position, true);
    }

    /// Takes no branch on `condition`.
    #[inline(always)]
    pub(super) fn insert_if(&mut self, position: usize, condition: bool) {
        self.words[position / 64] |= u64::from(condition) << (position % 64);
    }

    #[inline(always)]
    pub(super) fn set_all(&mut self, range: Range<usize>) {
        for start in range.clone().step_by(64) {
            self.set(start, low_bits(range.end - start));
        }
    }

    /// Up to 64 bits from the start of `range`, which is not empty.
    #[inline(always)]
    pub(super) fn get(&self, range: Range<usize>) -> u64 {
        let (words, shift) = (&self.words[range.start / 64..][..2], range.start % 64);
        (words[0] >> shift | words[1] << 1 << (63 - shift)) & low_bits(range.len())
    }

    /// Decides the NULL elements, whose keys were junk: those in `spared` stay and the others go.
    pub(super) fn decide_nulls(&mut self, nulls: &NullBuffer, spared: &Mask) {
        let valid = nulls.inner().bit_chunks();
        for ((word, spared), valid) in
            (self.words.iter_mut().zip(&spared.words)).zip(valid.iter_padded())
        {
            *word = *word & valid | spared & !valid;
        }
    }

    pub(super) fn count(&self) -> usize {
        with_isa!(_ => self.words.iter().fold(0, |sum, word| sum + word.count_ones() as usize))
    }

    /// For each of `positions`, the number of set bits before it.
    pub(super) fn ranks(&self, positions: impl ExactSizeIterator<Item = usize>) -> Vec<usize> {
        let (mut before, mut ranks) = (vec![0; self.words.len()], vec![0; positions.len()]);
        with_isa!(_ => {
            let mut total = 0;
            for (before, word) in before.iter_mut().zip(&self.words) {
                *before = total;
                total += word.count_ones() as usize;
            }
            for (rank, at) in ranks.iter_mut().zip(positions) {
                let partial = self.words[at / 64] & ((1 << (at % 64)) - 1);
                *rank = before[at / 64] + partial.count_ones() as usize;
            }
        });
        ranks
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn words(&self) -> &[u64] {
        &self.words
    }
}

/// The lowest `count` bits, or all 64, for a `count` above zero.
#[inline(always)]
pub(super) fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count.min(64))
}
