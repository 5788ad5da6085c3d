//! Looking up many keys at once.
//!
//! Whether a key is present is unpredictable, so the first pass over a block has no branch on it:
//! it compares each word with its home bucket only. That settles nearly all keys. The rest go
//! through the general search one at a time: a word that is missing from a full bucket may have
//! spilled into the next, zero looks like an empty slot, and a long string's bytes must be compared.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use super::buckets::home;
use super::keys::Keys;
use super::perfect::PerfectTable;
use super::shard::Shard;
use crate::layout::same_bytes;
use crate::simd::{Isa, Key, prefetch, set_bits};

/// The outcome for up to 64 consecutive keys.
pub(crate) struct Block<'a> {
    /// The row of the first key.
    pub(crate) start: usize,
    /// Bit `i` is set if key `start + i` is in the set.
    pub(crate) found: u64,
    pub(crate) len: usize,
    /// In a numbered set, the number within its shard of each key that was found.
    numbers: &'a [u32; 64],
    /// The number of shards, and where each key lies among them.
    shards: (usize, &'a [Place; 64]),
}

impl Block<'_> {
    /// Bit `i` is set if key `start + i` is not in the set.
    #[inline(always)]
    pub(crate) fn absent(&self) -> u64 {
        !self.found & (u64::MAX >> (64 - self.len))
    }

    /// The number of key `start + i`, which was found, as [`KeySet::number`](super::KeySet::number) has it.
    #[inline(always)]
    pub(crate) fn number(&self, i: usize) -> usize {
        let (shards, places) = self.shards;
        self.numbers[i % 64] as usize * shards + places[i % 64].shard
    }

    /// Passes the row and the number of each key that was found to `visit`. The set is numbered.
    #[inline(always)]
    pub(crate) fn numbers(&self, mut visit: impl FnMut(usize, u32)) {
        for i in set_bits(self.found) {
            visit(self.start + i, self.numbers[i % 64]);
        }
    }

    /// Sets each key's item of `rows` to its number, or to `missing`. The set is numbered.
    #[inline(always)]
    pub(crate) fn write_numbers(&self, rows: &mut [i64], missing: i64) {
        let (rows, found) = (&mut rows[self.start..][..self.len], self.found);
        for (i, (row, number)) in rows.iter_mut().zip(self.numbers).enumerate() {
            *row = select_unpredictable(found >> i & 1 == 1, i64::from(*number), missing);
        }
    }
}

/// A block on its way through the buckets.
struct Search<'a, K: Key, S> {
    start: usize,
    found: u64,
    keys: &'a Keys<K>,
    shards: &'a [S],
    /// Each key's home bucket, and once it is found, its own slot.
    places: &'a mut [Place; 64],
}

/// A slot of a shard.
#[derive(Clone, Copy, Default)]
struct Place {
    shard: usize,
    slot: usize,
}

/// Looks up `keys[range]` in `shards`, whose number is a power of two, and passes each block to
/// `visit`.
#[inline(always)]
pub(crate) fn probe<K: Key, S: Deref<Target = Shard<K>>>(
    isa: impl Isa,
    shards: &[S],
    keys: &Keys<K>,
    range: Range<usize>,
    mut visit: impl FnMut(&Block),
) {
    if let [shard] = shards
        && let Some(table) = shard.perfect(range.len())
    {
        return probe_perfect(shard, table, keys, range, visit);
    }
    let mut numbers = [0; 64];
    let hasher = shards[0].table.hasher.clone();
    let (one, many);
    let tables: &[&[K]] = if let [only] = shards {
        one = [only.table.words()];
        &one
    } else {
        many = Vec::from_iter(shards.iter().map(|shard| shard.table.words()));
        &many
    };
    let fetch = |word: &K| {
        let hash = hasher.hash_one(word);
        let shard = hash as usize & (tables.len() - 1);
        let slot = home::<K>(hash, tables[shard].len());
        prefetch(tables[shard].as_ptr(), slot);
        Place { shard, slot }
    };
    let [mut places, mut next] = [&mut [Place::default(); 64], &mut [Place::default(); 64]];
    let words = &keys.words[range.clone()];
    (places.iter_mut().zip(words)).for_each(|(place, word)| *place = fetch(word));

    // Each round compares one block while it prefetches the next.
    for (at, current) in (0..).step_by(64).zip(words.chunks(64)) {
        let later = &words[at + current.len()..];
        let (mut matches, mut last) = ([0_u32; 64], [0_u64; 64]);
        for i in 0..current.len().min(64) {
            if let Some(word) = later.get(i) {
                next[i] = fetch(word);
            }
            let bucket = &tables[places[i].shard][places[i].slot..][..K::LINE];
            let end: u128 = bucket[K::LINE - 1].into();
            (matches[i], last[i]) = (
                isa.equal(bucket, current[i]),
                end as u64 | (end >> 64) as u64,
            );
        }
        let (found, full) = (!zeros(isa, &matches), !zeros(isa, &last));
        let unsettled = full & !found | zeros(isa, current);
        let mut block = Search {
            start: range.start + at,
            found: found & !unsettled,
            keys,
            shards,
            places,
        };
        for i in set_bits(unsettled) {
            let Place { shard, slot } = block.places[i];
            prefetch(tables[shard].as_ptr(), slot + K::LINE);
        }
        for i in set_bits(unsettled) {
            block.search(isa, i, None);
        }
        if keys.long.is_some() || shards[0].is_numbered() {
            for i in set_bits(found & !unsettled) {
                block.places[i].slot += matches[i].trailing_zeros() as usize;
            }
            block.compare_long_strings(isa);
        }
        let (start, found, long) = (block.start, block.found, keys.long_bits(block.start));
        if shards[0].is_numbered() {
            for i in set_bits(found) {
                numbers[i] = shards[places[i].shard].number(places[i].slot, long >> i & 1 == 1);
            }
        }
        visit(&Block {
            start,
            found,
            len: current.len(),
            numbers: &numbers,
            shards: (shards.len(), places),
        });
        std::mem::swap(&mut places, &mut next);
    }
}

#[inline(always)]
fn probe_perfect<K: Key>(
    shard: &Shard<K>,
    table: &PerfectTable<K>,
    keys: &Keys<K>,
    range: Range<usize>,
    mut visit: impl FnMut(&Block),
) {
    let (mut slots, mut numbers) = ([0; 64], [0; 64]);
    for (start, words) in (range.start..)
        .step_by(64)
        .zip(keys.words[range].chunks(64))
    {
        let mut found = table.find(words, &mut slots);
        if shard.is_numbered() {
            (numbers.iter_mut().zip(&slots[..words.len()]))
                .for_each(|(number, slot)| *number = table.payload(*slot) as u32);
        }
        let ties = found & keys.long_bits(start);
        for i in set_bits(ties) {
            prefetch(shard.heap.as_ptr(), table.payload(slots[i]) + 16);
        }
        for i in set_bits(ties) {
            let (payload, long) = (
                table.payload(slots[i]),
                keys.long_bytes(start + i).unwrap_or_default(),
            );
            found ^= u64::from(!same_bytes(shard.long_string_at(payload, long.len()), long)) << i;
            numbers[i] = shard.number_at(payload, true);
        }
        visit(&Block {
            start,
            found,
            len: words.len(),
            numbers: &numbers,
            shards: (1, &[Place { shard: 0, slot: 0 }; 64]),
        });
    }
}

impl<K: Key, S: Deref<Target = Shard<K>>> Search<'_, K, S> {
    /// Settles key `i` by the general search, from the bucket of its place on.
    #[inline(always)]
    fn search(&mut self, isa: impl Isa, i: usize, long: Option<&[u8]>) {
        let (place, word) = (&mut self.places[i], self.keys.words[self.start + i]);
        let slot = self.shards[place.shard].find(isa, word, place.slot / K::LINE * K::LINE, long);
        place.slot = slot.unwrap_or(0);
        self.found = self.found & !(1 << i) | u64::from(slot.is_ok()) << i;
    }

    /// Takes back each long string that was found only because its hash collided.
    #[inline(always)]
    fn compare_long_strings(&mut self, isa: impl Isa) {
        let (keys, ties) = (self.keys, self.found & self.keys.long_bits(self.start));
        let place =
            |block: &Self, i: usize| (&*block.shards[block.places[i].shard], block.places[i].slot);
        // Three passes, so that the cache misses on payloads overlap, and then those on the heap.
        for (shard, slot) in set_bits(ties).map(|i| place(self, i)) {
            prefetch(shard.table.payloads.as_ptr(), slot);
        }
        for (shard, slot) in set_bits(ties).map(|i| place(self, i)) {
            prefetch(shard.heap.as_ptr(), shard.table.payloads[slot]);
            prefetch(shard.heap.as_ptr(), shard.table.payloads[slot] + 40);
        }
        for i in set_bits(ties) {
            let ((shard, slot), long) = (place(self, i), keys.long_bytes(self.start + i));
            if long.is_some_and(|long| !same_bytes(shard.long_string(slot, long.len()), long)) {
                self.search(isa, i, long);
            }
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
