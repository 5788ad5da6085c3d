//! Looking up many keys at once.
//!
//! Whether a key is present is unpredictable, so the first pass over a block has no branch on it:
//! it compares each word with its home bucket only. That settles nearly all keys. The rest go
//! through the general search one at a time: a word that is missing from a full bucket may have
//! spilled into the next, zero looks like an empty slot, and a long string's bytes must be compared.
//!
//! In a large set each probe misses the cache, and most of the time goes into waiting for memory. A long
//! string that is found misses twice more, which is why short strings are held in the word itself.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use super::buckets::home;
use super::keys::Keys;
use super::perfect::PerfectTable;
use super::shard::{Beside, Shard};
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
    /// In a tallied set, where each key that was found lies.
    pub(crate) places: &'a [Place; 64],
}

impl Block<'_> {
    /// Bit `i` is set if key `start + i` is not in the set.
    #[inline(always)]
    pub(crate) fn absent(&self) -> u64 {
        !self.found & (u64::MAX >> (64 - self.len))
    }

    /// The number of key `start + i`, which was found. The set is numbered.
    #[inline(always)]
    pub(crate) fn number(&self, i: usize) -> usize {
        self.numbers[i % 64] as usize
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
struct Search {
    start: usize,
    len: usize,
    found: u64,
    /// The keys of which their home bucket does not tell.
    unsettled: u64,
    /// Each key's home bucket, and once it is found, its own slot.
    places: [Place; 64],
    /// The slots of its home bucket that each key equals.
    matches: [u32; 64],
}

/// A slot of a shard.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) shard: usize,
    pub(crate) slot: usize,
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
    let [mut last, mut current, mut next] =
        [&mut Search::new(), &mut Search::new(), &mut Search::new()];
    let mut words = &keys.words[range.clone()];
    (current.places.iter_mut().zip(words)).for_each(|(place, word)| *place = fetch(word));

    // Each round compares one block while it prefetches the next. It then settles the last, whose further
    // buckets have arrived meanwhile.
    while !words.is_empty() || last.len > 0 {
        let (own, later) = words.split_at(words.len().min(64));
        let mut ends = [0_u64; 64];
        for i in 0..own.len() {
            if let Some(word) = later.get(i) {
                next.places[i] = fetch(word);
            }
            let Place { shard, slot } = current.places[i];
            let bucket = &tables[shard][slot..][..K::LINE];
            let end: u128 = bucket[K::LINE - 1].into();
            current.matches[i] = isa.equal(bucket, own[i]);
            ends[i] = end as u64 | (end >> 64) as u64;
        }
        (current.start, current.len) = (range.end - words.len(), own.len());
        if !own.is_empty() {
            let found = !zeros(isa, &current.matches) & u64::MAX >> (64 - own.len());
            current.unsettled = !zeros(isa, &ends) & !found | zeros(isa, own);
            current.found = found & !current.unsettled;
            for i in set_bits(current.unsettled) {
                let Place { shard, slot } = current.places[i];
                prefetch(tables[shard].as_ptr(), slot + K::LINE);
            }
            if keys.long.is_some() || shards[0].beside != Beside::Nothing {
                current.find_slots(shards, keys);
            }
        }
        if last.len > 0 {
            last.settle(isa, shards, keys);
            if shards[0].is_numbered() {
                let long = keys.long_bits(last.start);
                for i in set_bits(last.found) {
                    let Place { shard, slot } = last.places[i];
                    numbers[i] = shards[shard].number(slot, long >> i & 1 == 1);
                }
            }
            visit(&Block {
                start: last.start,
                found: last.found,
                len: last.len,
                numbers: &numbers,
                places: &last.places,
            });
        }
        (last, current, next, words) = (current, next, last, later);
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
    let (mut slots, mut numbers, mut places) = ([0; 64], [0; 64], [Place::default(); 64]);
    let in_heap = |slot: u32| match shard.beside {
        Beside::Tally => shard.table.payloads[table.payload(slot)],
        _ => table.payload(slot),
    };
    for (start, words) in (range.start..)
        .step_by(64)
        .zip(keys.words[range].chunks(64))
    {
        let mut found = table.find(words, &mut slots);
        let payloads = slots[..words.len()].iter().map(|slot| table.payload(*slot));
        match shard.beside {
            Beside::Nothing => {}
            Beside::Number => (numbers.iter_mut().zip(payloads))
                .for_each(|(number, payload)| *number = payload as u32),
            Beside::Tally => {
                (places.iter_mut().zip(payloads)).for_each(|(place, payload)| place.slot = payload)
            }
        }
        let ties = found & keys.long_bits(start);
        for i in set_bits(ties) {
            prefetch(shard.heap.as_ptr(), in_heap(slots[i]) + 16);
        }
        for i in set_bits(ties) {
            let (payload, long) = (
                in_heap(slots[i]),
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
            places: &places,
        });
    }
}

impl Search {
    #[inline(always)]
    fn new() -> Self {
        Self {
            start: 0,
            len: 0,
            found: 0,
            unsettled: 0,
            places: [Place::default(); 64],
            matches: [0; 64],
        }
    }

    /// Moves each key that was found from its bucket to its slot, and prefetches a long string's payload.
    #[inline(always)]
    fn find_slots<K: Key>(&mut self, shards: &[impl Deref<Target = Shard<K>>], keys: &Keys<K>) {
        for i in set_bits(self.found) {
            self.places[i].slot += self.matches[i].trailing_zeros() as usize;
        }
        for i in set_bits(self.found & keys.long_bits(self.start)) {
            let Place { shard, slot } = self.places[i];
            prefetch(shards[shard].table.payloads.as_ptr(), slot);
        }
    }

    /// Searches on for the unsettled keys, and takes back each long string that was found only because its hash
    /// collided.
    #[inline(always)]
    fn settle<K: Key>(
        &mut self,
        isa: impl Isa,
        shards: &[impl Deref<Target = Shard<K>>],
        keys: &Keys<K>,
    ) {
        for i in set_bits(self.unsettled) {
            self.search(isa, i, (shards, keys), None);
        }
        let ties = self.found & keys.long_bits(self.start);
        for i in set_bits(ties) {
            let (shard, slot) = (&shards[self.places[i].shard], self.places[i].slot);
            prefetch(shard.heap.as_ptr(), shard.table.payloads[slot]);
            prefetch(shard.heap.as_ptr(), shard.table.payloads[slot] + 40);
        }
        for i in set_bits(ties) {
            let (Place { shard, slot }, long) = (self.places[i], keys.long_bytes(self.start + i));
            if long
                .is_some_and(|long| !same_bytes(shards[shard].long_string(slot, long.len()), long))
            {
                self.search(isa, i, (shards, keys), long);
            }
        }
    }

    /// Settles key `i` by the general search, from the bucket of its place on.
    #[inline(always)]
    fn search<K: Key>(
        &mut self,
        isa: impl Isa,
        i: usize,
        (shards, keys): (&[impl Deref<Target = Shard<K>>], &Keys<K>),
        long: Option<&[u8]>,
    ) {
        let (place, word) = (&mut self.places[i], keys.words[self.start + i]);
        let slot = shards[place.shard].find(isa, word, place.slot / K::LINE * K::LINE, long);
        place.slot = slot.unwrap_or(0);
        self.found = self.found & !(1 << i) | u64::from(slot.is_ok()) << i;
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
