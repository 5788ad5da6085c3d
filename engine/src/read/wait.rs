//! Waiting for a file where DataFusion's interface is not async.

use std::panic::resume_unwind;
use std::thread;

use tokio::runtime::Handle;

/// Runs `future` to its end. A runtime's own thread may not do that, so another one does.
pub(crate) fn wait<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let runtime = Handle::current();
    let outcome = thread::scope(|scope| scope.spawn(|| runtime.block_on(future)).join());
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}
