//! Sharing independent tasks among the threads that a [`Monitor`](crate::Monitor) allows.
//!
//! The threads are scoped to one call. A global pool would ignore each query's own thread count.

use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::error::Result;
use crate::monitor::Reservation;

/// Runs `work` on every task, in no particular order, until one fails or the monitor cancels.
pub(crate) fn for_each<T>(
    reservation: &Reservation,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    for_each_with(reservation, tasks, || Ok(()), |(), task| work(task)).map(drop)
}

/// As [`for_each`], with a state for each thread, which `init` makes. Returns those states.
///
/// If there is memory for fewer states than threads, fewer threads run.
pub(crate) fn for_each_with<T, S: Send>(
    reservation: &Reservation,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    init: impl Fn() -> Result<S>,
    work: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    let mut states = up_to(reservation.threads().min(tasks.len()), init)?;
    let tasks = Mutex::new(Some(tasks));
    let next = || lock(&tasks).as_mut()?.next();
    let drain = |state: &mut S| -> Result<()> {
        while let Some(task) = next() {
            let outcome = reservation.check().and_then(|()| work(state, task));
            outcome.inspect_err(|_| *lock(&tasks) = None)?;
        }
        Ok(())
    };
    let (own, others) = states.split_at_mut(1);
    thread::scope(|scope| {
        let helpers: Vec<_> = (others.iter_mut())
            .map(|state| scope.spawn(|| drain(state)))
            .collect();
        let outcomes = helpers.into_iter().map(|helper| helper.join());
        let outcome = drain(&mut own[0]);
        outcomes.fold(outcome, |first, next| {
            first.and(next.unwrap_or_else(|panic| resume_unwind(panic)))
        })
    })?;
    Ok(states)
}

/// One result of `make`, and then more until there are `count` or it fails.
pub(crate) fn up_to<S>(count: usize, make: impl Fn() -> Result<S>) -> Result<Vec<S>> {
    let mut states = vec![make()?];
    states.extend((1..count).map_while(|_| make().ok()));
    Ok(states)
}

/// Ignores poisoning: the panic that caused it is already on its way to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
