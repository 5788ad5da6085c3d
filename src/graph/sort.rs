//! Sorting that can be cancelled.

use std::cmp::Ordering;

use crate::error::Result;
use crate::monitor::Lease;

/// Items that sort in well under a second.
const UNINTERRUPTED: usize = 1 << 20;

/// Splits a long slice at its median until the parts are quick to sort.
pub(super) fn sort_by<T>(
    items: &mut [T],
    lease: &Lease,
    compare: impl Fn(&T, &T) -> Ordering + Copy,
) -> Result<()> {
    if items.len() <= UNINTERRUPTED {
        items.sort_unstable_by(compare);
        return Ok(());
    }
    let (low, _, high) = items.select_nth_unstable_by(items.len() / 2, compare);
    for half in [low, high] {
        lease.check()?;
        sort_by(half, lease, compare)?;
    }
    Ok(())
}
