//! Run-time choice of instruction set.
//!
//! A hot loop is written once, generic over [`Isa`], and entered through [`with_isa!`], which
//! compiles it for each instruction set and runs the best one that the CPU has. Everything between
//! the macro and the `Isa` call must be `#[inline(always)]`, or it is compiled for the baseline.

use std::hash::Hash;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use arrow_buffer::ArrowNativeType;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

/// An unsigned word of 4, 8 or 16 bytes that stands for an element.
pub(crate) trait Key: ArrowNativeType + Eq + Hash + Into<u128> {
    /// Keys in a cache line.
    const LINE: usize = 64 / size_of::<Self>();
}

impl Key for u32 {}
impl Key for u64 {}
impl Key for u128 {}

/// The vector operations of one instruction set. Holding a value proves that the CPU has it.
pub(crate) trait Isa: Copy {
    /// Rough cycles that [`Isa::absent`] spends on four lines, for each key of `y`.
    const SCAN_COST: usize;

    /// Runs `work` compiled for this instruction set.
    fn run<R>(self, work: impl FnOnce() -> R) -> R;

    /// Bit `i` is set if `block[i]` is not in `y`. Reads an even number of `LINES` of `block`, which
    /// hold at most 64 keys.
    fn absent<K: Key, const LINES: usize>(self, block: &[K], y: &[K]) -> u64;

    /// Bit `i` is set if `line[i] == key`. Reads [`Key::LINE`] keys of `line`.
    fn equal<K: Key>(self, line: &[K], key: K) -> u32;

    /// Writes the keys whose bit is set to the front of `out`, and maybe junk behind them.
    fn compress<K: Key>(self, keys: &[K; 64], bits: u64, out: &mut [MaybeUninit<K>; 64]);
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cpu {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
}

impl Cpu {
    /// The widest instruction set that the CPU has and `RAGGED_SIMD` allows.
    pub(crate) fn current() -> Self {
        static CURRENT: LazyLock<Cpu> =
            LazyLock::new(|| Cpu::up_to(&std::env::var("RAGGED_SIMD").unwrap_or_default()));
        *CURRENT
    }

    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
    fn up_to(widest: &str) -> Self {
        #[cfg(target_arch = "x86_64")]
        match (widest, avx512::Avx512::detect(), avx2::Avx2::detect()) {
            ("" | "avx512", Some(isa), _) => return Self::Avx512(isa),
            ("" | "avx512" | "avx2", _, Some(isa)) => return Self::Avx2(isa),
            _ => {}
        }
        Self::Portable(portable::Portable)
    }
}

/// The instruction set in use, as `RAGGED_SIMD` spells it. For tests; it is no part of the API.
pub fn instruction_set() -> &'static str {
    match Cpu::current() {
        Cpu::Portable(_) => "portable",
        #[cfg(target_arch = "x86_64")]
        Cpu::Avx2(_) => "avx2",
        #[cfg(target_arch = "x86_64")]
        Cpu::Avx512(_) => "avx512",
    }
}

/// Evaluates `$work` with `$isa` bound to the current instruction set.
macro_rules! with_isa {
    ($isa:pat => $work:expr) => {
        match $crate::simd::Cpu::current() {
            $crate::simd::Cpu::Portable(isa) => $crate::simd::with_isa!(@run isa, $isa, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Cpu::Avx2(isa) => $crate::simd::with_isa!(@run isa, $isa, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Cpu::Avx512(isa) => $crate::simd::with_isa!(@run isa, $isa, $work),
        }
    };
    (@run $token:ident, $isa:pat, $work:expr) => {
        $crate::simd::Isa::run(
            $token,
            #[inline(always)]
            || {
                let $isa = $token;
                $work
            },
        )
    };
}
pub(crate) use with_isa;

/// Starts loading the cache line of `base[index]`, which need not exist.
///
/// On x86-64 the line goes to the second cache, which can wait for far more lines at once than the first. On
/// Zen 4, a random read among 32 MB then takes 4 ns in place of 9.
#[inline(always)]
#[cfg_attr(
    any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))),
    allow(unused_variables)
)]
pub(crate) fn prefetch<T>(base: *const T, index: usize) {
    #[cfg(all(target_arch = "aarch64", not(miri)))]
    // SAFETY: a prefetch reads nothing and never faults, and every AArch64 CPU has this one.
    unsafe {
        let address = base.wrapping_add(index).addr();
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nomem, nostack, preserves_flags));
    }
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch reads nothing and never faults, and every x86-64 CPU has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(base.wrapping_add(index).cast());
    }
}

/// `items.map(make).collect()`, compiled for the caller's instruction set, which `collect` would not be.
#[inline(always)]
pub(crate) fn collect_exact<I, T>(
    items: impl ExactSizeIterator<Item = I>,
    mut make: impl FnMut(I) -> T,
) -> Vec<T> {
    let (mut made, mut len) = (Vec::with_capacity(items.len()), 0);
    for (slot, item) in made.spare_capacity_mut().iter_mut().zip(items) {
        slot.write(make(item));
        len += 1;
    }
    debug_assert!(len <= made.capacity());
    // SAFETY: the first `len` slots were just written. Zeroing them first takes a tenth of the time of
    // the string benchmarks.
    unsafe { made.set_len(len) };
    made
}

/// For each byte, the positions of its set bits.
pub(crate) static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte: usize = 0;
    while byte < 256 {
        let (mut bits, mut n) = (byte, 0);
        while bits != 0 {
            table[byte][n] = bits.trailing_zeros() as u8;
            (bits, n) = (bits & (bits - 1), n + 1);
        }
        byte += 1;
    }
    table
};

/// The positions of the set bits, ascending.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_caps_the_instruction_set() {
        assert!(matches!(Cpu::up_to("portable"), Cpu::Portable(_)));
        #[cfg(target_arch = "x86_64")]
        {
            let has_avx2 = avx2::Avx2::detect().is_some();
            assert_eq!(matches!(Cpu::up_to("avx2"), Cpu::Avx2(_)), has_avx2);
            let has_avx512 = avx512::Avx512::detect().is_some();
            assert_eq!(matches!(Cpu::up_to(""), Cpu::Avx512(_)), has_avx512);
        }
    }
}
