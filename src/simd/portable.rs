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
        let block = &block[..LINES * K::LINE];
        // One key against the whole block, with a flag for each lane, is a loop that compilers
        // turn into NEON or SSE2.
        let mut hits = [0_u32; 64];
        for key in y {
            for (hit, x) in hits.iter_mut().zip(block) {
                *hit |= u32::from(x == key);
            }
        }
        (hits[..block.len()].iter().rev()).fold(0, |bits, hit| bits << 1 | u64::from(*hit == 0))
    }

    #[inline(always)]
    fn equal<K: Key>(self, line: &[K], key: K) -> u32 {
        let lanes = line[..K::LINE].iter().enumerate();
        lanes.fold(0, |bits, (i, x)| bits | u32::from(*x == key) << i)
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
