//! A table with no collisions, for a small set that is probed many times over.
//!
//! This is hash-and-displace. A word's hash picks a *group* of about three words. Each group has a
//! *pilot*: a number, found by trial, that sends all of its words to slots that no other word has.
//! A probe is then one comparison with no branch, and the table is so full that it fits a core's cache
//! where the buckets would not.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hasher};

use foldhash::SharedSeed;
use foldhash::fast::{FoldHasher, RandomState};

use crate::simd::Key;

/// How many seeds are tried. The hash is one multiplication, so a few seeds in a hundred bunch evenly
/// spaced words into groups too large to place.
const ATTEMPTS: u64 = 16;

pub(super) struct PerfectTable<K> {
    seed: SharedSeed,
    pilots: Vec<u16>,
    /// A spare slot repeats some word. No probe for that word comes there, so it matches nothing.
    words: Vec<K>,
    payloads: Vec<u32>,
}

/// `hash` scaled from all 32-bit values to those below `count`.
#[inline(always)]
fn scaled(hash: u32, count: usize) -> usize {
    ((u64::from(hash) * count as u64) >> 32) as usize
}

#[inline(always)]
fn slot(hash: u64, pilot: u16, slots: usize) -> usize {
    // An odd multiplier carries a change in the low bits up to the high ones, which pick the slot.
    scaled(
        ((hash ^ u64::from(pilot)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
        slots,
    )
}

impl<K: Key> PerfectTable<K> {
    /// From words, each with its payload. `None` if there are none, or if two have the same hash.
    pub(super) fn try_new(entries: &[(K, u32)]) -> Option<Self> {
        let random = RandomState::default();
        (0..ATTEMPTS).find_map(|attempt| Self::with_seed(entries, random.hash_one(attempt)))
    }

    /// Each `RandomState` of a process has the same multiplier, so a new seed has to replace that too.
    fn with_seed(entries: &[(K, u32)], seed: u64) -> Option<Self> {
        let slots = entries.len() * 9 / 8 + 8;
        let mut table = Self {
            pilots: vec![0; entries.len() / 3 + 1],
            words: vec![entries.first()?.0; slots],
            payloads: vec![0; slots],
            seed: SharedSeed::from_u64(seed),
        };
        let mut hashed = Vec::from_iter(
            entries
                .iter()
                .map(|(word, payload)| (table.hash(word), *word, *payload)),
        );
        hashed.sort_unstable_by_key(|entry| entry.0);
        let group_count = table.pilots.len();
        let group = |hash: u64| scaled((hash >> 32) as u32, group_count);
        let mut groups = Vec::from_iter(hashed.chunk_by(|a, b| group(a.0) == group(b.0)));
        // Large groups are the hardest to place, so they go while most slots are free.
        groups.sort_by_key(|members| Reverse(members.len()));
        let mut taken = vec![false; slots];
        for members in groups {
            let pilot = (0..=u16::MAX).find(|pilot| {
                let places = || members.iter().map(|member| slot(member.0, *pilot, slots));
                if places().any(|at| taken[at]) {
                    return false;
                }
                let placed = places()
                    .take_while(|at| !std::mem::replace(&mut taken[*at], true))
                    .count();
                if placed < members.len() {
                    places().take(placed).for_each(|at| taken[at] = false);
                }
                placed == members.len()
            })?;
            table.pilots[group(members[0].0)] = pilot;
            for (hash, word, payload) in members {
                let at = slot(*hash, pilot, slots);
                (table.words[at], table.payloads[at]) = (*word, *payload);
            }
        }
        Some(table)
    }

    #[inline(always)]
    fn hash(&self, word: &K) -> u64 {
        let mut hasher = FoldHasher::with_seed(0x9e37_79b9_7f4a_7c15, &self.seed);
        word.hash(&mut hasher);
        hasher.finish()
    }

    /// Bit `i` is set if `words[i]`, of at most 64, is in the table. Sets `slots[i]` to where it would be.
    #[inline(always)]
    pub(super) fn find(&self, words: &[K], slots: &mut [u32; 64]) -> u64 {
        let (pilots, table) = (&self.pilots[..], &self.words[..]);
        // Two short loops let the processor overlap far more of the loads than one long one would.
        for (at, word) in slots.iter_mut().zip(words) {
            let hash = self.hash(word);
            *at = slot(
                hash,
                pilots[scaled((hash >> 32) as u32, pilots.len())],
                table.len(),
            ) as u32;
        }
        let mut found = 0;
        for (at, word) in slots.iter().zip(words).rev() {
            found = found << 1 | u64::from(table[*at as usize] == *word);
        }
        found
    }

    #[inline(always)]
    pub(super) fn payload(&self, slot: u32) -> usize {
        self.payloads[slot as usize] as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_its_words_and_no_others() {
        for (len, shift) in [(1, 0), (2, 0), (50, 40), (2_000, 0), (2_000, 32)] {
            let entries = Vec::from_iter((0..len).map(|n| (u64::from(2 * n) << shift, n)));
            let (table, mut slots) = (PerfectTable::try_new(&entries).unwrap(), [0; 64]);
            for (word, payload) in entries {
                assert_eq!(table.find(&[word, word + (1 << shift)], &mut slots), 0b01);
                assert_eq!(table.payload(slots[0]), payload as usize);
            }
        }
    }

    #[test]
    fn evenly_spaced_words_get_a_table_whatever_the_seed() {
        let entries = Vec::from_iter((0..2_000).map(|n| (u64::from(2 * n) << 32, n)));
        let failed = (0..300).filter(|seed| PerfectTable::with_seed(&entries, *seed).is_none());
        // So all attempts fail together less than once in 10^16 times.
        assert!(failed.count() < 30);
        assert!((0..300).all(|_| PerfectTable::try_new(&entries).is_some()));
    }

    #[test]
    fn a_repeated_word_has_no_table() {
        assert!(PerfectTable::try_new(&[(7_u32, 0), (7, 1)]).is_none());
    }
}
