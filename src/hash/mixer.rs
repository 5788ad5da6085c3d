//! A hash of words that compiles to vector code.
//!
//! The usual fast hashes fold a 128-bit product, which has no vector form. This one alternates
//! 64-bit products with shifts. Its multipliers are secret, so no fixed set of words collides.

use std::hash::{BuildHasher, RandomState};

use crate::simd::Key;

#[derive(Clone, Copy)]
pub(super) struct Mixer {
    offset: u64,
    odd: [u64; 3],
}

impl Mixer {
    pub(super) fn random() -> Self {
        let state = RandomState::new();
        Self {
            offset: state.hash_one(0),
            odd: [1, 2, 3].map(|n| state.hash_one(n) | 1),
        }
    }

    /// A number below `count`.
    #[inline(always)]
    pub(super) fn pick<K: Key>(&self, word: K, count: u32) -> usize {
        let word: u128 = word.into();
        let round = |state: u64, odd: u64| {
            let product = state.wrapping_mul(odd);
            product ^ product >> 32
        };
        let state = round(word as u64 ^ self.offset, self.odd[0]);
        let state = round(state ^ (word >> 64) as u64, self.odd[1]);
        (((state.wrapping_mul(self.odd[2]) >> 32) * u64::from(count)) >> 32) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Thrown at random, 2^14 words into as many buckets leave over 20 in one with odds below 10^-15.
    #[test]
    fn patterned_words_spread() {
        const COUNT: u32 = 1 << 14;
        let mixer = Mixer::random();
        let patterns: [fn(u128, u32) -> u128; 3] = [
            |n, shift| n << shift,
            |n, shift| (n << (shift % 50)) * (1 << 64 | 1),
            |n, shift| (n << (shift % 18)) * (1 << 32 | 1),
        ];
        for (pattern, shift) in patterns
            .iter()
            .flat_map(|p| (0..=114).map(move |shift| (p, shift)))
        {
            let mut loads = vec![0; COUNT as usize];
            (0..COUNT).for_each(|n| loads[mixer.pick(pattern(n.into(), shift), COUNT)] += 1);
            assert!(loads.iter().all(|load| *load <= 20), "shift {shift}");
        }
    }
}
