//! Taking a mutex.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning: the panic that caused it has already failed its own query.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
