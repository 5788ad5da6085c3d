//! A `y` that outgrows memory: a hybrid hash join (DeWitt and others, 1984) that keeps `x`'s order.
//!
//! `y` is hashed until memory runs short. That much stays, and the rest of its keys go to disk, split
//! into parts by their hash. Each key of `x` that the held part does not match goes to the same part, and
//! a *route* of one byte notes which. Then each part is subtracted on its own, and split again if it must
//! be. That gives a *verdict* for each of its keys, in their order. So following the routes through the
//! verdicts gives the answer in `x`'s order, and no position is ever stored or sorted.

mod allowance;
mod parts;
mod verdicts;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{Array, ArrayRef, new_null_array};
use arrow_schema::DataType;

use super::mask::Mask;
use super::multiset::Matches;
use super::repeats::Repeats;
use super::subtrahend::Subtrahend;
use crate::equality::{matchable_plain_keys, plain_keys, plain_type};
use crate::error::{Result, invalid};
use crate::monitor::Reservation;
use crate::parallel::{for_each, lock};
use crate::spill::Spool;
use allowance::Allowance;
use parts::{Parts, Run, Sizes};
pub(super) use verdicts::Verdicts;

/// The routes of keys that need no part: the held one has matched them, or none can.
const MATCHED: u8 = u8::MAX;
const UNMATCHED: u8 = u8::MAX - 1;

/// Each round makes the parts at least four times smaller. If so many do not do, nothing fits at all.
const MOST_ROUNDS: usize = 12;

/// `y`, as far as it fits in memory, and the rest.
pub(super) struct Hybrid {
    x_type: DataType,
    repeats: Repeats,
    held: Subtrahend,
    /// What `held` may take, if the rest can spill.
    allowance: Option<Arc<Allowance>>,
    overflow: Mutex<Option<Overflow>>,
    has_overflowed: AtomicBool,
    round: usize,
    pub(super) reservation: Reservation,
}

struct Overflow {
    /// Of `y`, until the first key of `x` comes.
    parts: Parts,
    y: Option<Vec<Vec<ArrayRef>>>,
    routes: Run,
    sizes: Sizes,
    spool: Spool,
    _buffers: Reservation,
}

/// What the held part of `y` says of some elements of `x`.
#[derive(Debug)]
pub(super) struct Probe {
    outcome: Outcome,
    /// Present if there is more of `y` on disk.
    keys: Option<ArrayRef>,
}

#[derive(Debug)]
enum Outcome {
    Absent(Mask),
    Matches(Matches),
}

impl Hybrid {
    pub(super) fn new(x_type: DataType, repeats: Repeats, reservation: Reservation) -> Self {
        // The rest is for the buffers of the parts, and for whatever computes `x`.
        let bytes = reservation.available() / 4 * 3;
        let threads = reservation.threads();
        Self::within(x_type, repeats, (bytes, threads), 0, reservation)
    }

    fn within(
        x_type: DataType,
        repeats: Repeats,
        (bytes, threads): (usize, usize),
        round: usize,
        reservation: Reservation,
    ) -> Self {
        let can_spill = reservation.spill_limit().is_some() && round < MOST_ROUNDS;
        let allowance = can_spill.then(|| Allowance::new(&reservation, bytes, threads));
        let own = allowance
            .clone()
            .map_or_else(|| reservation.new_empty(), |a| Reservation::new(a));
        Self {
            held: Subtrahend::new(&x_type, repeats, own),
            x_type,
            repeats,
            allowance,
            overflow: Mutex::default(),
            has_overflowed: AtomicBool::new(false),
            round,
            reservation,
        }
    }

    pub(super) fn is_spilled(&self) -> bool {
        self.has_overflowed.load(Ordering::Relaxed)
    }

    /// Adds the elements of `y`. Any number of threads may do so at once.
    pub(super) fn extend(&self, y: &dyn Array) -> Result<()> {
        let Some(allowance) = &self.allowance else {
            return self.held.extend(y);
        };
        if !self.is_spilled() {
            match self.held.extend(y) {
                // A set may now have some of these, which does no harm. A multiset has counted none.
                Err(_) if allowance.is_used_up() => {
                    self.has_overflowed.store(true, Ordering::Relaxed)
                }
                outcome => return outcome,
            }
        }
        let keys = matchable_plain_keys(y, &self.x_type)?;
        // NULLs take no room.
        self.held
            .extend(&new_null_array(&DataType::Null, keys.null_count()))?;
        let mut overflow = lock(&self.overflow);
        let Overflow { parts, spool, .. } = match &mut *overflow {
            Some(overflow) => overflow,
            none => none.insert(self.start_overflow(allowance.bytes)),
        };
        parts.split(&keys, |_| true, |_, _| (), spool)
    }

    fn start_overflow(&self, allowance: usize) -> Overflow {
        let sizes = Sizes::within(allowance.min(self.reservation.available()));
        Overflow {
            parts: Parts::new(plain_type(&self.x_type), sizes),
            y: None,
            routes: Run::new(DataType::UInt8, sizes),
            sizes,
            spool: Spool::new(&self.reservation),
            // The least buffers are a few kilobytes, which go unreserved rather than end the work.
            _buffers: self.reservation.sibling(sizes.bytes()).unwrap_or_default(),
        }
    }

    /// The slow half of [`Hybrid::absent`] and [`Hybrid::defer`], which needs no order.
    pub(super) fn probe(&self, x: &dyn Array) -> Result<Probe> {
        let outcome = match &self.held {
            Subtrahend::Set(set) => Outcome::Absent(set.absent(x)?),
            Subtrahend::Multiset(multiset) => Outcome::Matches(multiset.find(x)?),
        };
        let keys = self.is_spilled().then(|| plain_keys(x)).transpose()?;
        Ok(Probe { outcome, keys })
    }

    /// Which of the elements the held part does not match.
    pub(super) fn absent(&self, probe: Probe) -> Result<Mask> {
        match (probe.outcome, &self.held) {
            (Outcome::Absent(absent), Subtrahend::Set(_)) => Ok(absent),
            (Outcome::Matches(matches), Subtrahend::Multiset(multiset)) => {
                Ok(multiset.cancel(matches))
            }
            _ => Err(invalid("list_diff", "another difference probed this batch")),
        }
    }

    /// Notes the next elements of `x`, for [`Hybrid::resolve`].
    pub(super) fn defer(&self, mut probe: Probe) -> Result<()> {
        let (keys, mut overflow) = (probe.keys.take(), lock(&self.overflow));
        let (Some(keys), Some(overflow)) = (keys, &mut *overflow) else {
            return Err(invalid(
                "list_diff",
                "`y` has not spilled, so no row has to wait",
            ));
        };
        let (absent, spool) = (self.absent(probe)?, &overflow.spool);
        if overflow.y.is_none() {
            overflow.y = Some(overflow.parts.finish(spool)?);
        }
        let settled = |row| {
            if absent.contains(row) {
                UNMATCHED
            } else {
                MATCHED
            }
        };
        let mut routes = Vec::from_iter((0..keys.len()).map(settled));
        let is_open = |row| absent.contains(row);
        (overflow.parts).split(&keys, is_open, |row, part| routes[row] = part, spool)?;
        overflow.routes.extend(&routes, spool)
    }

    /// Subtracts each part, once all of `x` has come.
    pub(super) fn resolve(self) -> Result<Verdicts> {
        let Self {
            x_type,
            repeats,
            held,
            overflow,
            round,
            reservation,
            ..
        } = self;
        drop(held);
        let overflow = overflow
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let Some(Overflow {
            mut parts,
            y: Some(y),
            mut routes,
            sizes,
            spool,
            _buffers,
        }) = overflow
        else {
            return Ok(Verdicts::default());
        };
        let (x, routes) = (parts.finish(&spool)?, routes.finish(&spool)?);
        drop((parts, _buffers));
        // Later rounds run on the thread that has their part, within its share.
        let threads = if round == 0 { reservation.threads() } else { 1 };
        let bytes =
            (reservation.available() / 4 * 3 / threads).min(sizes.allowance.max(1 << 16) * 4);
        let mut verdicts = vec![Vec::new(); x.len()];
        let subtract = |((x, y), verdicts): ((&Vec<_>, Vec<_>), &mut Vec<_>)| {
            let part = Self::within(
                plain_type(&x_type),
                repeats,
                (bytes, 1),
                round + 1,
                reservation.new_empty(),
            );
            *verdicts = part.subtract(x, &y, Run::new(DataType::UInt8, sizes), &spool)?;
            Ok(())
        };
        let mut parts = x.iter().zip(y).zip(&mut verdicts);
        match threads {
            1 => parts.try_for_each(subtract)?,
            _ => for_each(&reservation, parts, subtract)?,
        }
        Ok(Verdicts::new(routes, verdicts, x))
    }

    /// For each key of `x`, whether it is absent from `y`.
    fn subtract(
        self,
        x: &[ArrayRef],
        y: &[ArrayRef],
        mut verdicts: Run,
        spool: &Spool,
    ) -> Result<Vec<ArrayRef>> {
        let mut add = |absent: Mask| {
            spool.reservation.check()?;
            let bytes = (0..absent.len()).map(|row| u8::from(absent.contains(row)));
            verdicts.extend(&Vec::from_iter(bytes), spool)
        };
        if !x.is_empty() {
            y.iter().try_for_each(|keys| self.extend(keys))?;
        }
        if self.is_spilled() {
            x.iter()
                .try_for_each(|keys| self.defer(self.probe(keys)?))?;
            let mut inner = self.resolve()?;
            x.iter()
                .try_for_each(|keys| add(inner.absent(keys.len())?))?;
        } else {
            x.iter()
                .try_for_each(|keys| add(self.absent(self.probe(keys)?)?))?;
        }
        verdicts.finish(spool)
    }
}

impl std::fmt::Debug for Hybrid {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Hybrid({:?}, spilled: {})", self.held, self.is_spilled())
    }
}
