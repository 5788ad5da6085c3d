//! An open-addressing hash set whose buckets are cache lines.
//!
//! A probe is one prefetched line and one vector compare, which a general hash table cannot offer.
//! Slots fill from the front of a bucket, a zero word is an empty slot, and a full bucket spills
//! into the next. The hash is seeded at random, so no pattern of keys makes it slow.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::RandomState;

use super::Keys;
use crate::error::Result;
use crate::layout::{INLINE, StringRows};
use crate::monitor::Lease;
use crate::simd::{Isa, Key, prefetch, set_bits, with_isa};

/// Keys between a bucket's prefetch and its use.
const LOOKAHEAD: usize = 32;

/// The bytes before a long string in the heap, which hold its number.
const NUMBER: usize = size_of::<u32>();

pub(crate) struct KeySet<K> {
    table: Table<K>,
    /// Long strings, each after its number.
    heap: Vec<u8>,
    len: usize,
    /// Whether the zero word, which has a slot of its own after the buckets, is in the set.
    has_zero: bool,
    numbered: bool,
    table_lease: Lease,
    heap_lease: Lease,
}

#[derive(Default)]
struct Table<K> {
    storage: Vec<K>,
    /// Where the first cache line starts in `storage`.
    first: usize,
    buckets: usize,
    /// For each slot, a long string's offset in the heap, or else the key's number. Empty while
    /// the set needs neither.
    notes: Vec<usize>,
    hasher: RandomState,
}

impl<K: Key> Table<K> {
    fn slots(&self) -> usize {
        self.buckets * K::LINE
    }

    #[inline(always)]
    fn bucket(&self, start: usize) -> &[K] {
        &self.storage[self.first + start..][..K::LINE]
    }

    #[inline(always)]
    fn after(&self, start: usize) -> usize {
        Some(start + K::LINE)
            .filter(|next| *next < self.slots())
            .unwrap_or(0)
    }

    /// The first slot of the bucket where `word` belongs, which is prefetched.
    #[inline(always)]
    fn home(&self, word: K) -> usize {
        let hash = u128::from(self.hasher.hash_one(word));
        let start = ((hash * self.buckets as u128) >> 64) as usize * K::LINE;
        prefetch(self.storage.as_ptr(), self.first + start);
        start
    }

    /// The slot holding nonzero `word` that `accept` takes, or else the empty one where it would go.
    #[inline(always)]
    fn find(
        &self,
        isa: impl Isa,
        word: K,
        mut start: usize,
        accept: impl Fn(usize) -> bool,
    ) -> std::result::Result<usize, usize> {
        loop {
            let bucket = self.bucket(start);
            let mut equal = isa.equal(bucket, word);
            while equal != 0 {
                let slot = start + equal.trailing_zeros() as usize;
                if accept(slot) {
                    return Ok(slot);
                }
                equal &= equal - 1;
            }
            match isa.equal(bucket, K::default()) {
                0 => start = self.after(start),
                empty => return Err(start + empty.trailing_zeros() as usize),
            }
        }
    }
}

impl<K: Key> KeySet<K> {
    pub(crate) fn new(lease: &Lease) -> Result<Self> {
        Ok(Self {
            table: Table::default(),
            heap: Vec::new(),
            len: 0,
            has_zero: false,
            numbered: false,
            table_lease: lease.another(0)?,
            heap_lease: lease.another(0)?,
        })
    }

    /// A set that numbers its keys from 0, in the order of their arrival.
    pub(crate) fn numbered(lease: &Lease) -> Result<Self> {
        let mut set = Self::new(lease)?;
        set.numbered = true;
        Ok(set)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Empties the set for about `expected` keys, keeping its memory.
    pub(crate) fn reset(&mut self, expected: usize) {
        let table = &mut self.table;
        table.buckets =
            buckets_for::<K>(expected).min(table.storage.len().saturating_sub(K::LINE) / K::LINE);
        let used = table.first..table.first + table.slots();
        table.storage[used].fill(K::default());
        self.heap.clear();
        (self.len, self.has_zero) = (0, false);
    }

    /// Adds `keys[range]`, and passes each one's number to `numbers` if the set is numbered.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        isa: impl Isa,
        keys: &Keys<K>,
        range: Range<usize>,
        mut numbers: impl FnMut(u32),
    ) -> Result<()> {
        self.reserve(keys, range.clone())?;
        let words = &keys.words[range.clone()];
        let mut homes = [0; LOOKAHEAD];
        for step in 0..words.len() + LOOKAHEAD {
            let home = homes[step % LOOKAHEAD];
            if let Some(word) = words.get(step) {
                homes[step % LOOKAHEAD] = self.table.home(*word);
                if self.numbered {
                    prefetch(self.table.notes.as_ptr(), homes[step % LOOKAHEAD]);
                }
            }
            let Some(i) = step.checked_sub(LOOKAHEAD) else {
                continue;
            };
            let long = keys.long_bytes(range.start + i);
            let slot = match self.find(isa, words[i], home, long) {
                Ok(slot) => slot,
                Err(slot) => self.fill(slot, words[i], long),
            };
            if self.numbered {
                numbers(self.number(slot, long.is_some()));
            }
        }
        Ok(())
    }

    /// Passes to `absent`, for each run of up to 64 keys in `range`, its start and a bit for each
    /// key that is not in the set.
    #[inline(always)]
    pub(crate) fn probe(
        &self,
        isa: impl Isa,
        keys: &Keys<K>,
        range: Range<usize>,
        mut absent: impl FnMut(usize, u64),
    ) {
        let words = &keys.words[range.clone()];
        let mut homes = [0; LOOKAHEAD];
        for (home, word) in homes.iter_mut().zip(words) {
            *home = self.table.home(*word);
        }
        for start in (0..words.len()).step_by(64) {
            let count = (words.len() - start).min(64);
            let mut found = 0;
            for i in start..start + count {
                let home = homes[i % LOOKAHEAD];
                if let Some(word) = words.get(i + LOOKAHEAD) {
                    homes[i % LOOKAHEAD] = self.table.home(*word);
                }
                found |= u64::from(self.has_word(isa, words[i], home)) << (i - start);
            }
            let start = range.start + start;
            let ties = found & keys.long_bits(start, count);
            found ^= self.false_ties(isa, keys, start, ties);
            absent(start, !found & (u64::MAX >> (64 - count)));
        }
    }

    /// Of the long strings `keys[start + i]` whose bit `i` is set, those that are not in the set.
    #[inline(always)]
    fn false_ties(&self, isa: impl Isa, keys: &Keys<K>, start: usize, ties: u64) -> u64 {
        // Three passes, so that the cache misses on notes overlap, and then those on the heap.
        let mut homes = [0; 64];
        for i in set_bits(ties) {
            homes[i] = self.table.home(keys.words[start + i]);
            prefetch(self.table.notes.as_ptr(), homes[i]);
        }
        for i in set_bits(ties) {
            if let Ok(slot) = self
                .table
                .find(isa, keys.words[start + i], homes[i], |_| true)
            {
                prefetch(self.heap.as_ptr(), self.table.notes[slot]);
            }
        }
        let mut wrong = 0;
        for i in set_bits(ties) {
            let long = keys.long_bytes(start + i);
            wrong |= u64::from(
                self.find(isa, keys.words[start + i], homes[i], long)
                    .is_err(),
            ) << i;
        }
        wrong
    }

    /// Whether any key has this word. Does not branch on the answer, which is unpredictable.
    #[inline(always)]
    fn has_word(&self, isa: impl Isa, word: K, mut start: usize) -> bool {
        loop {
            let bucket = self.table.bucket(start);
            let found = isa.equal(bucket, word) != 0;
            let has_room = bucket[K::LINE - 1] == K::default();
            if std::hint::black_box(found | has_room) {
                return found & (self.has_zero | (word != K::default()));
            }
            start = self.table.after(start);
        }
    }

    #[inline(always)]
    fn find(
        &self,
        isa: impl Isa,
        word: K,
        home: usize,
        long: Option<&[u8]>,
    ) -> std::result::Result<usize, usize> {
        if word == K::default() {
            let slot = self.table.slots();
            return if self.has_zero { Ok(slot) } else { Err(slot) };
        }
        let same = |slot| long.is_none_or(|long| self.long_string(slot, long.len()) == long);
        self.table.find(isa, word, home, same)
    }

    #[inline(always)]
    fn fill(&mut self, slot: usize, word: K, long: Option<&[u8]>) -> usize {
        if word == K::default() {
            self.has_zero = true;
        } else {
            self.table.storage[self.table.first + slot] = word;
        }
        if let Some(long) = long {
            self.table.notes[slot] = self.heap.len();
            self.heap
                .extend_from_slice(&(self.len as u32).to_le_bytes());
            self.heap.extend_from_slice(long);
        } else if self.numbered {
            self.table.notes[slot] = self.len;
        }
        self.len += 1;
        slot
    }

    /// The slots in use, with their words.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, K)> {
        let table = &self.table;
        let words = table.storage[table.first..][..table.slots()]
            .iter()
            .copied();
        let nonzero = words.enumerate().filter(|(_, word)| *word != K::default());
        nonzero.chain(self.has_zero.then(|| (table.slots(), K::default())))
    }

    /// The number of the key in `slot`, which is or is not a `long` string.
    #[inline(always)]
    pub(crate) fn number(&self, slot: usize, long: bool) -> u32 {
        let note = self.table.notes[slot];
        if !long {
            return note as u32;
        }
        u32::from_le_bytes(std::array::from_fn(|i| self.heap[note + i]))
    }

    #[inline(always)]
    pub(crate) fn long_string(&self, slot: usize, len: usize) -> &[u8] {
        &self.heap[self.table.notes[slot] + NUMBER..][..len]
    }

    /// Makes room for `keys[range]` as if all were new.
    fn reserve(&mut self, keys: &Keys<K>, range: Range<usize>) -> Result<()> {
        if let Some(strings) = &keys.long {
            let sizes = strings.sizes(range.clone());
            let long = sizes.filter(|size| *size > INLINE);
            let bytes = long.map(|size| NUMBER + size).sum();
            self.heap_lease.reserve(&mut self.heap, bytes)?;
        }
        let needed = self.len + range.len();
        let noted = self.numbered || keys.long.is_some() || !self.table.notes.is_empty();
        let buckets = self.table.buckets;
        if 2 * needed >= self.table.slots() {
            self.rebuild(buckets_for::<K>(needed).max(2 * buckets), noted)
        } else if noted && self.table.notes.is_empty() {
            self.rebuild(buckets, noted)
        } else {
            Ok(())
        }
    }

    fn rebuild(&mut self, buckets: usize, noted: bool) -> Result<()> {
        // One more line pays for alignment, and gives the zero word its note.
        let slots = (buckets + 1) * K::LINE;
        let notes = if noted { slots } else { 0 };
        let bytes = slots * size_of::<K>() + notes * size_of::<usize>();
        let lease = self.table_lease.another(bytes)?;
        let storage = vec![K::default(); slots];
        let mut new = Table {
            first: storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<K>(),
            storage,
            buckets,
            notes: vec![0; notes],
            // With the same hash, keys keep their order and the move streams through memory.
            hasher: self.table.hasher.clone(),
        };
        with_isa!(isa => self.move_into(isa, &mut new))?;
        (self.table, self.table_lease) = (new, lease);
        Ok(())
    }

    #[inline(always)]
    fn move_into(&self, isa: impl Isa, new: &mut Table<K>) -> Result<()> {
        let old = &self.table;
        let mut fill = vec![0_u8; new.buckets];
        for start in (0..old.slots()).step_by(K::LINE) {
            self.table_lease.check_at(start)?;
            let bucket = old.bucket(start);
            let used = K::LINE - isa.equal(bucket, K::default()).count_ones() as usize;
            for (i, word) in bucket[..used].iter().enumerate() {
                let mut home = new.home(*word);
                while usize::from(fill[home / K::LINE]) == K::LINE {
                    home = new.after(home);
                }
                let slot = home + usize::from(fill[home / K::LINE]);
                fill[home / K::LINE] += 1;
                new.storage[new.first + slot] = *word;
                if let Some(note) = old.notes.get(start + i) {
                    new.notes[slot] = *note;
                }
            }
        }
        if let Some(note) = old.notes.get(old.slots()) {
            let slot = new.slots();
            new.notes[slot] = *note;
        }
        Ok(())
    }
}

/// Buckets that leave `keys` a third of the slots, where few buckets are full.
fn buckets_for<K: Key>(keys: usize) -> usize {
    3 * keys / K::LINE + 1
}

#[cfg(test)]
mod tests {
    use arrow_array::BinaryViewArray;

    use super::*;
    use crate::layout::Views;

    /// Long strings that all have one word, as if their hashes collided.
    fn colliding(ids: Range<usize>) -> Keys<u128> {
        let strings = ids.clone().map(|id| format!("a long string {id:06}"));
        Keys {
            words: vec![20; ids.len()].into(),
            long: Some(Views::of(&BinaryViewArray::from_iter_values(strings))),
        }
    }

    #[test]
    fn a_hash_collision_is_not_equality() {
        let mut set = KeySet::numbered(&Lease::default()).unwrap();
        let mut numbers = Vec::new();
        for ids in [0..10, 5..40] {
            let keys = colliding(ids.clone());
            with_isa!(isa => set.insert(isa, &keys, 0..ids.len(), |n| numbers.push(n))).unwrap();
        }
        assert_eq!(numbers, (0..10).chain(5..40).collect::<Vec<_>>());

        let mut absent = 0;
        with_isa!(isa => set.probe(isa, &colliding(36..44), 0..8, |_, bits| absent = bits));
        assert_eq!(absent, 0b1111_0000);
    }
}
