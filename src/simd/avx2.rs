//! The operations of [`Isa`] on 32-byte vectors.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::portable::Portable;
use super::{Isa, Key, SET_BITS};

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

    #[inline(always)]
    fn load<K: Key>(self, keys: &[K]) -> __m256i {
        // SAFETY: `self` proves AVX2, and the slice is 32 bytes long.
        unsafe { _mm256_loadu_si256(keys[..K::LINE / 2].as_ptr().cast()) }
    }

    /// A line of keys as their low and high halves, so that one register holds a result for each.
    /// Keys of 4 bytes stay whole.
    #[inline(always)]
    fn halves<K: Key>(self, line: &[K]) -> [__m256i; 2] {
        let (a, b) = (self.load(line), self.load(&line[K::LINE / 2..]));
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (x, y) = (_mm256_castsi256_ps(a), _mm256_castsi256_ps(b));
            match size_of::<K>() {
                4 => [a, b],
                8 => [
                    _mm256_castps_si256(_mm256_shuffle_ps::<0x88>(x, y)),
                    _mm256_castps_si256(_mm256_shuffle_ps::<0xDD>(x, y)),
                ],
                _ => [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)],
            }
        }
    }

    /// A lane for each key of a line, set where it equals `key`. The middle quarters are swapped.
    #[inline(always)]
    fn hits<K: Key>(self, [low, high]: [__m256i; 2], key: K) -> __m256i {
        let key: u128 = key.into();
        // SAFETY: `self` proves AVX2.
        unsafe {
            match size_of::<K>() {
                4 => _mm256_packs_epi32(
                    _mm256_cmpeq_epi32(low, _mm256_set1_epi32(key as i32)),
                    _mm256_cmpeq_epi32(high, _mm256_set1_epi32(key as i32)),
                ),
                8 => _mm256_and_si256(
                    _mm256_cmpeq_epi32(low, _mm256_set1_epi32(key as i32)),
                    _mm256_cmpeq_epi32(high, _mm256_set1_epi32((key >> 32) as i32)),
                ),
                _ => _mm256_and_si256(
                    _mm256_cmpeq_epi64(low, _mm256_set1_epi64x(key as i64)),
                    _mm256_cmpeq_epi64(high, _mm256_set1_epi64x((key >> 64) as i64)),
                ),
            }
        }
    }

    /// [`Self::hits`] as a bit for each key, in order.
    #[inline(always)]
    fn bits<K: Key>(self, hits: __m256i) -> u32 {
        // SAFETY: `self` proves AVX2.
        unsafe {
            let hits = _mm256_permute4x64_epi64::<0xD8>(hits);
            let bits = match size_of::<K>() {
                4 => _mm_movemask_epi8(_mm_packs_epi16(
                    _mm256_castsi256_si128(hits),
                    _mm256_extracti128_si256::<1>(hits),
                )),
                8 => _mm256_movemask_ps(_mm256_castsi256_ps(hits)),
                _ => _mm256_movemask_pd(_mm256_castsi256_pd(hits)),
            };
            bits as u32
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
    fn absent<K: Key, const LINES: usize>(self, block: &[K], y: &[K]) -> u64 {
        let block = &block[..LINES * K::LINE];
        let mut lines = [self.halves(block); LINES];
        for (i, line) in lines.iter_mut().enumerate() {
            *line = self.halves(&block[i * K::LINE..]);
        }
        // SAFETY: `self` proves AVX2.
        let mut hits = [unsafe { _mm256_setzero_si256() }; LINES];
        for key in y {
            for i in 0..LINES {
                // SAFETY: `self` proves AVX2.
                hits[i] = unsafe { _mm256_or_si256(hits[i], self.hits(lines[i], *key)) };
            }
        }
        let mut present = 0;
        for (i, hits) in hits.into_iter().enumerate() {
            present |= u64::from(self.bits::<K>(hits)) << (i * K::LINE);
        }
        !present & (u64::MAX >> (64 - block.len()))
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        if size_of::<K>() == 4 {
            return self.bits::<K>(self.hits(self.halves(line), key));
        }
        // For one key, splitting the line into halves would cost more than it saves.
        let (a, b, key) = (self.load(line), self.load(&line[K::LINE / 2..]), key.into());
        // SAFETY: `self` proves AVX2.
        unsafe {
            let key = match size_of::<K>() {
                8 => _mm256_set1_epi64x(key as i64),
                _ => _mm256_broadcastsi128_si256(_mm_set_epi64x((key >> 64) as i64, key as i64)),
            };
            let hits = _mm256_packs_epi32(_mm256_cmpeq_epi64(a, key), _mm256_cmpeq_epi64(b, key));
            match size_of::<K>() {
                8 => self.bits::<K>(hits),
                _ => self.bits::<K>(_mm256_cmpeq_epi64(hits, _mm256_set1_epi8(-1))),
            }
        }
    }

    #[inline(always)]
    fn compress<K: Key>(self, keys: &[K; 64], bits: u64, out: &mut [MaybeUninit<K>; 64]) {
        /// Each bit of the index twice, since a key of 8 bytes is two lanes.
        const DOUBLED: [u8; 16] = [
            0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33, 0x3C, 0x3F, 0xC0, 0xC3, 0xCC, 0xCF, 0xF0, 0xF3,
            0xFC, 0xFF,
        ];
        if size_of::<K>() == 16 {
            return Portable.compress(keys, bits, out);
        }
        let (width, mut kept) = (K::LINE / 2, 0);
        for start in (0..64).step_by(width) {
            let bits = (bits >> start) as usize & ((1 << width) - 1);
            let lanes = if width == 8 {
                bits
            } else {
                DOUBLED[bits].into()
            };
            let slots = &mut out[kept..kept + width];
            // SAFETY: `self` proves AVX2, and `slots` is 32 bytes long.
            unsafe {
                let order = _mm_cvtsi64_si128(i64::from_le_bytes(SET_BITS[lanes]));
                let order = _mm256_cvtepu8_epi32(order);
                let packed = _mm256_permutevar8x32_epi32(self.load(&keys[start..]), order);
                _mm256_storeu_si256(slots.as_mut_ptr().cast(), packed);
            }
            kept += bits.count_ones() as usize;
        }
    }
}
