//! An open-addressing table of nonzero words, whose buckets are cache lines.
//!
//! Slots fill from the front of a bucket, a zero word is an empty slot, and a full bucket spills
//! into the next. The hash is seeded at random, so no pattern of keys makes it slow.

use std::hash::BuildHasher;

use arrow_schema::ArrowError;
use foldhash::quality::RandomState;

use super::tallies::Tallies;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::simd::{Isa, Key, prefetch};

/// Buckets that outgrow a core's own cache, once there are a few shards of them.
const LARGE: usize = 1 << 12;

/// The slot that holds a word, or else the empty one where it would go.
pub(super) type Found = std::result::Result<usize, usize>;

pub(super) struct Buckets<K> {
    storage: Vec<K>,
    /// Where the first cache line starts in `storage`.
    first: usize,
    count: usize,
    /// The owner's number for each slot, and for one more after them. Empty until it needs any.
    pub(super) payloads: Vec<usize>,
    /// Likewise.
    pub(super) tallies: Tallies,
    pub(super) hasher: RandomState,
    reservation: Reservation,
}

/// The first slot of the bucket where a word with this `hash` belongs, in a table of `slots`.
///
/// The upper half of the hash decides. The lower half picks the shard.
#[inline(always)]
pub(super) fn home<K: Key>(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * (slots / K::LINE) as u64) >> 32) as usize * K::LINE
}

impl<K: Key> Buckets<K> {
    /// One empty bucket, which is too small to be worth reserving.
    pub(super) fn new(hasher: RandomState, reservation: &Reservation) -> Self {
        Self::allocate(1, [0; 2], hasher, reservation.new_empty())
    }

    fn allocate(
        count: usize,
        [payloads, tallies]: [usize; 2],
        hasher: RandomState,
        reservation: Reservation,
    ) -> Self {
        // One more line pays for alignment.
        let storage = vec![K::default(); (count + 1) * K::LINE];
        Self {
            first: storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<K>(),
            storage,
            count,
            payloads: vec![0; payloads],
            tallies: Tallies::zeroed(tallies),
            hasher,
            reservation,
        }
    }

    #[inline(always)]
    pub(super) fn slots(&self) -> usize {
        self.count * K::LINE
    }

    /// The word in each slot.
    #[inline(always)]
    pub(super) fn words(&self) -> &[K] {
        &self.storage[self.first..][..self.slots()]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, slot: usize, word: K) {
        self.storage[self.first + slot] = word;
    }

    /// Empties the table for about `expected` words, keeping its memory.
    pub(super) fn reset(&mut self, expected: usize) {
        self.count = Self::count_for(expected).min(self.storage.len() / K::LINE - 1);
        let used = self.first..self.first + self.slots();
        self.storage[used].fill(K::default());
    }

    #[inline(always)]
    pub(super) fn home(&self, word: K) -> usize {
        home::<K>(self.hasher.hash_one(word), self.slots())
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, home: usize) {
        prefetch(self.storage.as_ptr(), self.first + home);
        if !self.payloads.is_empty() {
            prefetch(self.payloads.as_ptr(), home);
        }
        if self.tallies.slots() > 0 {
            self.tallies.prefetch(home);
        }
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

    /// Makes room for `words` in all, and for the payloads and tallies that they need.
    #[inline(always)]
    pub(super) fn reserve(
        &mut self,
        isa: impl Isa,
        words: usize,
        [need_payloads, need_tallies]: [bool; 2],
    ) -> Result<()> {
        // In a large table a probe waits for memory, so fewer bytes matter more than fewer spills.
        // Buckets of only four words would spill too often.
        let is_large = self.count >= LARGE && K::LINE >= 8;
        let is_crowded = match is_large {
            true => 3 * words >= 2 * self.slots(),
            false => 2 * words >= self.slots(),
        };
        let count = match is_crowded {
            true => Self::count_for(words).max(2 * self.count),
            false if need_payloads && self.payloads.is_empty() => self.count,
            false if need_tallies && self.tallies.slots() == 0 => self.count,
            false => return Ok(()),
        };
        if u32::try_from(count).is_err() {
            return Err(ArrowError::MemoryError(
                "a hash set is past the limit of 256 GiB".into(),
            ));
        }
        let slots = (count + 1) * K::LINE;
        let payloads = slots * usize::from(need_payloads || !self.payloads.is_empty());
        let tallies = slots * usize::from(need_tallies);
        // Tallies are there to be taken from, which their owner does on a copy.
        let bytes = slots * size_of::<K>()
            + payloads * size_of::<usize>()
            + 2 * tallies * Tallies::BYTES_A_SLOT;
        // With the same hash, words keep their order and the move streams through memory.
        let (hasher, reservation) = (self.hasher.clone(), self.reservation.sibling(bytes)?);
        let mut new = Self::allocate(count, [payloads, tallies], hasher, reservation);
        self.move_into(isa, &mut new)?;
        *self = new;
        Ok(())
    }

    #[inline(always)]
    fn move_into(&self, isa: impl Isa, new: &mut Self) -> Result<()> {
        let mut fill = vec![0_u8; new.count];
        for start in (0..self.slots()).step_by(K::LINE) {
            self.reservation.check_at(start)?;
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
                self.copy_beside(start + i, new, slot);
            }
        }
        self.copy_beside(self.slots(), new, new.slots());
        Ok(())
    }

    /// Copies the payload and the tally of `slot`, where there are any.
    #[inline(always)]
    fn copy_beside(&self, slot: usize, new: &mut Self, new_slot: usize) {
        if let Some(payload) = self.payloads.get(slot) {
            new.payloads[new_slot] = *payload;
        }
        if slot < self.tallies.slots() {
            new.tallies.add(new_slot, self.tallies.get(slot));
        }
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
