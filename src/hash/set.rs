//! An exact set of [`Keys`] that many threads can fill, and that can number or count them.

use std::hash::BuildHasher;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use foldhash::quality::RandomState;

use super::keys::Keys;
use super::shard::{Beside, Shard};
use super::tallies::Tallies;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::simd::{Key, with_isa};

/// With more, a batch would bring each shard too few keys to prefetch among.
const MOST_SHARDS: usize = 64;

pub(crate) struct KeySet<K> {
    /// Their number is a power of two, and the low bits of a key's hash pick one.
    shards: Vec<RwLock<Shard<K>>>,
    hasher: RandomState,
}

impl<K: Key> KeySet<K> {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self::with(Beside::Nothing, reservation)
    }

    /// A set that gives each key a number of its own: see [`KeySet::number`].
    pub(crate) fn numbered(reservation: &Reservation) -> Self {
        Self::with(Beside::Number, reservation)
    }

    /// A set that counts how often each key was added.
    pub(crate) fn tallied(reservation: &Reservation) -> Self {
        Self::with(Beside::Tally, reservation)
    }

    fn with(beside: Beside, reservation: &Reservation) -> Self {
        // Enough that two threads seldom want the same one.
        let shards = (8 * (reservation.threads() - 1)).next_power_of_two();
        let hasher = RandomState::default();
        let shard = |_| RwLock::new(Shard::new(hasher.clone(), beside, reservation));
        Self {
            shards: (0..shards.min(MOST_SHARDS)).map(shard).collect(),
            hasher,
        }
    }

    /// The number of the key that came `within` its `shard`. On one thread there is one shard, and
    /// keys are numbered from 0 in the order of their arrival. Otherwise a few numbers go unused.
    #[inline(always)]
    pub(crate) fn number(&self, shard: usize, within: u32) -> usize {
        within as usize * self.shards.len() + shard
    }

    /// A bound above every key's number.
    pub(crate) fn number_bound(&self) -> usize {
        let longest = self.read().iter().map(|shard| shard.len()).max();
        longest.unwrap_or(0) * self.shards.len()
    }

    pub(crate) fn len(&self) -> usize {
        self.read().iter().map(|shard| shard.len()).sum()
    }

    /// The shards, to [`probe`](super::probe) or to list.
    pub(crate) fn read(&self) -> Vec<RwLockReadGuard<'_, Shard<K>>> {
        let guards = self.shards.iter().map(RwLock::read);
        guards
            .map(|guard| guard.unwrap_or_else(PoisonError::into_inner))
            .collect()
    }

    /// Adds `keys`. If the set is numbered or tallied, passes each row to `numbers` once it is in, with any number.
    pub(crate) fn insert(
        &self,
        keys: &Keys<K>,
        mut numbers: impl FnMut(usize, usize),
    ) -> Result<()> {
        let mut waiting = self.rows_by_shard(keys);
        while !waiting.is_empty() {
            // Any shard that is free will do. Only if none is does the thread wait for one.
            let mut locks = waiting.iter().map(|(shard, _)| &self.shards[*shard]);
            let free = (0..)
                .zip(&mut locks)
                .find_map(|(at, lock)| Some((at, lock.try_write().ok()?)));
            let (at, mut table) = free.unwrap_or_else(|| {
                let guard = self.shards[waiting[0].0].write();
                (0, guard.unwrap_or_else(PoisonError::into_inner))
            });
            let (shard, rows) = waiting.swap_remove(at);
            let rows = rows.iter().map(|row| *row as usize);
            with_isa!(isa => table.insert(isa, keys, rows, |row, within| {
                numbers(row, self.number(shard, within));
            }))?;
        }
        Ok(())
    }

    /// Takes back the count that the key in `row` has added to this tallied set.
    pub(crate) fn untally(&self, keys: &Keys<K>, row: usize) {
        let shard = self.shards[self.shard_of(keys.words[row])].write();
        with_isa!(isa => shard.unwrap_or_else(PoisonError::into_inner).untally(isa, keys, row));
    }

    /// Appends the tallies of every shard to `all`, and returns where each one's start.
    pub(crate) fn append_tallies(&self, all: &mut Tallies) -> Vec<usize> {
        let append = |shard: RwLockReadGuard<Shard<K>>| {
            let start = all.slots();
            all.append(&shard.table.tallies);
            start
        };
        self.read().into_iter().map(append).collect()
    }

    #[inline(always)]
    fn shard_of(&self, word: K) -> usize {
        self.hasher.hash_one(word) as usize & (self.shards.len() - 1)
    }

    /// Each shard that gets any of `keys`, with their rows.
    fn rows_by_shard(&self, keys: &Keys<K>) -> Vec<(usize, Vec<u32>)> {
        let (count, shards) = (keys.words.len(), self.shards.len());
        assert!(u32::try_from(count).is_ok(), "keys come in chunks");
        if shards == 1 && count > 0 {
            return vec![(0, (0..count as u32).collect())];
        }
        let room = count / shards * 5 / 4;
        let mut rows = Vec::from_iter((0..shards).map(|shard| (shard, Vec::with_capacity(room))));
        for (row, word) in keys.words.iter().enumerate() {
            rows[self.shard_of(*word)].1.push(row as u32);
        }
        rows.retain(|(_, rows)| !rows.is_empty());
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::probe;

    #[test]
    fn a_hash_collision_is_not_equality() {
        let set = KeySet::numbered(&Reservation::default());
        let mut numbers = Vec::new();
        for ids in [0..10, 5..40] {
            (set.insert(&Keys::colliding(ids), |_, n| numbers.push(n))).unwrap();
        }
        assert_eq!(numbers, (0..10).chain(5..40).collect::<Vec<_>>());

        let (mut absent, mut found) = (0, Vec::new());
        with_isa!(isa => probe(isa, &set.read(), &Keys::colliding(36..44), 0..8, |block| {
            absent = block.absent();
            block.numbers(|_, number| found.push(number));
        }));
        assert_eq!((absent, found), (0b1111_0000, vec![36, 37, 38, 39]));
    }

    #[test]
    fn nor_is_it_in_a_perfect_table() {
        let (set, mut found) = (KeySet::numbered(&Reservation::default()), Vec::new());
        for ids in [700..701, 900..901] {
            set.insert(&Keys::colliding(ids), |_, _| ()).unwrap();
            with_isa!(isa => probe(isa, &set.read(), &Keys::colliding(0..999), 0..999, |block| {
                block.numbers(|row, number| found.push((row, number)));
            }));
            assert_eq!(set.read()[0].perfect(0).is_some(), set.len() == 1);
        }
        assert_eq!(found, [(700, 0), (700, 0), (900, 1)]);
    }
}
