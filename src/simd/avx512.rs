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

    /// [`Isa::absent`] for 16-byte keys, as eight low halves and eight high halves at a time.
    #[inline(always)]
    fn absent_wide<K: Key>(self, [a, b, c, d]: [__m512i; 4], y: &[K]) -> u64 {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let even = _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14);
            let odd = _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15);
            let lows = [
                _mm512_permutex2var_epi64(a, even, b),
                _mm512_permutex2var_epi64(c, even, d),
            ];
            let highs = [
                _mm512_permutex2var_epi64(a, odd, b),
                _mm512_permutex2var_epi64(c, odd, d),
            ];
            let mut lanes = [u8::MAX; 2];
            for key in y {
                let key: u128 = (*key).into();
                let (low, high) = (
                    _mm512_set1_epi64(key as i64),
                    _mm512_set1_epi64((key >> 64) as i64),
                );
                for i in 0..2 {
                    let differing = _mm512_or_si512(
                        _mm512_xor_si512(lows[i], low),
                        _mm512_xor_si512(highs[i], high),
                    );
                    lanes[i] = _mm512_mask_test_epi64_mask(lanes[i], differing, differing);
                }
            }
            u16::from_le_bytes(lanes).into()
        }
    }
}

impl Isa for Avx512 {
    const SCAN_COST: usize = 4;

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,bmi1,bmi2,lzcnt,popcnt")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `detect` found each of these features.
        unsafe { enabled(work) }
    }

    #[inline(always)]
    fn absent<K: Key>(self, block: &[K], y: &[K]) -> u64 {
        let block = &block[..K::BLOCK];
        let mut vectors = [self.load(block); 4];
        for (i, vector) in vectors.iter_mut().enumerate() {
            *vector = self.load(&block[i * K::LINE..]);
        }
        if size_of::<K>() == 16 {
            return self.absent_wide(vectors, y);
        }
        let mut lanes = [u16::MAX >> (16 - K::LINE); 4];
        for key in y {
            let key = self.splat(*key);
            for i in 0..4 {
                // SAFETY: `self` proves AVX-512.
                lanes[i] = unsafe {
                    match size_of::<K>() {
                        4 => _mm512_mask_cmpneq_epi32_mask(lanes[i], vectors[i], key),
                        _ => _mm512_mask_cmpneq_epi64_mask(lanes[i] as u8, vectors[i], key).into(),
                    }
                };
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
