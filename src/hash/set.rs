//! An exact set of [`Keys`], which can number them.

use std::ops::Range;

use super::Keys;
use super::buckets::{Buckets, Found, zeros};
use crate::error::Result;
use crate::monitor::Lease;
use crate::simd::{Isa, Key, prefetch, set_bits};

/// The bytes before a long string in the heap, which hold its number.
const NUMBER: usize = size_of::<u32>();

pub(crate) struct KeySet<K> {
    /// A slot's note is a long string's offset in the heap, or else the key's number.
    table: Buckets<K>,
    /// Long strings, each after its number.
    heap: Vec<u8>,
    len: usize,
    /// Whether the zero word, which has a slot of its own after the buckets, is in the set.
    has_zero: bool,
    numbered: bool,
    heap_lease: Lease,
}

impl<K: Key> KeySet<K> {
    pub(crate) fn new(lease: &Lease) -> Result<Self> {
        Ok(Self {
            table: Buckets::new(lease)?,
            heap: Vec::new(),
            len: 0,
            has_zero: false,
            numbered: false,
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
        self.table.reset(expected);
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
        self.reserve(isa, keys, range.clone())?;
        let mut next = self.first_homes(&keys.words[range.clone()]);
        for (block, start) in keys.words[range.clone()]
            .chunks(64)
            .zip(range.clone().step_by(64))
        {
            let homes = next;
            next = self
                .table
                .homes(&keys.words[start + block.len()..range.end]);
            for (i, word) in block.iter().enumerate().take(64) {
                self.table.prefetch(next[i]);
                if self.numbered {
                    prefetch(self.table.notes.as_ptr(), next[i]);
                }
                let long = keys.long_bytes(start + i);
                let slot = match self.find(isa, *word, homes[i], long) {
                    Ok(slot) => slot,
                    Err(slot) => self.fill(slot, *word, long),
                };
                if self.numbered {
                    numbers(self.number(slot, long.is_some()));
                }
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
        let (table, words) = (&self.table, &keys.words[range.clone()]);
        let mut next = self.first_homes(words);
        for (block, start) in words.chunks(64).zip(range.clone().step_by(64)) {
            let homes = next;
            next = table.homes(&keys.words[start + block.len()..range.end]);
            // The answers are unpredictable, so a glance has no branch on them. It leaves open the
            // few words that may have spilled, and zero, which an empty slot looks like.
            let (mut found, crowded) = table.glance(isa, block, &homes, &next);
            let open = crowded & !found | zeros(isa, block);
            found &= !open;
            for i in set_bits(open) {
                found |= u64::from(self.find(isa, block[i], homes[i], None).is_ok()) << i;
            }
            found ^= self.false_ties(isa, keys, start, &homes, found & keys.long_bits(start));
            absent(start, !found & (u64::MAX >> (64 - block.len())));
        }
    }

    /// Later blocks are prefetched during the one before them.
    #[inline(always)]
    fn first_homes(&self, words: &[K]) -> [usize; 64] {
        let homes = self.table.homes(words);
        homes
            .iter()
            .take(words.len())
            .for_each(|home| self.table.prefetch(*home));
        homes
    }

    /// Of the long strings `keys[start + i]` whose bit `i` is set, those that are not in the set.
    #[inline(always)]
    fn false_ties(
        &self,
        isa: impl Isa,
        keys: &Keys<K>,
        start: usize,
        homes: &[usize; 64],
        ties: u64,
    ) -> u64 {
        // Three passes, so that the cache misses on notes overlap, and then those on the heap.
        for i in set_bits(ties) {
            prefetch(self.table.notes.as_ptr(), homes[i]);
        }
        for i in set_bits(ties) {
            if let Ok(slot) = self.find(isa, keys.words[start + i], homes[i], None) {
                prefetch(self.heap.as_ptr(), self.table.notes[slot]);
            }
        }
        let mut wrong = 0;
        for i in set_bits(ties) {
            let (word, long) = (keys.words[start + i], keys.long_bytes(start + i));
            wrong |= u64::from(self.find(isa, word, homes[i], long).is_err()) << i;
        }
        wrong
    }

    /// Without `long`, any key with this word will do.
    #[inline(always)]
    fn find(&self, isa: impl Isa, word: K, home: usize, long: Option<&[u8]>) -> Found {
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
            self.table.set(slot, word);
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
        let words = table.words().iter().copied();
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
    #[inline(always)]
    fn reserve(&mut self, isa: impl Isa, keys: &Keys<K>, range: Range<usize>) -> Result<()> {
        if let Some(long) = &keys.long {
            let (count, bytes) = long.measure(range.clone());
            self.heap_lease
                .reserve(&mut self.heap, count * NUMBER + bytes)?;
        }
        let noted = self.numbered || keys.long.is_some();
        self.table.reserve(isa, self.len + range.len(), noted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::with_isa;

    #[test]
    fn a_hash_collision_is_not_equality() {
        let mut set = KeySet::numbered(&Lease::default()).unwrap();
        let mut numbers = Vec::new();
        for ids in [0..10, 5..40] {
            let keys = Keys::colliding(ids.clone());
            with_isa!(isa => set.insert(isa, &keys, 0..ids.len(), |n| numbers.push(n))).unwrap();
        }
        assert_eq!(numbers, (0..10).chain(5..40).collect::<Vec<_>>());

        let mut absent = 0;
        with_isa!(isa => set.probe(isa, &Keys::colliding(36..44), 0..8, |_, bits| absent = bits));
        assert_eq!(absent, 0b1111_0000);
    }
}
