//! The operations of [`Isa`] on 64-byte vectors.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use super::avx2::Avx2;
use super::{Isa, Key};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        let present = Avx2::detect().is_some()
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512vl");
        present.then_some(Self(()))
    }

    #[inline(always)]
    fn load<K: Key>(self, keys: &[K]) -> __m512i {
        // SAFETY: `self` proves AVX-512, and the slice is 64 bytes long.
        unsafe { _mm512_loadu_si512(keys[..K::LINE].as_ptr().cast()) }
    }

    #[inline(always)]
    fn splat<K: Key>(self, key: K) -> __m512i {
        let key: u128 = key.into();
        // SAFETY: `self` proves AVX-512.
        unsafe {
            match size_of::<K>() {
                4 => _mm512_set1_epi32(key as i32),
                8 => _mm512_set1_epi64(key as i64),
                _ => _mm512_broadcast_i32x4(_mm_set_epi64x((key >> 64) as i64, key as i64)),
            }
        }
    }

    /// Two lines of keys of 8 or 16 bytes, as their low halves and their high halves.
    #[inline(always)]
    fn halves<K: Key>(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            if size_of::<K>() == 8 {
                let even =
                    _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
                let odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
                return [
                    _mm512_permutex2var_epi32(a, even, b),
                    _mm512_permutex2var_epi32(a, odd, b),
                ];
            }
            let even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
            let odd = _mm512_add_epi64(even, _mm512_set1_epi64(1));
            [
                _mm512_permutex2var_epi64(a, even, b),
                _mm512_permutex2var_epi64(a, odd, b),
            ]
        }
    }

    /// Clears each lane of `lanes` whose [`Self::halves`] are `key`'s, and leaves the others nonzero.
    /// Plain vector operations run on more ports than comparisons into masks do.
    #[inline(always)]
    fn strike<K: Key>(self, lanes: __m512i, [low, high]: [__m512i; 2], key: K) -> __m512i {
        let key: u128 = key.into();
        // SAFETY: `self` proves AVX-512.
        unsafe {
            if size_of::<K>() == 8 {
                let low = _mm512_xor_si512(low, _mm512_set1_epi32(key as i32));
                let high = _mm512_xor_si512(high, _mm512_set1_epi32((key >> 32) as i32));
                return _mm512_min_epu32(lanes, _mm512_or_si512(low, high));
            }
            let low = _mm512_xor_si512(low, _mm512_set1_epi64(key as i64));
            let high = _mm512_xor_si512(high, _mm512_set1_epi64((key >> 64) as i64));
            _mm512_min_epu64(lanes, _mm512_or_si512(low, high))
        }
    }

    /// [`Isa::absent`] for keys of 8 or 16 bytes. It takes lines in pairs.
    #[inline(always)]
    fn absent_wide<K: Key, const LINES: usize>(self, mut lines: [__m512i; LINES], y: &[K]) -> u64 {
        for pair in lines.as_chunks_mut::<2>().0 {
            *pair = self.halves::<K>(pair[0], pair[1]);
        }
        let (pairs, mut lanes) = (lines.as_chunks().0, [self.splat(u32::MAX); LINES]);
        for key in y {
            for (lanes, pair) in lanes.iter_mut().zip(pairs) {
                *lanes = self.strike(*lanes, *pair, *key);
            }
        }
        let mut absent = 0;
        for (i, lanes) in lanes[..LINES / 2].iter().enumerate() {
            // SAFETY: `self` proves AVX-512.
            let bits: u64 = unsafe {
                match size_of::<K>() {
                    8 => _mm512_test_epi32_mask(*lanes, *lanes).into(),
                    _ => _mm512_test_epi64_mask(*lanes, *lanes).into(),
                }
            };
            absent |= bits << (2 * i * K::LINE);
        }
        absent
    }
}

impl Isa for Avx512 {
    const SCAN_COST: usize = 3;

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found each of these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn absent<K: Key, const LINES: usize>(self, block: &[K], y: &[K]) -> u64 {
        let block = &block[..LINES * K::LINE];
        let mut lines = [self.load(block); LINES];
        for (i, line) in lines.iter_mut().enumerate() {
            *line = self.load(&block[i * K::LINE..]);
        }
        if size_of::<K>() > 4 {
            return self.absent_wide(lines, y);
        }
        let mut lanes = [u16::MAX; LINES];
        for key in y {
            for (lanes, line) in lanes.iter_mut().zip(lines) {
                // SAFETY: `self` proves AVX-512.
                *lanes = unsafe { _mm512_mask_cmpneq_epi32_mask(*lanes, line, self.splat(*key)) };
            }
        }
        (lanes.iter().rev()).fold(0, |all, lanes| all << K::LINE | u64::from(*lanes))
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        let (line, key) = (self.load(line), self.splat(key));
        // SAFETY: `self` proves AVX-512 and BMI2.
        unsafe {
            match size_of::<K>() {
                4 => _mm512_cmpeq_epi32_mask(line, key).into(),
                8 => _mm512_cmpeq_epi64_mask(line, key).into(),
                _ => {
                    let halves = u32::from(_mm512_cmpeq_epi64_mask(line, key));
                    _pext_u32(halves & halves >> 1, 0x55)
                }
            }
        }
    }

    #[inline(always)]
    fn compress<K: Key>(self, keys: &[K; 64], bits: u64, out: &mut [MaybeUninit<K>; 64]) {
        let mut kept = 0;
        for start in (0..64).step_by(K::LINE) {
            let bits = (bits >> start) as u32 & ((1 << K::LINE) - 1);
            let (line, slots) = (self.load(&keys[start..]), &mut out[kept..kept + K::LINE]);
            // SAFETY: `self` proves AVX-512 and BMI2, and `slots` is 64 bytes long.
            unsafe {
                let packed = match size_of::<K>() {
                    4 => _mm512_maskz_compress_epi32(bits as u16, line),
                    8 => _mm512_maskz_compress_epi64(bits as u8, line),
                    _ => _mm512_maskz_compress_epi64((_pdep_u32(bits, 0x55) * 3) as u8, line),
                };
                _mm512_storeu_si512(slots.as_mut_ptr().cast(), packed);
            }
            kept += bits.count_ones() as usize;
        }
    }
}
