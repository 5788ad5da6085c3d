//! Running a query on all cores, while Python goes on and Ctrl-C still works.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use datafusion::error::{DataFusionError, Result};
use pyo3::prelude::*;
use tokio::runtime::{Builder, Runtime};

use crate::error::from_datafusion;

/// How long the caller waits between two looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);

/// As much as the shell's main thread has for planning.
const STACK_BYTES: usize = 8 << 20;

/// A process that was forked has none of its parent's threads, and so starts a runtime of its own.
fn runtime() -> std::io::Result<&'static Runtime> {
    static CURRENT: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let (mut current, process) = (
        CURRENT.lock().unwrap_or_else(PoisonError::into_inner),
        std::process::id(),
    );
    if let Some((_, runtime)) = current.filter(|(owner, _)| *owner == process) {
        return Ok(runtime);
    }
    let runtime = Builder::new_multi_thread()
        .thread_name("ragged")
        .thread_stack_size(STACK_BYTES)
        .enable_time()
        .build()?;
    Ok(current.insert((process, Box::leak(Box::new(runtime)))).1)
}

/// The outcome of `work`. A signal that raises an exception drops the work, which stops it.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> PyResult<T> {
    let runtime = runtime()?;
    let mut task = runtime.spawn(work);
    loop {
        // The task is polled outside the runtime, since the caller may be one of its own threads.
        if let Ok(outcome) = py.detach(|| {
            let _context = runtime.enter();
            futures::executor::block_on(tokio::time::timeout(PATIENCE, &mut task))
        }) {
            let outcome = outcome.map_err(|panic| DataFusionError::ExecutionJoin(Box::new(panic)));
            return outcome.flatten().map_err(from_datafusion);
        }
        py.check_signals().inspect_err(|_| task.abort())?;
    }
}
