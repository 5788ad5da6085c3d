//! One `y` for many elements of `x`, with how often it holds each.
//!
//! The distinct elements of `y` are numbered, and each has a count. Finding an element's number is the
//! slow part, and can be done in any order. Taking from the counts is quick, and goes in `x`'s order.

use std::fmt::{self, Debug, Formatter};
use std::ops::Range;
use std::sync::Mutex;

use arrow_array::Array;
use arrow_schema::DataType;

use super::mask::Mask;
use crate::equality::{Elements, KeyType, with_key_type};
use crate::error::Result;
use crate::hash::{KeySet, Keys, probe};
use crate::layout::Lists;
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::lock;
use crate::simd::{prefetch, set_bits, with_isa};

/// NULL has the first count, and the keys follow by their numbers.
const NULL: usize = 0;
const FIRST_KEY: usize = 1;

/// Matches between the prefetch of a count and its use.
const LOOKAHEAD: usize = 16;

pub(super) struct Multiset {
    keys: Box<dyn Numbering>,
    counts: Mutex<(Vec<u64>, Reservation)>,
    /// Copies of the counts that no thread is using. Lists take from a copy, and put back what they took.
    spare: Mutex<Vec<Vec<u64>>>,
}

/// The elements of `x` that `y` holds, before any count is looked at.
#[derive(Debug)]
pub(super) struct Matches {
    absent: Mask,
    /// The position of each other element, in ascending order, and the place of its count.
    found: Vec<(usize, usize)>,
}

impl Multiset {
    /// An empty one in which to look for elements of `x_type`.
    pub(super) fn new(x_type: &DataType, reservation: Reservation) -> Self {
        Self {
            keys: with_key_type!(x_type, K => Box::new(NumberedKeys::<K> {
                x_type: x_type.clone(),
                set: KeySet::numbered(&reservation),
                reservation: reservation.new_empty(),
            })),
            counts: Mutex::new((vec![0; FIRST_KEY], reservation)),
            spare: Mutex::default(),
        }
    }

    /// Adds the elements of `y`, or after an error none. Any number of threads may do so at once.
    pub(super) fn extend(&self, y: &dyn Array) -> Result<()> {
        let places = self.keys.insert(y)?;
        let (counts, reservation) = &mut *lock(&self.counts);
        let needed = places.iter().max().map_or(0, |last| last + 1);
        if needed > counts.len() {
            // Both allocations are live while the counts move. NULL's alone needs no reservation.
            if needed > counts.capacity() {
                reservation.resize(8 * (counts.capacity() + 2 * needed))?;
                counts.reserve_exact(2 * needed - counts.len());
                reservation.resize(8 * counts.capacity())?;
            }
            counts.resize(needed, 0);
        }
        places.into_iter().for_each(|place| counts[place] += 1);
        Ok(())
    }

    pub(super) fn find(&self, x: &dyn Array) -> Result<Matches> {
        self.keys.find(x)
    }

    /// Which of the elements stay. The others use up their counts for good.
    pub(super) fn cancel(&self, matches: Matches) -> Mask {
        let Matches { mut absent, found } = matches;
        take(&mut lock(&self.counts).0, &found, &mut absent);
        absent
    }

    /// Which elements of `x`, which is dense, stay if each row has all of the counts to itself.
    pub(super) fn absent_by_row(&self, x: &Lists) -> Result<Mask> {
        let Matches { mut absent, found } = self.find(&x.elements)?;
        let spare = lock(&self.spare).pop();
        let mut counts = spare.unwrap_or_else(|| lock(&self.counts).0.clone());
        let (mut rest, mut before) = (&found[..], Vec::new());
        for Range { end, .. } in &x.spans {
            let row;
            (row, rest) = rest.split_at(rest.iter().take_while(|(at, _)| at < end).count());
            before.clear();
            before.extend(row.iter().map(|(_, place)| counts.get(*place).copied()));
            take(&mut counts, row, &mut absent);
            for ((_, place), count) in row.iter().zip(&before) {
                if let Some(count) = count {
                    counts[*place] = *count;
                }
            }
        }
        lock(&self.spare).push(counts);
        Ok(absent)
    }
}

/// Takes one from the count of each element that was `found`, or else marks it `absent`.
#[inline]
fn take(counts: &mut [u64], found: &[(usize, usize)], absent: &mut Mask) {
    for (i, (at, place)) in found.iter().enumerate() {
        if let Some((_, later)) = found.get(i + LOOKAHEAD) {
            prefetch(counts.as_ptr(), *later);
        }
        match counts.get_mut(*place) {
            Some(count @ 1..) => *count -= 1,
            _ => absent.insert(*at),
        }
    }
}

impl Debug for Multiset {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} counts", lock(&self.counts).0.len())
    }
}

/// Hides the key type of [`NumberedKeys`].
trait Numbering: Send + Sync {
    /// The place of the count of each element of `y` that can equal anything.
    fn insert(&self, y: &dyn Array) -> Result<Vec<usize>>;

    fn find(&self, x: &dyn Array) -> Result<Matches>;
}

struct NumberedKeys<K> {
    x_type: DataType,
    set: KeySet<K>,
    reservation: Reservation,
}

impl<K: KeyType> Numbering for NumberedKeys<K> {
    fn insert(&self, y: &dyn Array) -> Result<Vec<usize>> {
        let mut places = Vec::with_capacity(y.len());
        places.resize(y.logical_null_count(), NULL);
        for start in (0..y.len()).step_by(CHECK_EVERY) {
            self.reservation.check()?;
            let y = y.slice(start, CHECK_EVERY.min(y.len() - start));
            let keys = Mask::usable_keys(Elements::<Keys<K>>::keys(&y, &self.x_type)?)?;
            (self.set).insert(&keys, |_, number| places.push(FIRST_KEY + number))?;
        }
        Ok(places)
    }

    fn find(&self, x: &dyn Array) -> Result<Matches> {
        let (mut absent, mut found) = (Mask::empty(x.len()), Vec::new());
        let (shards, nulls) = (self.set.read(), x.logical_nulls());
        let nulls = nulls.map(|nulls| Mask::of(&!nulls.inner()));
        Elements::<Keys<K>>::in_chunks(x, &self.x_type, |start, xs| {
            let all = 0..xs.values.words.len();
            with_isa!(isa => probe(isa, &shards, &xs.values, all, #[inline(always)] |block| {
                let rows = start + block.start..start + block.start + block.len;
                let nulls = nulls.as_ref().map_or(0, |nulls| nulls.get(rows.clone()));
                absent.set(rows.start, block.absent() & !nulls);
                found.extend(set_bits(block.found | nulls).map(|i| match nulls >> i & 1 {
                    0 => (rows.start + i, FIRST_KEY + block.number(i)),
                    _ => (rows.start + i, NULL),
                }));
            }));
        })?;
        Ok(Matches { absent, found })
    }
}
