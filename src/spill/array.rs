//! Items of which a graph has one for each edge.

use std::fmt::{self, Debug, Formatter};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use arrow_buffer::{ArrowNativeType, ToByteSlice};

use super::spool::{Part, Spool};
use crate::error::Result;
use crate::monitor::Reservation;

/// A slice that lies in memory while half of the limit stays free for nodes, and otherwise on disk.
pub(crate) struct EdgeArray<T> {
    /// Apart from their owner, so that reaching an item takes no branch. Searches do so for every edge.
    items: NonNull<[T]>,
    owner: Owner<T>,
}

enum Owner<T> {
    Memory {
        _items: Vec<T>,
        reservation: Reservation,
    },
    Disk {
        _part: Part,
    },
}

// SAFETY: it owns its items, as a `Vec` does.
unsafe impl<T: Send> Send for EdgeArray<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for EdgeArray<T> {}

impl<T: ArrowNativeType> EdgeArray<T> {
    /// These `items`, which have not been reserved.
    pub(crate) fn try_new(mut items: Vec<T>, spool: &Spool) -> Result<Self> {
        let bytes = size_of_val(&items[..]);
        if Self::must_spill(bytes, spool) {
            return Ok(Self::on_disk(spool.append(items.to_byte_slice(), bytes)?));
        }
        items.shrink_to_fit();
        Ok(Self::in_memory(items, spool.reservation.sibling(bytes)?))
    }

    pub(crate) fn zeroed(len: usize, spool: &Spool) -> Result<Self> {
        let bytes = len * size_of::<T>();
        if Self::must_spill(bytes, spool) {
            return Ok(Self::on_disk(spool.append(&[], bytes)?));
        }
        let reservation = spool.reservation.sibling(bytes)?;
        Ok(Self::in_memory(vec![T::default(); len], reservation))
    }

    fn must_spill(bytes: usize, spool: &Spool) -> bool {
        /// A smaller array would not fill one page of a mapping.
        const LEAST: usize = 4096;
        let reservation = &spool.reservation;
        bytes >= LEAST
            && reservation
                .spill_limit()
                .is_some_and(|limit| reservation.available() < bytes + limit / 2)
    }

    fn in_memory(mut items: Vec<T>, reservation: Reservation) -> Self {
        Self {
            items: NonNull::from(&mut items[..]),
            owner: Owner::Memory {
                _items: items,
                reservation,
            },
        }
    }

    fn on_disk(part: Part) -> Self {
        Self {
            items: NonNull::slice_from_raw_parts(
                part.bytes.cast(),
                part.bytes.len() / size_of::<T>(),
            ),
            owner: Owner::Disk { _part: part },
        }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        matches!(self.owner, Owner::Disk { .. })
    }

    /// Charges its memory to the monitor of `owner` from now on.
    pub(crate) fn move_to(&mut self, owner: &Reservation) -> Result<()> {
        match &mut self.owner {
            Owner::Memory { reservation, .. } => reservation.move_to(owner),
            Owner::Disk { .. } => Ok(()),
        }
    }
}

impl<T: ArrowNativeType> Default for EdgeArray<T> {
    fn default() -> Self {
        Self::in_memory(Vec::new(), Reservation::default())
    }
}

impl<T> Deref for EdgeArray<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the owner keeps the items in place and never touches them. A part is aligned for any
        // type, and any bytes are a value of an Arrow native type.
        unsafe { self.items.as_ref() }
    }
}

impl<T> DerefMut for EdgeArray<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above, and `self` is borrowed whole.
        unsafe { self.items.as_mut() }
    }
}

impl<T> Debug for EdgeArray<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "EdgeArray({} items)", self.len())
    }
}
