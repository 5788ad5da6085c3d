//! Elements as fixed-width words that compare in vector registers.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use arrow_buffer::ScalarBuffer;
use foldhash::fast::RandomState;

use crate::layout::{INLINE, StringRows, Views};
use crate::simd::{Key, set_bits, with_isa};

/// Equal elements have equal words. Equal words mean equal elements too, except for a string too
/// long to fit: its word is its length, first four bytes and hash, and a tie needs its bytes.
#[derive(Clone)]
pub(crate) struct Keys<K: Key> {
    pub(crate) words: ScalarBuffer<K>,
    /// The strings that the words stand for, if any of them is long.
    pub(crate) long: Option<Views>,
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
        if size_of::<K>() < 16 {
            return None;
        }
        let strings = self.long.as_ref()?;
        (strings.size(index) > INLINE).then(|| strings.piece(index).bytes())
    }

    /// Bit `i` is set if element `start + i` has [`Keys::long_bytes`], for `i < count <= 64`.
    #[inline(always)]
    pub(crate) fn long_bits(&self, start: usize, count: usize) -> u64 {
        match &self.long {
            Some(strings) if size_of::<K>() == 16 => long_bits(&strings.raw()[start..][..count]),
            _ => 0,
        }
    }
}

impl Keys<u128> {
    pub(crate) fn of_strings(strings: Views) -> Self {
        /// One seed for the process, so that words made at different times compare.
        static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

        let (views, seed) = (strings.raw(), &*SEED);
        let mut words = Vec::new();
        with_isa!(_ => for (start, block) in (0..).step_by(64).zip(views.chunks(64)) {
            let long = long_bits(block);
            if long != 0 && words.is_empty() {
                words.reserve_exact(views.len());
                words.extend_from_slice(&views[..start]);
            } else if words.is_empty() {
                continue;
            }
            words.extend_from_slice(block);
            for index in set_bits(long).map(|i| start + i) {
                let mut hasher = seed.build_hasher();
                hasher.write(strings.piece(index).bytes());
                words[index] = u128::from(hasher.finish()) << 64 | u128::from(views[index] as u64);
            }
        });
        if words.is_empty() {
            return Self::exact(views.clone());
        }
        Self {
            words: words.into(),
            long: Some(strings),
        }
    }
}

#[inline(always)]
fn long_bits(views: &[u128]) -> u64 {
    let long = |(i, view): (usize, &u128)| u64::from(*view as u32 > INLINE as u32) << i;
    views
        .iter()
        .enumerate()
        .map(long)
        .fold(0, |all, bit| all | bit)
}
