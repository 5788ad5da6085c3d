//! The operations of [`Isa`] on 32-byte vectors.

use std::arch::x86_64::*;

use super::{Isa, Key};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    /// Bit `i` is set if `keys[i]` is in `y`. Reads `VECTORS` vectors of `keys`.
    #[inline(always)]
    fn present<K: Key, const VECTORS: usize>(self, keys: &[K], y: &[K]) -> u64 {
        let lanes = K::LINE / 2;
        let keys = &keys[..VECTORS * lanes];
        // SAFETY: `self` proves AVX2, and each load reads a slice of 32 bytes.
        unsafe {
            let mut hits = [_mm256_setzero_si256(); VECTORS];
            for key in y {
                let key: u128 = (*key).into();
                for (hits, keys) in hits.iter_mut().zip(keys.chunks_exact(lanes)) {
                    let keys = _mm256_loadu_si256(keys.as_ptr().cast());
                    let equal = match size_of::<K>() {
                        4 => _mm256_cmpeq_epi32(keys, _mm256_set1_epi32(key as i32)),
                        8 => _mm256_cmpeq_epi64(keys, _mm256_set1_epi64x(key as i64)),
                        _ => {
                            let (high, low) = ((key >> 64) as i64, key as i64);
                            let key = _mm256_set_epi64x(high, low, high, low);
                            let halves = _mm256_cmpeq_epi64(keys, key);
                            _mm256_and_si256(halves, _mm256_shuffle_epi32::<0x4E>(halves))
                        }
                    };
                    *hits = _mm256_or_si256(*hits, equal);
                }
            }
            let mut all = 0;
            for (i, hits) in hits.into_iter().enumerate() {
                let bits = match size_of::<K>() {
                    4 => _mm256_movemask_ps(_mm256_castsi256_ps(hits)),
                    8 => _mm256_movemask_pd(_mm256_castsi256_pd(hits)),
                    _ => _mm256_movemask_pd(_mm256_castsi256_pd(hits)) >> 1 & 3,
                };
                all |= (bits as u64) << (i * lanes);
            }
            all
        }
    }
}

impl Isa for Avx2 {
    const SCAN_COST: usize = 6;

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found each of these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn absent<K: Key>(self, block: &[K], y: &[K]) -> u64 {
        !self.present::<K, 8>(block, y) & (u64::MAX >> (64 - K::BLOCK))
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        self.present::<K, 2>(line, &[key]) as u32
    }
}
