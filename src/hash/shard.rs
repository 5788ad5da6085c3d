//! One hash table of keys, which one thread fills at a time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::quality::RandomState;

use super::buckets::{Buckets, Found};
use super::keys::{Keys, StringKey};
use super::perfect::PerfectTable;
use crate::error::Result;
use crate::layout::same_bytes;
use crate::monitor::Reservation;
use crate::simd::{Isa, Key};

/// The bytes before a long string in the heap, which hold its number.
const NUMBER: usize = size_of::<u32>();

/// Keys between the prefetch of a bucket and the insertion into it.
const LOOKAHEAD: usize = 32;

/// Up to so many keys, a [`PerfectTable`] is quick to build, and takes too little memory to reserve.
const MOST_PERFECT: usize = 1 << 17;

/// Probes that save about the time that adding one key to a [`PerfectTable`] takes.
const PROBES_PER_KEY: usize = 16;

pub(crate) struct Shard<K> {
    /// A slot's payload is a long string's offset in the heap, or else the key's number.
    pub(super) table: Buckets<K>,
    /// Long strings, each after its number.
    pub(super) heap: Vec<u8>,
    len: usize,
    /// Whether the zero word, which has a slot of its own after the buckets, is in the set.
    has_zero: bool,
    numbered: bool,
    heap_reservation: Reservation,
    /// The keys that were looked up since the last change, until they have paid for `perfect`.
    probes: AtomicUsize,
    perfect: OnceLock<Option<PerfectTable<K>>>,
}

impl<K: Key> Shard<K> {
    /// A table that stands alone, outside any memory limit.
    pub(crate) fn unshared(numbered: bool) -> Self {
        Self::new(RandomState::default(), numbered, &Reservation::default())
    }

    /// If it is `numbered`, keys are numbered from 0 in the order of their arrival.
    pub(super) fn new(hasher: RandomState, numbered: bool, reservation: &Reservation) -> Self {
        Self {
            table: Buckets::new(hasher, reservation),
            heap: Vec::new(),
            len: 0,
            has_zero: false,
            numbered,
            heap_reservation: reservation.new_empty(),
            probes: AtomicUsize::new(0),
            perfect: OnceLock::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.numbered
    }

    /// Empties the table for about `expected` keys, keeping its memory.
    pub(crate) fn reset(&mut self, expected: usize) {
        self.table.reset(expected);
        self.heap.clear();
        (self.probes, self.perfect) = Default::default();
        (self.len, self.has_zero) = (0, false);
    }

    /// Adds the keys of `rows`. If the table is numbered, passes each row and number to `numbers`.
    #[inline(always)]
    pub(crate) fn insert(
        &mut self,
        isa: impl Isa,
        keys: &Keys<K>,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
        mut numbers: impl FnMut(usize, u32),
    ) -> Result<()> {
        (self.probes, self.perfect) = Default::default();
        // Room for all, as if all were new.
        let need_payloads = self.numbered || keys.long.is_some();
        (self.table).reserve(isa, self.len + rows.len(), need_payloads)?;

        let (mut ahead, mut homes) = (rows.clone(), [0; LOOKAHEAD]);
        for (home, row) in homes.iter_mut().zip(&mut ahead) {
            *home = self.table.home(keys.words[row]);
            self.table.prefetch(*home);
        }
        for (i, row) in rows.enumerate() {
            let home = homes[i % LOOKAHEAD];
            if let Some(later) = ahead.next() {
                homes[i % LOOKAHEAD] = self.table.home(keys.words[later]);
                self.table.prefetch(homes[i % LOOKAHEAD]);
            }
            let (word, long) = (keys.words[row], keys.long_bytes(row));
            let slot = match self.find(isa, word, home, long) {
                Ok(slot) => slot,
                Err(slot) => self.fill(slot, word, long)?,
            };
            if self.numbered {
                numbers(row, self.number(slot, long.is_some()));
            }
        }
        Ok(())
    }

    /// The same keys and payloads in a quicker table, if that is worth having after so many more `probes`.
    pub(super) fn perfect(&self, probes: usize) -> Option<&PerfectTable<K>> {
        if self.perfect.get().is_none() {
            let probes = probes + self.probes.fetch_add(probes, Ordering::Relaxed);
            if self.len > MOST_PERFECT || probes < PROBES_PER_KEY * (self.len + 16) {
                return None;
            }
        }
        let build = || {
            let payload = |slot| u32::try_from(*self.table.payloads.get(slot).unwrap_or(&0)).ok();
            let entries = self
                .slots()
                .map(|(slot, word)| Some((word, payload(slot)?)));
            PerfectTable::try_new(&entries.collect::<Option<Vec<_>>>()?)
        };
        self.perfect.get_or_init(build).as_ref()
    }

    /// Without `long`, any key with this word will do.
    #[inline(always)]
    pub(super) fn find(&self, isa: impl Isa, word: K, home: usize, long: Option<&[u8]>) -> Found {
        if word == K::default() {
            let slot = self.table.slots();
            return if self.has_zero { Ok(slot) } else { Err(slot) };
        }
        let same =
            |slot| long.is_none_or(|long| same_bytes(self.long_string(slot, long.len()), long));
        self.table.find(isa, word, home, same)
    }

    #[inline(always)]
    fn fill(&mut self, slot: usize, word: K, long: Option<&[u8]>) -> Result<usize> {
        if let Some(long) = long {
            self.heap_reservation
                .reserve(&mut self.heap, NUMBER + long.len())?;
        }
        if word == K::default() {
            self.has_zero = true;
        } else {
            self.table.set(slot, word);
        }
        if let Some(long) = long {
            self.table.payloads[slot] = self.heap.len();
            (self.heap).extend_from_slice(&(self.len as u32).to_le_bytes());
            self.heap.extend_from_slice(long);
        } else if self.numbered {
            self.table.payloads[slot] = self.len;
        }
        self.len += 1;
        Ok(slot)
    }

    /// The slots in use, with their words.
    fn slots(&self) -> impl Iterator<Item = (usize, K)> {
        let words = self.table.words().iter().copied();
        let nonzero = words.enumerate().filter(|(_, word)| *word != K::default());
        nonzero.chain(self.has_zero.then(|| (self.table.slots(), K::default())))
    }

    /// Each word with its number, for a numbered table of anything but strings.
    pub(crate) fn words(&self) -> impl Iterator<Item = (K, u32)> {
        (self.slots()).map(|(slot, word)| (word, self.number(slot, false)))
    }

    /// The number of the key in `slot`, which is or is not a `long` string.
    #[inline(always)]
    pub(super) fn number(&self, slot: usize, long: bool) -> u32 {
        self.number_at(self.table.payloads[slot], long)
    }

    #[inline(always)]
    pub(super) fn number_at(&self, payload: usize, long: bool) -> u32 {
        if !long {
            return payload as u32;
        }
        u32::from_le_bytes(std::array::from_fn(|i| self.heap[payload + i]))
    }

    #[inline(always)]
    pub(super) fn long_string(&self, slot: usize, len: usize) -> &[u8] {
        self.long_string_at(self.table.payloads[slot], len)
    }

    #[inline(always)]
    pub(super) fn long_string_at(&self, payload: usize, len: usize) -> &[u8] {
        &self.heap[payload + NUMBER..][..len]
    }
}

impl Shard<u128> {
    /// Each string with its number, for a numbered table of strings.
    pub(crate) fn strings(&self) -> impl Iterator<Item = (StringKey<'_>, u32)> {
        self.slots().map(|(slot, word)| {
            let string = StringKey::of(word, |len| self.long_string(slot, len));
            let number = self.number(slot, matches!(string, StringKey::Long(_)));
            (string, number)
        })
    }
}
