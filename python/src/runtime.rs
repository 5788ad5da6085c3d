//! Running a query on all cores, while Python goes on and Ctrl-C still works.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::error::{DataFusionError, Result};
use futures::{StreamExt, TryStreamExt, stream};
use pyo3::prelude::*;
use ragged_engine::STACK_BYTES;
use tokio::runtime::{Builder, Runtime};

use crate::error::from_datafusion;

/// How long the caller waits between two looks for Ctrl-C.
pub(crate) const PATIENCE: Duration = Duration::from_millis(50);

pub(crate) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// How long a fork waits for work that was cancelled to end.
const WIND_DOWN: Duration = Duration::from_secs(1);

/// The runtime, and the process that its threads are in. Each query and open stream has a handle too.
static CURRENT: Mutex<Option<(u32, Arc<Runtime>)>> = Mutex::new(None);

/// A process that was forked has none of its parent's threads, and so starts a runtime of its own.
pub(crate) fn runtime() -> std::io::Result<Arc<Runtime>> {
    let mut current = CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    // Dropping the parent's would wait for those threads.
    std::mem::forget(current.take_if(|(owner, _)| *owner != std::process::id()));
    if let Some((_, runtime)) = current.as_ref() {
        return Ok(Arc::clone(runtime));
    }
    let runtime = Builder::new_multi_thread()
        .thread_name("ragged")
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    Ok(Arc::clone(
        &current.insert((std::process::id(), Arc::new(runtime))).1,
    ))
}

/// Ends the runtime's threads if they are idle. Python calls it before a fork.
///
/// Where tokio is built with `parking_lot`, a thread that waits is linked into a table of the whole
/// process, by a pointer to its own storage. A forked child frees that storage, and then crashes on
/// the table. The next query starts new threads.
#[pyfunction]
pub(crate) fn stop_idle_threads(py: Python) {
    let is_idle = |(owner, runtime): &mut (u32, Arc<Runtime>)| {
        *owner == std::process::id() && Arc::strong_count(runtime) == 1
    };
    let idle = CURRENT
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .take_if(is_idle);
    if let Some(runtime) = idle.and_then(|(_, runtime)| Arc::into_inner(runtime)) {
        py.detach(|| runtime.shutdown_timeout(WIND_DOWN));
    }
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

/// What `work` makes of each of `batches`, in their order. Several are done on all cores.
pub(crate) fn map_batches<T: Send + 'static>(
    py: Python,
    batches: Vec<RecordBatch>,
    work: impl Fn(&RecordBatch) -> Result<T> + Send + Sync + 'static,
) -> PyResult<Vec<T>> {
    /// Batches for one task. One alone is too quick to be worth waking a thread for.
    const GROUP: usize = 4;
    let work =
        Arc::new(move |group: &[RecordBatch]| group.iter().map(&work).collect::<Result<Vec<_>>>());
    if batches.len() <= 1 {
        return py.detach(|| work(&batches)).map_err(from_datafusion);
    }
    let groups = Vec::from_iter(batches.chunks(GROUP).map(<[_]>::to_vec));
    let started = stream::iter(groups).map(move |group| {
        let work = Arc::clone(&work);
        let task = SpawnedTask::spawn(async move { work(&group) });
        async {
            task.join()
                .await
                .map_err(|panic| DataFusionError::ExecutionJoin(Box::new(panic)))?
        }
    });
    run(py, started.buffered(4 * *CORES).try_concat())
}
