//! The operations of [`Isa`] on 64-byte vectors.

use std::arch::x86_64::*;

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

    /// Clears the bits of `lanes` where the keys are equal. A 16-byte key has two lanes.
    #[inline(always)]
    fn unequal<K: Key>(self, lanes: u16, a: __m512i, b: __m512i) -> u16 {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            match size_of::<K>() {
                4 => _mm512_mask_cmpneq_epi32_mask(lanes, a, b),
                8 => _mm512_mask_cmpneq_epi64_mask(lanes as u8, a, b).into(),
                _ => {
                    let halves = _mm512_xor_si512(a, b);
                    let whole = _mm512_or_si512(halves, _mm512_shuffle_epi32::<0x4E>(halves));
                    _mm512_mask_test_epi64_mask(lanes as u8, whole, whole).into()
                }
            }
        }
    }

    #[inline(always)]
    fn bit_per_key<K: Key>(self, lanes: u64) -> u64 {
        match size_of::<K>() {
            // SAFETY: `self` proves BMI2.
            16 => unsafe { _pext_u64(lanes, 0x5555_5555) },
            _ => lanes,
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
        let width = K::LINE.max(8);
        let mut lanes = [u16::MAX >> (16 - width); 4];
        for key in y {
            let key = self.splat(*key);
            for i in 0..4 {
                lanes[i] = self.unequal::<K>(lanes[i], vectors[i], key);
            }
        }
        let all = (lanes.iter().rev()).fold(0, |all, lanes| all << width | u64::from(*lanes));
        self.bit_per_key::<K>(all)
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        let unequal = self.unequal::<K>(u16::MAX, self.load(line), self.splat(key));
        !self.bit_per_key::<K>(unequal.into()) as u32 & ((1 << K::LINE) - 1)
    }

    #[inline(always)]
    fn compress<K: Key>(self, keys: &[K; 64], bits: u64, out: &mut [K; 64]) {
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
