//! One `y` for many elements of `x`, hashed once.

use std::fmt::{self, Debug, Formatter};

use arrow_array::Array;
use arrow_schema::DataType;

use super::elements::{Elements, KeyType, with_key_type};
use super::mask::Mask;
use super::scan::{beats_probing, scan};
use crate::error::Result;
use crate::hash::{KeySet, Keys};
use crate::monitor::{CHECK_EVERY, Lease};
use crate::simd::with_isa;

/// Hides the key type of a [`Set`].
pub(super) trait Subtrahend: Debug + Send + Sync {
    /// Adds the elements of `y`.
    fn extend(&mut self, y: &dyn Array) -> Result<()>;

    /// Which elements of `x` are not among those added.
    fn kept(&self, x: &dyn Array) -> Result<Mask>;
}

/// An empty set to subtract from elements of `x_type`.
pub(super) fn subtrahend(x_type: &DataType, lease: Lease) -> Result<Box<dyn Subtrahend>> {
    with_key_type!(x_type, K => Ok(Box::new(Set::<K> {
        x_type: x_type.clone(),
        set: KeySet::new(&lease)?,
        few: None,
        has_null: false,
        lease,
    })))
}

struct Set<K: KeyType> {
    x_type: DataType,
    set: KeySet<K>,
    /// All of the keys, while they are few enough to scan.
    few: Option<Keys<K>>,
    has_null: bool,
    lease: Lease,
}

impl<K: KeyType> Subtrahend for Set<K> {
    fn extend(&mut self, y: &dyn Array) -> Result<()> {
        for start in (0..y.len()).step_by(CHECK_EVERY) {
            self.lease.check()?;
            let y = y.slice(start, CHECK_EVERY.min(y.len() - start));
            let ys = Elements::<Keys<K>>::keys(&y, &self.x_type)?;
            self.has_null |= ys.nulls.is_some();
            let keys = match ys.usable() {
                Some(usable) => Mask::of(&usable).filter_keys(&ys.values)?,
                None => ys.values,
            };
            let (before, count) = (self.set.len(), keys.words.len());
            let few = with_isa!(isa => {
                self.set.insert(isa, &keys, 0..count, |_| ())?;
                Result::Ok(before == 0 && beats_probing::<K, _>(isa, count))
            })?;
            if self.set.len() > before {
                self.few = few.then_some(keys);
            }
        }
        Ok(())
    }

    fn kept(&self, x: &dyn Array) -> Result<Mask> {
        let xs = Elements::<Keys<K>>::keys(x, &self.x_type)?;
        let (keys, all) = (&xs.values, 0..x.len());
        let mut kept = Mask::empty(x.len());
        match &self.few {
            _ if self.set.len() == 0 => kept.set_all(all),
            Some(y) => with_isa!(isa => scan(isa, (keys, all), (y, 0..y.words.len()), &mut kept)),
            None => with_isa!(isa => self.set.probe(isa, keys, all, |at, bits| kept.set(at, bits))),
        }
        if let Some(nulls) = &xs.nulls {
            let mut spared = Mask::empty(x.len());
            if !self.has_null {
                spared.set_all(0..x.len());
            }
            kept.decide_nulls(nulls, &spared);
        }
        Ok(kept)
    }
}

impl<K: KeyType> Debug for Set<K> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} values of {}", self.set.len(), self.x_type)
    }
}
