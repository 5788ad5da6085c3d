//! Sorting many items on every thread, and a few with no branch.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::sync::Mutex;

use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::{for_each, lock};

/// Items that sort in well under a second.
const UNINTERRUPTED: usize = 1 << 20;

/// Items that sort faster than a thread wakes.
const UNSHARED: usize = 1 << 14;

/// Splits a long slice at its median, round after round, until there is a part for each thread and
/// every part is quick to sort.
#[inline]
pub(crate) fn sort_by<T: Send>(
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

/// `block[..len]` in order, and then padding. A comparison sort would mispredict on most blocks.
#[inline(always)]
pub(crate) fn sort_few(block: &[u32; 8], len: usize) -> [u32; 8] {
    let mut items: [u32; 8] =
        std::array::from_fn(|i| select_unpredictable(i < len, block[i], u32::MAX));
    // A macro, because the compiler leaves a loop over these pairs as a loop, through memory.
    macro_rules! order {
        ($($a:literal $b:literal),*) => {
            $((items[$a], items[$b]) = (items[$a].min(items[$b]), items[$a].max(items[$b]));)*
        };
    }
    // Batcher's odd-even merge sort.
    order!(0 1, 2 3, 4 5, 6 7, 0 2, 1 3, 4 6, 5 7, 1 2, 5 6);
    order!(0 4, 1 5, 2 6, 3 7, 2 4, 3 5, 1 2, 3 4, 5 6);
    items
}

#[cfg(test)]
mod tests {
    use super::sort_few;

    /// A network that sorts every sequence of zeros and ones sorts everything.
    #[test]
    fn the_network_sorts() {
        for (bits, len) in (0..256).flat_map(|bits| (0..=8).map(move |len| (bits, len))) {
            let mut block = std::array::from_fn(|i| bits >> i & 1);
            let sorted = sort_few(&block, len);
            block[..len].sort_unstable();
            assert_eq!(sorted[..len], block[..len]);
        }
    }
}
