//! One `y` for many elements of `x`, hashed once.

use std::fmt::{self, Debug, Formatter};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use arrow_array::Array;
use arrow_schema::DataType;

use super::mask::Mask;
use super::scan::{beats_probing, scan};
use crate::equality::{Elements, KeyType, with_key_type};
use crate::error::Result;
use crate::hash::{KeySet, Keys, probe};
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::simd::with_isa;

/// Hides the key type of a [`Set`].
pub(super) trait ElementSet: Debug + Send + Sync {
    /// Adds the elements of `y`. Any number of threads may do so at once.
    fn extend(&self, y: &dyn Array) -> Result<()>;

    /// Which elements of `x` are not among those added.
    fn absent(&self, x: &dyn Array) -> Result<Mask>;
}

/// An empty set in which to look for elements of `x_type`.
pub(super) fn element_set(x_type: &DataType, reservation: Reservation) -> Box<dyn ElementSet> {
    with_key_type!(x_type, K => Box::new(Set::<K> {
        x_type: x_type.clone(),
        set: KeySet::new(&reservation),
        added: AtomicUsize::new(0),
        few: OnceLock::new(),
        has_null: AtomicBool::new(false),
        reservation,
    }))
}

struct Set<K: KeyType> {
    x_type: DataType,
    set: KeySet<K>,
    /// The keys that were added, repeats included.
    added: AtomicUsize,
    /// The first keys, if they are few enough to scan. They serve while no others follow.
    few: OnceLock<Keys<K>>,
    has_null: AtomicBool,
    reservation: Reservation,
}

impl<K: KeyType> ElementSet for Set<K> {
    fn extend(&self, y: &dyn Array) -> Result<()> {
        for start in (0..y.len()).step_by(CHECK_EVERY) {
            self.reservation.check()?;
            let y = y.slice(start, CHECK_EVERY.min(y.len() - start));
            let ys = Elements::<Keys<K>>::keys(&y, &self.x_type)?;
            self.has_null
                .fetch_or(ys.nulls.is_some(), Ordering::Relaxed);
            let keys = Mask::usable_keys(ys)?;
            self.set.insert(&keys, |_, _| ())?;
            let count = keys.words.len();
            let is_first = self.added.fetch_add(count, Ordering::Relaxed) == 0;
            if is_first && count > 0 && with_isa!(isa => beats_probing::<K, _>(isa, count)) {
                self.few.get_or_init(|| keys);
            }
        }
        Ok(())
    }

    fn absent(&self, x: &dyn Array) -> Result<Mask> {
        let (mut absent, added) = (Mask::empty(x.len()), self.added.load(Ordering::Relaxed));
        let (few, shards) = (
            self.few.get().filter(|few| few.words.len() == added),
            self.set.read(),
        );
        Elements::<Keys<K>>::in_chunks(x, &self.x_type, |start, xs| {
            let (keys, all) = (&xs.values, 0..xs.values.words.len());
            match few {
                _ if added == 0 => absent.set_all(start..start + all.end),
                Some(y) => {
                    let mut part = Mask::empty(all.end);
                    with_isa!(isa => scan(isa, (keys, all.clone()), (y, 0..added), &mut part));
                    all.step_by(64)
                        .zip(part.words())
                        .for_each(|(at, bits)| absent.set(start + at, *bits));
                }
                None => with_isa!(isa => probe(isa, &shards, keys, all, #[inline(always)] |block| {
                    absent.set(start + block.start, block.absent());
                })),
            }
        })?;
        if let Some(nulls) = &x.logical_nulls().filter(|nulls| nulls.null_count() > 0) {
            let mut spared = Mask::empty(x.len());
            if !self.has_null.load(Ordering::Relaxed) {
                spared.set_all(0..x.len());
            }
            absent.decide_nulls(nulls, &spared);
        }
        Ok(absent)
    }
}

impl<K: KeyType> Debug for Set<K> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} values of {}", self.set.len(), self.x_type)
    }
}
