//! A priority queue for keys that never fall below the last one taken, as distances do: a radix heap
//! (Ahuja, Mehlhorn, Orlin and Tarjan, 1990).
//!
//! An item waits in the bucket of the highest byte in which its key differs from the last key taken,
//! and of its value in that byte. When a bucket's turn comes, its items move to lower bytes' buckets.
//! So an item moves at most once for each byte of a key, and is never compared with another.

use super::lengths::Length;
use crate::error::Result;
use crate::monitor::Reservation;

/// Enough for keys of 16 bytes. Shorter keys use only the first ones.
const MOST_BUCKETS: usize = 16 * 256;

pub(crate) struct RadixHeap<K> {
    last: K,
    buckets: Vec<Vec<(K, u32)>>,
    /// A bit for each bucket that holds any item.
    occupied: [u64; MOST_BUCKETS / 64],
    reservation: Reservation,
}

impl<K: Length> RadixHeap<K> {
    pub(crate) fn new(reservation: &Reservation) -> Self {
        Self {
            last: K::default(),
            buckets: vec![Vec::new(); size_of::<K>() * 256],
            occupied: [0; _],
            reservation: reservation.new_empty(),
        }
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, key: K, node: u32) -> Result<()> {
        debug_assert!(key >= self.last);
        let bits: u128 = key.into();
        let byte = ((bits ^ self.last.into()) | 1).ilog2() as usize / 8;
        let index = 256 * byte + (bits >> (8 * byte)) as usize % 256;
        self.occupied[index / 64] |= 1 << (index % 64);
        self.reservation.reserve(&mut self.buckets[index], 1)?;
        self.buckets[index].push((key, node));
        Ok(())
    }

    /// If the least key is below `limit`, passes each of its nodes to `take`, and returns it. If it is not, later
    /// keys must not be below `limit` either.
    #[inline]
    pub(crate) fn pop_least(&mut self, limit: K, mut take: impl FnMut(u32)) -> Result<Option<K>> {
        let Some(word) = self.occupied.iter().position(|word| *word != 0) else {
            return Ok(None);
        };
        let index = 64 * word + self.occupied[word].trailing_zeros() as usize;
        let (shift, last): (_, u128) = (8 * (index / 256), self.last.into());
        if (last >> shift & !255 | (index % 256) as u128) << shift >= limit.into() {
            return Ok(None);
        }
        self.occupied[word] &= self.occupied[word] - 1;
        let mut items = std::mem::take(&mut self.buckets[index]);
        self.last = items.iter().fold(limit, |least, item| least.min(item.0));
        for (key, node) in items.drain(..) {
            match key == self.last && key < limit {
                true => take(node),
                false => self.push(key, node)?,
            }
        }
        // The others went to lower bytes' buckets, so this one is still empty, and keeps its memory.
        self.buckets[index] = items;
        Ok(Some(self.last).filter(|least| *least < limit))
    }
}
