//! Looking up many keys at once.
//!
//! Whether a key is present is unpredictable, so the first pass over a block has no branch on it:
//! it compares each word with its home bucket only. That settles nearly all keys. The rest go
//! through the general search one at a time: a word that is missing from a full bucket may have
//! spilled into the next, zero looks like an empty slot, and a long string's bytes must be compared.

use std::hash::BuildHasher;
use std::ops::{Deref, Range};

use super::buckets::home;
use super::keys::Keys;
use super::shard::Shard;
use crate::simd::{Isa, Key, prefetch, set_bits};

/// The outcome for up to 64 consecutive keys.
pub(crate) struct Block<'a, K: Key, S> {
    /// The row of the first key.
    pub(crate) start: usize,
    /// Bit `i` is set if key `start + i` is in the set.
    pub(crate) found: u64,
    len: usize,
    keys: &'a Keys<K>,
    shards: &'a [S],
    homes: Homes<'a, K>,
}

/// For each key of a block, its hash and its home bucket.
struct Homes<'a, K> {
    hashes: [u64; 64],
    buckets: [&'a [K]; 64],
}

/// Looks up `keys[range]` in `shards`, whose number is a power of two, and passes each block to
/// `visit`.
#[inline(always)]
pub(crate) fn probe<K: Key, S: Deref<Target = Shard<K>>>(
    isa: impl Isa,
    shards: &[S],
    keys: &Keys<K>,
    range: Range<usize>,
    mut visit: impl FnMut(&Block<K, S>),
) {
    let (hasher, mask) = (shards[0].table.hasher.clone(), shards.len() - 1);
    let (one, many);
    let tables: &[&[K]] = if let [only] = shards {
        one = [only.table.words()];
        &one
    } else {
        many = Vec::from_iter(shards.iter().map(|shard| shard.table.words()));
        &many
    };
    let homes = || Homes {
        hashes: [0; 64],
        buckets: [tables[0]; 64],
    };
    let (words, mut next) = (&keys.words[..range.end], homes());
    let mut block = Block {
        start: range.start,
        found: 0,
        len: 0,
        keys,
        shards,
        homes: homes(),
    };
    // Each round compares one block while it prefetches the next, so the first has none to compare.
    while block.start < range.end {
        let (current, later) = words[block.start..].split_at(block.len);
        let later = &later[..later.len().min(64)];
        let (mut matches, mut last) = ([0_u32; 64], [K::default(); 64]);
        for i in 0..64 {
            if let Some(word) = later.get(i) {
                let hash = hasher.hash_one(word);
                let table = tables[hash as usize & mask];
                let bucket = &table[home::<K>(hash, table.len())..];
                prefetch(bucket.as_ptr(), 0);
                (next.hashes[i], next.buckets[i]) = (hash, bucket);
            } else if i >= current.len() {
                break;
            }
            if let Some(word) = current.get(i) {
                let bucket = &block.homes.buckets[i][..K::LINE];
                (matches[i], last[i]) = (isa.equal(bucket, *word), bucket[K::LINE - 1]);
            }
        }
        if !current.is_empty() {
            let (found, full) = (!zeros(isa, &matches), !zeros(isa, &last));
            let unsettled = full & !found | zeros(isa, current);
            block.found = found & !unsettled;
            for i in set_bits(unsettled) {
                block.found |= u64::from(block.find(isa, i, None).is_some()) << i;
            }
            block.compare_long_strings(isa);
            visit(&block);
        }
        (block.start, block.len) = (block.start + block.len, later.len());
        std::mem::swap(&mut block.homes, &mut next);
    }
}

impl<K: Key, S: Deref<Target = Shard<K>>> Block<'_, K, S> {
    /// Bit `i` is set if key `start + i` is not in the set.
    #[inline(always)]
    pub(crate) fn absent(&self) -> u64 {
        !self.found & (u64::MAX >> (64 - self.len))
    }

    /// Passes the row and the number of each key that was found to `visit`. The set is numbered.
    #[inline(always)]
    pub(crate) fn numbers(&self, isa: impl Isa, mut visit: impl FnMut(usize, u32)) {
        for i in set_bits(self.found) {
            let (shard, home) = self.home(i);
            prefetch(shard.table.payloads.as_ptr(), home);
        }
        for i in set_bits(self.found) {
            let long = self.keys.long_bytes(self.start + i);
            if let Some((shard, slot)) = self.find(isa, i, long) {
                visit(self.start + i, shard.number(slot, long.is_some()));
            }
        }
    }

    #[inline(always)]
    fn home(&self, i: usize) -> (&Shard<K>, usize) {
        let hash = self.homes.hashes[i];
        let shard = &*self.shards[hash as usize & (self.shards.len() - 1)];
        (shard, home::<K>(hash, shard.table.slots()))
    }

    #[inline(always)]
    fn find(&self, isa: impl Isa, i: usize, long: Option<&[u8]>) -> Option<(&Shard<K>, usize)> {
        let (shard, home) = self.home(i);
        let slot = shard.find(isa, self.keys.words[self.start + i], home, long);
        Some((shard, slot.ok()?))
    }

    /// Takes back each long string that was found only because its hash collided.
    #[inline(always)]
    fn compare_long_strings(&mut self, isa: impl Isa) {
        let ties = self.found & self.keys.long_bits(self.start);
        // Three passes, so that the cache misses on payloads overlap, and then those on the heap.
        for i in set_bits(ties) {
            let (shard, home) = self.home(i);
            prefetch(shard.table.payloads.as_ptr(), home);
        }
        for i in set_bits(ties) {
            if let Some((shard, slot)) = self.find(isa, i, None) {
                prefetch(shard.heap.as_ptr(), shard.table.payloads[slot]);
                prefetch(shard.heap.as_ptr(), shard.table.payloads[slot] + 48);
            }
        }
        for i in set_bits(ties) {
            let long = self.keys.long_bytes(self.start + i);
            self.found ^= u64::from(self.find(isa, i, long).is_none()) << i;
        }
    }
}

/// Bit `i` is set if `block[i]`, of at most 64, is the zero word.
#[inline(always)]
fn zeros<K: Key>(isa: impl Isa, block: &[K]) -> u64 {
    let (lines, mut zeros) = (block.chunks_exact(K::LINE), 0);
    let whole = block.len() - lines.remainder().len();
    for (i, line) in lines.enumerate() {
        zeros |= u64::from(isa.equal(line, K::default())) << (i * K::LINE);
    }
    for (i, word) in block.iter().enumerate().skip(whole) {
        zeros |= u64::from(*word == K::default()) << i;
    }
    zeros
}
