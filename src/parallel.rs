//! Sharing independent tasks among the threads that a [`Monitor`](crate::Monitor) allows.
//!
//! All calls in a process draw on one pool, so that many at once do not start many times the cores.
//! A call with one task never touches the pool. With more, the caller waits: if it worked too, Linux would
//! often wake a helper on the caller's core, and leave another core idle for tens of milliseconds.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use arrow_schema::ArrowError;
use rayon_core::{Scope, ThreadPool, ThreadPoolBuilder, current_thread_index};

use crate::error::Result;
use crate::monitor::Reservation;

/// The pool, and the process that its threads are in.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// A process that was forked has none of its parent's threads, and so starts a pool of its own.
fn pool() -> Result<Arc<ThreadPool>> {
    let (mut current, process) = (lock(&POOL), std::process::id());
    // Dropping the parent's would take locks that those threads may hold.
    std::mem::forget(current.take_if(|(owner, _)| *owner != process));
    if let Some((_, pool)) = current.as_ref() {
        return Ok(Arc::clone(pool));
    }
    let builder = ThreadPoolBuilder::new().thread_name(|_| "ragged-kernel".to_owned());
    let pool = (builder.build()).map_err(|error| ArrowError::ExternalError(Box::new(error)))?;
    Ok(Arc::clone(&current.insert((process, Arc::new(pool))).1))
}

/// Waits for all that `start` spawns.
fn in_pool<'a>(start: impl FnOnce(&Scope<'a>) + Send) -> Result<()> {
    let pool = pool()?;
    if current_thread_index() == pool.current_thread_index() {
        pool.scope(start);
    } else {
        // A thread of another Rayon pool would run that pool's jobs while it waits, and one of those may need a
        // lock that it holds. Joining a thread runs nothing.
        thread::scope(|own| own.spawn(|| pool.scope(start)).join())
            .unwrap_or_else(|panic| resume_unwind(panic));
    }
    Ok(())
}

/// Runs `work` on every task, in no particular order, until one fails or the monitor cancels.
pub(crate) fn for_each<T>(
    reservation: &Reservation,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    for_each_with(reservation, tasks, (0, || ()), |(), task| work(task)).map(drop)
}

/// As [`for_each`], with a state for each thread, which `init` makes and which never holds more than
/// `bytes`. Returns those states. If memory is short, fewer threads run.
pub(crate) fn for_each_with<T, S: Send>(
    reservation: &Reservation,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    (bytes, init): (usize, impl Fn() -> S),
    work: impl Fn(&mut S, T) -> Result<()> + Sync,
) -> Result<Vec<(S, Reservation)>> {
    let shares = reservation.for_threads(tasks.len(), bytes)?;
    let mut states = Vec::from_iter(shares.into_iter().map(|share| (init(), share)));
    let (tasks, failure) = (Mutex::new(Some(tasks)), Mutex::new(None));
    let next = || lock(&tasks).as_mut()?.next();
    let drain = |state: &mut S| {
        while let Some(task) = next() {
            if let Err(error) = reservation.check().and_then(|()| work(state, task)) {
                *lock(&tasks) = None;
                lock(&failure).get_or_insert(error);
            }
        }
    };
    match &mut states[..] {
        [(own, _)] => drain(own),
        all => in_pool(|scope| {
            (all.iter_mut()).for_each(|(state, _)| scope.spawn(|_| drain(state)));
        })?,
    }
    let failure = lock(&failure).take();
    failure.map_or(Ok(states), Err)
}

/// Ignores poisoning: the panic that caused it is already on its way to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
