//! A count for each slot of a table.

use foldhash::HashMap;

use crate::simd::prefetch;

/// Counts are read at random, so they are narrow enough to stay in the cache. Their range has no limit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tallies {
    counts: Vec<u16>,
    /// What the few counts that are full have no room for.
    surplus: HashMap<usize, u64>,
}

impl Tallies {
    pub(crate) const BYTES_A_SLOT: usize = size_of::<u16>();

    pub(crate) fn zeroed(slots: usize) -> Self {
        Self {
            counts: vec![0; slots],
            surplus: HashMap::default(),
        }
    }

    pub(crate) fn slots(&self) -> usize {
        self.counts.len()
    }

    /// Adds the slots of `other` after its own.
    pub(super) fn append(&mut self, other: &Self) {
        let (first, surplus) = (self.slots(), other.surplus.iter());
        (self.surplus).extend(surplus.map(|(slot, count)| (first + slot, *count)));
        self.counts.extend_from_slice(&other.counts);
    }

    #[inline(always)]
    pub(super) fn get(&self, slot: usize) -> u64 {
        match self.counts[slot] {
            u16::MAX => u64::from(u16::MAX) + self.surplus.get(&slot).unwrap_or(&0),
            count => count.into(),
        }
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, slot: usize, more: u64) {
        let total = u64::from(self.counts[slot]) + more;
        self.counts[slot] = total.try_into().unwrap_or(u16::MAX);
        if total > u16::MAX.into() {
            *self.surplus.entry(slot).or_default() += total - u64::from(u16::MAX);
        }
    }

    /// Takes one from a count, and tells whether there was one to take.
    #[inline(always)]
    pub(crate) fn take(&mut self, slot: usize) -> bool {
        let count = self.counts[slot];
        if count == u16::MAX
            && let Some(surplus @ 1..) = self.surplus.get_mut(&slot)
        {
            *surplus -= 1;
        } else {
            self.counts[slot] = count.saturating_sub(1);
        }
        count > 0
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, slot: usize) {
        prefetch(self.counts.as_ptr(), slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_gives_back_what_it_was_given() {
        for count in [0, 1, 65_534, 65_535, 65_536, 200_000] {
            let (mut own, mut all) = (Tallies::zeroed(2), Tallies::zeroed(3));
            own.add(1, count / 2);
            (count / 2..count).for_each(|_| own.add(1, 1));
            all.append(&own);
            assert_eq!((all.get(3), all.get(4)), (0, count));
            assert_eq!((0..).take_while(|_| all.take(4)).count() as u64, count);
        }
    }
}
