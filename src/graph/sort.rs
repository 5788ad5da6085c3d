//! Sorting that uses every thread, and can be cancelled.

use std::cmp::Ordering;
use std::sync::Mutex;

use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::{for_each, lock};

/// Items that sort in well under a second.
const UNINTERRUPTED: usize = 1 << 20;

/// Items that sort faster than a thread starts.
const UNSHARED: usize = 1 << 14;

/// Splits a long slice at its median, round after round, until there is a part for each thread and
/// every part is quick to sort.
#[inline]
pub(super) fn sort_by<T: Send>(
    items: &mut [T],
    reservation: &Reservation,
    compare: impl Fn(&T, &T) -> Ordering + Copy + Sync,
) -> Result<()> {
    if items.len() <= UNSHARED {
        items.sort_unstable_by(compare);
        return Ok(());
    }
    let longest = (items.len().div_ceil(reservation.threads())).clamp(UNSHARED, UNINTERRUPTED);
    let mut parts = vec![items];
    while !parts.is_empty() {
        let halves = Mutex::new(Vec::new());
        for_each(reservation, parts.into_iter(), |part| {
            if part.len() <= longest {
                part.sort_unstable_by(compare);
            } else {
                let (low, _, high) = part.select_nth_unstable_by(part.len() / 2, compare);
                lock(&halves).extend([low, high]);
            }
            Ok(())
        })?;
        parts = std::mem::take(&mut lock(&halves));
    }
    Ok(())
}
