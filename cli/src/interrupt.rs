//! Ctrl-C, which has to work even while every thread of the runtime is busy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{io, process, thread};

use futures::FutureExt;
use tokio::signal::ctrl_c;
use tokio::sync::Notify;

/// What shells give as the status of a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// How long a script has after Ctrl-C to remove a file that it was writing.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Interrupts {
    arrived: Notify,
    /// Whether there was one that has not yet stopped a statement.
    is_pending: AtomicBool,
}

impl Interrupts {
    /// Listens on a thread of its own. The process ends at a Ctrl-C that follows one that had no effect,
    /// and soon after any unless it `has_prompt`.
    pub(crate) fn listen(has_prompt: bool) -> io::Result<Arc<Self>> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let interrupts = Arc::new(Self::default());
        let shared = Arc::clone(&interrupts);
        // The first poll installs the handler. That must come before the line editor saves the
        // present one, which it puts back after each line.
        let mut next = Box::pin(ctrl_c());
        let entered = runtime.enter();
        (&mut next).now_or_never().transpose()?;
        drop(entered);
        thread::spawn(move || {
            while runtime.block_on(&mut next).is_ok() {
                next.set(ctrl_c());
                if shared.is_pending.swap(true, Ordering::Relaxed) {
                    process::exit(INTERRUPTED);
                }
                shared.arrived.notify_waiters();
                if !has_prompt {
                    thread::sleep(GRACE);
                    process::exit(INTERRUPTED);
                }
            }
        });
        Ok(interrupts)
    }

    /// The outcome of `work`, unless Ctrl-C comes first and drops it.
    pub(crate) async fn unless_interrupted<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.is_pending.store(false, Ordering::Relaxed);
        tokio::select! {
            biased;
            () = self.arrived.notified() => None,
            outcome = work => Some(outcome),
        }
    }
}
