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

/// What a table keeps beside each key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Beside {
    Nothing,
    /// Keys are numbered from 0 in the order of their arrival.
    Number,
    /// How often it was added.
    Tally,
}

pub(crate) struct Shard<K> {
    /// A slot's payload is a long string's offset in the heap, or else the key's number.
    pub(super) table: Buckets<K>,
    /// Long strings, each after its number.
    pub(super) heap: Vec<u8>,
    len: usize,
    /// Whether the zero word, which has a slot of its own after the buckets, is in the set.
    has_zero: bool,
    pub(super) beside: Beside,
    heap_reservation: Reservation,
    /// The keys that were looked up since the last change, until they have paid for `perfect`.
    probes: AtomicUsize,
    perfect: OnceLock<Option<PerfectTable<K>>>,
}

impl<K: Key> Shard<K> {
    /// A table that stands alone, outside any memory limit.
    pub(crate) fn unshared(numbered: bool) -> Self {
        let beside = if numbered {
            Beside::Number
        } else {
            Beside::Nothing
        };
        Self::new(RandomState::default(), beside, &Reservation::default())
    }

    pub(super) fn new(hasher: RandomState, beside: Beside, reservation: &Reservation) -> Self {
        Self {
            table: Buckets::new(hasher, reservation),
            heap: Vec::new(),
            len: 0,
            has_zero: false,
            beside,
            heap_reservation: reservation.new_empty(),
            probes: AtomicUsize::new(0),
            perfect: OnceLock::new(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.beside == Beside::Number
    }

    /// Empties the table for about `expected` keys, keeping its memory.
    pub(crate) fn reset(&mut self, expected: usize) {
        self.table.reset(expected);
        self.heap.clear();
        (self.probes, self.perfect) = Default::default();
        (self.len, self.has_zero) = (0, false);
    }

    /// Adds the keys of `rows`. If the table is numbered or tallied, passes each row and any number to `numbers`.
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
        let need_payloads = self.is_numbered() || keys.long.is_some();
        let needs = [need_payloads, self.beside == Beside::Tally];
        (self.table).reserve(isa, self.len + rows.len(), needs)?;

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
            match self.beside {
                Beside::Nothing => {}
                Beside::Number => numbers(row, self.number(slot, long.is_some())),
                Beside::Tally => {
                    self.table.tallies.add(slot, 1);
                    numbers(row, 0);
                }
            }
        }
        Ok(())
    }

    /// Takes one from the tally of the key in `row`.
    pub(super) fn untally(&mut self, isa: impl Isa, keys: &Keys<K>, row: usize) {
        let (word, long) = (keys.words[row], keys.long_bytes(row));
        if let Ok(slot) = self.find(isa, word, self.table.home(word), long) {
            self.table.tallies.take(slot);
        }
    }

    /// The same keys and payloads in a quicker table, if that is worth having after so many more `probes`.
    /// Tallies go by slot, so a key that has one gets its slot here as its payload there.
    pub(super) fn perfect(&self, probes: usize) -> Option<&PerfectTable<K>> {
        if self.perfect.get().is_none() {
            let probes = probes + self.probes.fetch_add(probes, Ordering::Relaxed);
            if self.len > MOST_PERFECT || probes < PROBES_PER_KEY * (self.len + 16) {
                return None;
            }
        }
        let build = || {
            let payload = |slot| match self.beside {
                Beside::Tally => u32::try_from(slot).ok(),
                _ => u32::try_from(*self.table.payloads.get(slot).unwrap_or(&0)).ok(),
            };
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
        } else if self.is_numbered() {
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
