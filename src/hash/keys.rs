//! Elements as fixed-width words that compare in vector registers.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use arrow_buffer::ScalarBuffer;
use foldhash::fast::RandomState;

use crate::error::Result;
use crate::layout::{PaddedBytes, StringRows, Strings, check_string_size, windows, with_strings};
use crate::simd::{Key, collect_exact, with_isa};

/// The longest string that a word holds whole, below a top byte for its length.
const SHORT: usize = 15;

/// The top byte of a longer string's word, which has its length and its hash below.
const LONG: u8 = u8::MAX;

/// Equal elements have equal words. Equal words mean equal elements too, except for a long string,
/// where a tie needs its bytes.
pub(crate) struct Keys<K: Key> {
    pub(crate) words: ScalarBuffer<K>,
    /// Present if any element may be a long string.
    pub(crate) long: Option<LongStrings>,
}

impl<K: Key> Keys<K> {
    pub(crate) fn exact(words: impl Into<ScalarBuffer<K>>) -> Self {
        Self {
            words: words.into(),
            long: None,
        }
    }

    /// The bytes of element `index`, if its word alone does not identify it.
    #[inline(always)]
    pub(crate) fn long_bytes(&self, index: usize) -> Option<&[u8]> {
        let long = self
            .long
            .as_ref()
            .filter(|_| self.long_bits(index) & 1 == 1)?;
        Some(with_strings!(&long.strings, strings => strings.value(index).bytes()))
    }

    /// Bit `i` is set if element `start + i` has [`Keys::long_bytes`].
    #[inline(always)]
    pub(crate) fn long_bits(&self, start: usize) -> u64 {
        match &self.long {
            Some(long) if size_of::<K>() == 16 => {
                let words = &long.bits[start / 64..][..2];
                ((u128::from(words[1]) << 64 | u128::from(words[0])) >> (start % 64)) as u64
            }
            _ => 0,
        }
    }
}

impl Keys<u128> {
    pub(crate) fn of_strings(strings: Strings) -> Result<Self> {
        let size_bits = with_strings!(&strings, strings => with_isa!(_ => {
            let mut bits = 0;
            for size in strings.sizes(0..strings.rows()) {
                bits |= size;
            }
            bits
        }));
        // `SHORT` is all ones, so no size is greater unless it has a higher bit.
        if size_bits <= SHORT {
            return Ok(Self::exact(
                with_strings!(&strings, strings => with_isa!(_ => short_words(strings))),
            ));
        }
        let long = LongStrings::of(strings);
        let (words, longest) =
            with_strings!(&long.strings, strings => with_isa!(_ => any_words(strings)));
        check_string_size(longest)?;
        Ok(Self {
            words: words.into(),
            long: Some(long),
        })
    }

    /// Long strings that all have one word, as if their hashes collided.
    #[cfg(test)]
    pub(crate) fn colliding(ids: std::ops::Range<usize>) -> Self {
        let strings = ids.clone().map(|id| format!("a long string {id:06}"));
        let strings = arrow_array::StringArray::from_iter_values(strings);
        Self {
            words: vec![long_word(20, 7); ids.len()].into(),
            long: Some(LongStrings::of(
                Strings::new(&strings, ids.len()).unwrap().0,
            )),
        }
    }
}

#[inline(always)]
fn short_word(string: PaddedBytes) -> u128 {
    string.head() | (string.len as u128) << 120
}

#[inline(always)]
fn short_words(strings: &impl StringRows) -> Vec<u128> {
    collect_exact(strings.values(0..strings.rows()), short_word)
}

/// Each string's word, and the greatest length.
#[inline(always)]
fn any_words(strings: &impl StringRows) -> (Vec<u128>, usize) {
    /// One seed for the process, so that words made at different times compare.
    static SEEDS: LazyLock<(RandomState, [u64; 6])> = LazyLock::new(|| {
        let state = RandomState::default();
        let seeds = std::array::from_fn(|i| foldhash::quality::RandomState::default().hash_one(i));
        (state, seeds)
    });
    let ((state, seeds), mut longest) = (&*SEEDS, 0);
    let words = collect_exact(
        strings.values(0..strings.rows()),
        #[inline(always)]
        |string| {
            longest = longest.max(string.len);
            match windows(string.bytes()) {
                None => short_word(string),
                Some(all) if string.len <= 48 => long_word(string.len, mix(all, seeds)),
                Some(_) => long_word(string.len, state.hash_one(string.bytes())),
            }
        },
    );
    (words, longest)
}

/// A hash of three words: each one's halves are multiplied, as foldhash does, but with no loop or call.
#[inline(always)]
fn mix(words: [u128; 3], seeds: &[u64; 6]) -> u64 {
    let fold = |i: usize| fold(words[i], [seeds[2 * i], seeds[2 * i + 1]]);
    fold(0).wrapping_add(fold(1)).wrapping_add(fold(2))
}

#[inline(always)]
pub(crate) fn fold(word: u128, seeds: [u64; 2]) -> u64 {
    let product = u128::from(word as u64 ^ seeds[0]) * u128::from((word >> 64) as u64 ^ seeds[1]);
    product as u64 ^ (product >> 64) as u64
}

fn long_word(len: usize, hash: u64) -> u128 {
    u128::from(LONG) << 120 | (len as u128) << 64 | u128::from(hash)
}

/// The string that a word of [`Keys::of_strings`] stands for.
pub(crate) enum StringKey<'a> {
    /// The bytes, padded with zeros, and their number.
    Short([u8; 16], usize),
    Long(&'a [u8]),
}

impl<'a> StringKey<'a> {
    /// The word of a long string tells only its length, for which `long` gives the bytes.
    pub(super) fn of(word: u128, long: impl FnOnce(usize) -> &'a [u8]) -> Self {
        match (word >> 120) as u8 {
            LONG => Self::Long(long((word >> 64) as u32 as usize)),
            len => Self::Short((word << 8 >> 8).to_le_bytes(), len.into()),
        }
    }
}

/// The strings that words stand for, and which of them are long.
pub(crate) struct LongStrings {
    strings: Strings,
    /// Has a spare word, so that 64 bits can be read at any position.
    bits: Vec<u64>,
}

impl LongStrings {
    pub(crate) fn of(strings: Strings) -> Self {
        let bits = with_strings!(&strings, strings => with_isa!(_ => {
            let rows = strings.rows();
            let mut bits = vec![0; rows / 64 + 2];
            for (start, word) in (0..rows).step_by(64).zip(&mut bits) {
                for (i, size) in strings.sizes(start..rows.min(start + 64)).enumerate() {
                    *word |= u64::from(size > SHORT) << i;
                }
            }
            bits
        }));
        Self { strings, bits }
    }

    pub(crate) fn strings(&self) -> &Strings {
        &self.strings
    }
}
