//! What a graph builds on first use, and then keeps.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::parallel::lock;

/// Each value has a lock of its own, so that building one holds up only the calls that need it.
#[derive(Debug)]
pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Arc<Slot<V>>>>);

type Slot<V> = Mutex<Option<Arc<V>>>;

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    pub(crate) fn has(&self, key: &K) -> bool {
        let slot = lock(&self.0).get(key).cloned();
        slot.is_some_and(|slot| lock(&slot).is_some())
    }

    /// If `build` fails, as when its call is cancelled, the next call tries again.
    pub(crate) fn get_or_try(&self, key: K, build: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let slot = Arc::clone(lock(&self.0).entry(key).or_default());
        let mut slot = lock(&slot);
        Ok(Arc::clone(match &*slot {
            Some(value) => value,
            None => slot.insert(Arc::new(build()?)),
        }))
    }
}
