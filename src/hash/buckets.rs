//! An open-addressing table of nonzero words, whose buckets are cache lines.
//!
//! A probe is one prefetched line and one vector compare, which a general hash table cannot offer.
//! Slots fill from the front of a bucket, a zero word is an empty slot, and a full bucket spills
//! into the next. The hash is seeded at random, so no pattern of keys makes it slow.

use arrow_schema::ArrowError;

use super::mixer::Mixer;
use crate::error::Result;
use crate::monitor::Lease;
use crate::simd::{Isa, Key, prefetch};

/// The slot that holds a word, or else the empty one where it would go.
pub(super) type Found = std::result::Result<usize, usize>;

pub(super) struct Buckets<K> {
    storage: Vec<K>,
    /// Where the first cache line starts in `storage`.
    first: usize,
    count: usize,
    /// The owner's number for each slot, and for one more after them. Empty until it needs any.
    pub(super) notes: Vec<usize>,
    mixer: Mixer,
    lease: Lease,
}

impl<K: Key> Buckets<K> {
    pub(super) fn new(lease: &Lease) -> Result<Self> {
        Ok(Self {
            storage: Vec::new(),
            first: 0,
            count: 0,
            notes: Vec::new(),
            mixer: Mixer::random(),
            lease: lease.another(0)?,
        })
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> usize {
        self.count * K::LINE
    }

    /// The word in each slot.
    pub(super) fn words(&self) -> &[K] {
        &self.storage[self.first..][..self.slots()]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, word: K) {
        self.storage[self.first + slot] = word;
    }

    /// Empties the table for about `expected` words, keeping its memory.
    pub(super) fn reset(&mut self, expected: usize) {
        let allocated = self.storage.len().saturating_sub(K::LINE) / K::LINE;
        self.count = Self::count_for(expected).min(allocated);
        let used = self.first..self.first + self.slots();
        self.storage[used].fill(K::default());
    }

    /// The first slot of the bucket where `word` belongs.
    #[inline(always)]
    fn home(&self, word: K) -> usize {
        self.mixer.pick(word, self.count as u32) * K::LINE
    }

    /// The homes of the first 64 `words`, followed by zeros.
    #[inline(always)]
    pub(super) fn homes(&self, words: &[K]) -> [usize; 64] {
        let mut homes = [0; 64];
        for (home, word) in homes.iter_mut().zip(words) {
            *home = self.home(*word);
        }
        homes
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, home: usize) {
        prefetch(self.storage.as_ptr().wrapping_add(self.first), home);
    }

    /// For up to 64 `words`, a bit for each whose home has a slot equal to it, and a bit for each
    /// whose home is full. Meanwhile prefetches the `next` homes.
    #[inline(always)]
    pub(super) fn glance(
        &self,
        isa: impl Isa,
        words: &[K],
        homes: &[usize; 64],
        next: &[usize; 64],
    ) -> (u64, u64) {
        let (slots, mut equal, mut last) = (self.words(), [0; 64], [K::default(); 64]);
        let Some(last_home) = slots.len().checked_sub(K::LINE) else {
            return (0, 0);
        };
        for (i, word) in words[..words.len().min(64)].iter().enumerate() {
            prefetch(slots.as_ptr(), next[i]);
            let bucket = &slots[homes[i].min(last_home)..][..K::LINE];
            (equal[i], last[i]) = (isa.equal(bucket, *word), bucket[K::LINE - 1]);
        }
        (!zeros::<u32>(isa, &equal), !zeros(isa, &last))
    }

    /// Looks from the bucket at `start` on for a slot with nonzero `word` that `accept` takes.
    #[inline(always)]
    pub(super) fn find(
        &self,
        isa: impl Isa,
        word: K,
        mut start: usize,
        accept: impl Fn(usize) -> bool,
    ) -> Found {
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

    /// Makes room for `words` in all, with notes if `noted`.
    #[inline(always)]
    pub(super) fn reserve(&mut self, isa: impl Isa, words: usize, noted: bool) -> Result<()> {
        let count = match 2 * words >= self.slots() {
            true => Self::count_for(words).max(2 * self.count),
            false if noted && self.notes.is_empty() => self.count,
            false => return Ok(()),
        };
        if u32::try_from(count).is_err() {
            return Err(ArrowError::MemoryError(
                "a hash set is past the limit of 256 GiB".into(),
            ));
        }
        let mut new = self.emptied(count, noted || !self.notes.is_empty())?;
        self.move_into(isa, &mut new)?;
        *self = new;
        Ok(())
    }

    fn emptied(&self, count: usize, noted: bool) -> Result<Self> {
        // One more line pays for alignment, and for the last note.
        let slots = (count + 1) * K::LINE;
        let notes = if noted { slots } else { 0 };
        let lease = self
            .lease
            .another(slots * size_of::<K>() + notes * size_of::<usize>())?;
        let storage = vec![K::default(); slots];
        Ok(Self {
            first: storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<K>(),
            storage,
            count,
            notes: vec![0; notes],
            // With the same hash, words keep their order and the move streams through memory.
            mixer: self.mixer,
            lease,
        })
    }

    #[inline(always)]
    fn move_into(&self, isa: impl Isa, new: &mut Self) -> Result<()> {
        let mut fill = vec![0_u8; new.count];
        for start in (0..self.slots()).step_by(K::LINE) {
            self.lease.check_at(start)?;
            let bucket = self.bucket(start);
            let used = K::LINE - isa.equal(bucket, K::default()).count_ones() as usize;
            for (i, word) in bucket[..used].iter().enumerate() {
                let mut home = new.home(*word);
                while usize::from(fill[home / K::LINE]) == K::LINE {
                    home = new.after(home);
                }
                let slot = home + usize::from(fill[home / K::LINE]);
                fill[home / K::LINE] += 1;
                new.set(slot, *word);
                if let Some(note) = self.notes.get(start + i) {
                    new.notes[slot] = *note;
                }
            }
        }
        if let Some(note) = self.notes.get(self.slots()) {
            let slot = new.slots();
            new.notes[slot] = *note;
        }
        Ok(())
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

    /// Buckets that leave `words` a third of the slots, where few buckets are full.
    fn count_for(words: usize) -> usize {
        3 * words / K::LINE + 1
    }
}

/// Bit `i` is set if `block[i]`, of at most 64, is the zero word.
#[inline(always)]
pub(super) fn zeros<K: Key>(isa: impl Isa, block: &[K]) -> u64 {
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
