//! One `y` for many elements of `x`, with how often it holds each.
//!
//! The distinct elements of `y` lie in a hash set, which has a tally for each slot. Finding an element's slot
//! is the slow part, and can be done in any order. Taking from the tallies is quick, and goes in `x`'s order.

use std::fmt::{self, Debug, Formatter};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use arrow_array::Array;
use arrow_schema::DataType;

use super::mask::Mask;
use crate::equality::{Elements, KeyType, with_key_type};
use crate::error::{Result, invalid};
use crate::hash::{KeySet, Keys, Tallies, probe};
use crate::layout::Lists;
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::lock;
use crate::simd::{set_bits, with_isa};

/// NULL has the first tally, and those of the set's shards follow.
const NULL: usize = 0;

/// Matches between the prefetch of a tally and its use.
const LOOKAHEAD: usize = 32;

pub(super) struct Multiset {
    keys: Box<dyn Tallying>,
    nulls: AtomicU64,
    /// Set once the first element of `x` has come. Keys move while more are added, so no more may be.
    complete: OnceLock<Complete>,
    /// Copies of the tallies that no thread is using. Lists take from a copy, and put back what they took.
    spare: Mutex<Vec<Tallies>>,
}

struct Complete {
    tallies: Mutex<Tallies>,
    /// Where each shard's start among them.
    starts: Vec<usize>,
}

/// The elements of `x` that `y` holds, before any tally is looked at.
#[derive(Debug)]
pub(super) struct Matches {
    absent: Mask,
    /// The position of each other element, in ascending order, and the place of its tally.
    found: Vec<(usize, usize)>,
}

impl Multiset {
    /// An empty one in which to look for elements of `x_type`.
    pub(super) fn new(x_type: &DataType, reservation: Reservation) -> Self {
        Self {
            keys: with_key_type!(x_type, K => Box::new(TalliedKeys::<K> {
                x_type: x_type.clone(),
                set: KeySet::tallied(&reservation),
                reservation,
            })),
            nulls: AtomicU64::new(0),
            complete: OnceLock::new(),
            spare: Mutex::default(),
        }
    }

    /// Adds the elements of `y`, or after an error none. Any number of threads may do so at once.
    pub(super) fn extend(&self, y: &dyn Array) -> Result<()> {
        if self.complete.get().is_some() {
            let fault = "if repeats count, all of `y` must come before `x`";
            return Err(invalid("list_diff", fault));
        }
        self.keys.add(y)?;
        (self.nulls).fetch_add(y.logical_null_count() as u64, Ordering::Relaxed);
        Ok(())
    }

    fn complete(&self) -> &Complete {
        self.complete.get_or_init(|| {
            let mut tallies = Tallies::zeroed(1);
            tallies.add(NULL, self.nulls.load(Ordering::Relaxed));
            Complete {
                starts: self.keys.append_tallies(&mut tallies),
                tallies: Mutex::new(tallies),
            }
        })
    }

    pub(super) fn find(&self, x: &dyn Array) -> Result<Matches> {
        self.keys.find(x, &self.complete().starts)
    }

    /// Which of the elements stay. The others use up their tallies for good.
    pub(super) fn cancel(&self, matches: Matches) -> Mask {
        let Matches { mut absent, found } = matches;
        take(&mut lock(&self.complete().tallies), &found, &mut absent);
        absent
    }

    /// Which elements of `x`, which is dense, stay if each row has all of the tallies to itself.
    pub(super) fn absent_by_row(&self, x: &Lists) -> Result<Mask> {
        let Matches { mut absent, found } = self.find(&x.elements)?;
        let spare = lock(&self.spare).pop();
        let mut tallies = spare.unwrap_or_else(|| lock(&self.complete().tallies).clone());
        let mut rest = &found[..];
        for Range { end, .. } in &x.spans {
            let row;
            (row, rest) = rest.split_at(rest.iter().take_while(|(at, _)| at < end).count());
            take(&mut tallies, row, &mut absent);
            for (at, place) in row {
                tallies.add(*place, u64::from(!absent.contains(*at)));
            }
        }
        lock(&self.spare).push(tallies);
        Ok(absent)
    }
}

/// Takes one from the tally of each element that was `found`, or else marks it `absent`.
#[inline]
fn take(tallies: &mut Tallies, found: &[(usize, usize)], absent: &mut Mask) {
    for (i, (at, place)) in found.iter().enumerate() {
        if let Some((_, later)) = found.get(i + LOOKAHEAD) {
            tallies.prefetch(*later);
        }
        absent.insert_if(*at, !tallies.take(*place));
    }
}

impl Debug for Multiset {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_struct("Multiset").finish_non_exhaustive()
    }
}

/// Hides the key type of [`TalliedKeys`].
trait Tallying: Send + Sync {
    /// Counts each element of `y` that is not NULL and can equal anything, or after an error none.
    fn add(&self, y: &dyn Array) -> Result<()>;

    /// As [`KeySet::append_tallies`].
    fn append_tallies(&self, all: &mut Tallies) -> Vec<usize>;

    fn find(&self, x: &dyn Array, starts: &[usize]) -> Result<Matches>;
}

struct TalliedKeys<K> {
    x_type: DataType,
    set: KeySet<K>,
    reservation: Reservation,
}

impl<K: KeyType> Tallying for TalliedKeys<K> {
    fn add(&self, y: &dyn Array) -> Result<()> {
        let mut counted = Vec::new();
        let outcome = (0..y.len()).step_by(CHECK_EVERY).try_for_each(|start| {
            self.reservation.check()?;
            let y = y.slice(start, CHECK_EVERY.min(y.len() - start));
            let keys = Mask::usable_keys(Elements::<Keys<K>>::keys(&y, &self.x_type)?)?;
            let mut rows = Mask::empty(keys.words.len());
            let outcome = self.set.insert(&keys, |row, _| rows.insert(row));
            counted.push((keys, rows));
            outcome
        });
        for (keys, rows) in counted.iter().filter(|_| outcome.is_err()) {
            let rows = (0..rows.len()).filter(|row| rows.contains(*row));
            rows.for_each(|row| self.set.untally(keys, row));
        }
        outcome
    }

    fn append_tallies(&self, all: &mut Tallies) -> Vec<usize> {
        self.set.append_tallies(all)
    }

    fn find(&self, x: &dyn Array, starts: &[usize]) -> Result<Matches> {
        let (mut absent, mut found) = (Mask::empty(x.len()), Vec::with_capacity(x.len()));
        let (shards, nulls) = (self.set.read(), x.logical_nulls());
        let nulls = nulls.map(|nulls| Mask::of(&!nulls.inner()));
        Elements::<Keys<K>>::in_chunks(x, &self.x_type, |start, xs| {
            let all = 0..xs.values.words.len();
            with_isa!(isa => probe(isa, &shards, &xs.values, all, #[inline(always)] |block| {
                let rows = start + block.start..start + block.start + block.len;
                let nulls = nulls.as_ref().map_or(0, |nulls| nulls.get(rows.clone()));
                absent.set(rows.start, block.absent() & !nulls);
                for i in set_bits(block.found | nulls) {
                    let place = block.places[i % 64];
                    found.push(match nulls >> i & 1 {
                        0 => (rows.start + i, starts[place.shard] + place.slot),
                        _ => (rows.start + i, NULL),
                    });
                }
            }));
        })?;
        Ok(Matches { absent, found })
    }
}
