//! The operations of [`Isa`] as plain loops.

use std::mem::MaybeUninit;

use super::{Isa, Key};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Portable;

impl Isa for Portable {
    const SCAN_COST: usize = 24;

    fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn absent<K: Key, const LINES: usize>(self, block: &[K], y: &[K]) -> u64 {
        let missing = |x: &K| y.iter().fold(true, |missing, y| missing & (x != y));
        (block[..LINES * K::LINE].iter().rev()).fold(0, |bits, x| bits << 1 | u64::from(missing(x)))
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        (line[..K::LINE].iter().rev()).fold(0, |bits, x| bits << 1 | u32::from(*x == key))
    }

    #[inline(always)]
    fn compress<K: Key>(self, keys: &[K; 64], bits: u64, out: &mut [MaybeUninit<K>; 64]) {
        let mut kept = 0;
        for (i, key) in keys.iter().enumerate() {
            out[kept % 64].write(*key);
            kept += (bits >> i) as usize & 1;
        }
    }
}
