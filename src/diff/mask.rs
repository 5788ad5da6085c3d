//! One bit for each element: whether it is kept.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ArrayDataBuilder;
use arrow_schema::DataType;
use arrow_select::filter::{FilterBuilder, filter};

use crate::error::Result;
use crate::hash::Keys;
use crate::layout::{StringRows, Views};
use crate::simd::{Isa, Key, with_isa};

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

    /// Sets bit `start + i` for each bit `i` of `bits`.
    #[inline(always)]
    pub(super) fn set(&mut self, start: usize, bits: u64) {
        let (words, shift) = (&mut self.words[start / 64..][..2], start % 64);
        words[0] |= bits << shift;
        words[1] |= bits >> 1 >> (63 - shift);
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

    pub(super) fn compress<K: Key>(&self, keys: &[K]) -> Vec<K> {
        #[inline(always)]
        fn block<K: Key>(isa: impl Isa, keys: &[K; 64], bits: u64, out: &mut Vec<K>) {
            let mut kept = [K::default(); 64];
            isa.compress(keys, bits, &mut kept);
            out.extend_from_slice(&kept);
            out.truncate(out.len() - bits.count_zeros() as usize);
        }
        let (blocks, rest) = keys.as_chunks::<64>();
        let mut last = [K::default(); 64];
        last[..rest.len()].copy_from_slice(rest);
        let mut out = Vec::with_capacity(self.count() + 64);
        with_isa!(isa => for (keys, bits) in blocks.iter().chain([&last]).zip(&self.words) {
            block(isa, keys, *bits, &mut out);
        });
        out
    }

    pub(super) fn filter_keys<K: Key>(&self, keys: &Keys<K>) -> Keys<K> {
        Keys {
            words: self.compress(&keys.words).into(),
            long: keys.long.as_ref().map(|strings| self.filter_views(strings)),
        }
    }

    fn filter_views(&self, strings: &Views) -> Views {
        // SAFETY: these are some of the same views, over the same buffers.
        unsafe { Views::new_unchecked(self.compress(strings.raw()), strings.buffers()) }
    }

    /// The kept values of `array`.
    pub(super) fn filter(&self, array: &ArrayRef) -> Result<ArrayRef> {
        let kept = self.count();
        if kept == self.len {
            return Ok(ArrayRef::clone(array));
        }
        let bits = || {
            let bits = BooleanBuffer::new(Buffer::from_slice_ref(&self.words), 0, self.len);
            BooleanArray::new(bits, None)
        };
        let data = array.to_data();
        let values = match (data.data_type(), data.data_type().primitive_width()) {
            (DataType::Interval(_), _) => return filter(array, &bits()),
            (_, Some(4)) => Buffer::from_vec(self.compress::<u32>(&data.buffer(0)[..self.len])),
            (_, Some(8)) => Buffer::from_vec(self.compress::<u64>(&data.buffer(0)[..self.len])),
            (DataType::Utf8View | DataType::BinaryView, _) | (_, Some(16)) => {
                Buffer::from_vec(self.compress::<u128>(&data.buffer(0)[..self.len]))
            }
            _ => return filter(array, &bits()),
        };
        let nulls = FilterBuilder::new(&bits())
            .build()
            .filter_nulls(data.nulls());
        let buffers = [values]
            .into_iter()
            .chain(data.buffers()[1..].iter().cloned());
        let data = ArrayDataBuilder::new(data.data_type().clone())
            .len(kept)
            .nulls(nulls)
            .buffers(buffers.collect());
        // SAFETY: these are `kept` values of a valid array, with their NULL bits and any buffers
        // that they point into. Validating views again would cost more than the whole difference.
        Ok(make_array(unsafe { data.build_unchecked() }))
    }
}

/// The lowest `count` bits, or all 64, for a `count` above zero.
#[inline(always)]
pub(super) fn low_bits(count: usize) -> u64 {
    u64::MAX >> (64 - count.min(64))
}
