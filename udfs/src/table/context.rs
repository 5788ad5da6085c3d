//! Running kernels within a query: off the runtime, in its memory pool, and only while it lives.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::error::ArrowError;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use datafusion::execution::{DiskManager, SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::{
    ExecutionPlanMetricsSet, Gauge, MetricBuilder, SpillMetrics, Time,
};
use futures::stream::{self, BoxStream, Stream, StreamExt, TryStreamExt};
use ragged_kernels::{Monitor, SpillFile};
use tokio::sync::mpsc;

use super::spill::ManagedFile;
use crate::error::from_kernel;

/// Batches that share one hand-over to another thread. One alone is too quick to be worth waking it for.
const HANDOVER: usize = 8;

/// Each thread that takes in rows has about a megabyte of them half filled. Under a memory limit, a
/// further one runs for each so many bytes, so that those stay a small part of it.
const BYTES_A_THREAD: usize = 16 << 20;

/// Threads wait for each other between two groups of batches, so those are large. But no reservation covers
/// them, so under a memory limit a group has one batch for each so many bytes.
const BYTES_A_BATCH: usize = 32 << 20;

/// Asking reads several files, which takes longer than a small question does.
static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// One execution of an operator.
#[derive(Clone, Debug)]
pub struct KernelContext {
    /// The query's settings and stores.
    pub task: Arc<TaskContext>,
    pub(crate) monitor: Arc<PoolMonitor>,
    pub(crate) time: Time,
}

impl KernelContext {
    /// Registers `name` with the memory pool, and its time and peak memory with `metrics`.
    pub fn new(name: &str, context: Arc<TaskContext>, metrics: &ExecutionPlanMetricsSet) -> Self {
        let limit = match context.memory_pool().memory_limit() {
            MemoryLimit::Finite(limit) => limit,
            _ => usize::MAX,
        };
        let threads = context.session_config().target_partitions().min(*CORES);
        let monitor = PoolMonitor {
            reservation: MemoryConsumer::new(name).register(context.memory_pool()),
            peak: MetricBuilder::new(metrics).gauge("peak_mem_used", 0),
            cancelled: AtomicBool::new(false),
            threads: threads.min(1 + limit / BYTES_A_THREAD),
            pool: Arc::clone(context.memory_pool()),
            limit,
            disk: Arc::clone(&context.runtime_env().disk_manager),
            metrics: metrics.clone(),
            spilled: OnceLock::new(),
        };
        Self {
            task: context,
            monitor: Arc::new(monitor),
            time: MetricBuilder::new(metrics).elapsed_compute(0),
        }
    }

    /// A value whose drop stops the kernels.
    pub fn cancel_on_drop(&self) -> impl Drop + Send + Sync + use<> {
        struct Cancel(Arc<PoolMonitor>);
        impl Drop for Cancel {
            fn drop(&mut self) {
                self.0.cancelled.store(true, Ordering::Relaxed);
            }
        }
        Cancel(Arc::clone(&self.monitor))
    }

    /// The most rows in a batch.
    pub fn batch_size(&self) -> usize {
        self.task.session_config().batch_size()
    }

    /// Runs `kernel`, which may take long, on a thread where it blocks nothing.
    pub async fn offload<T: Send + 'static>(
        &self,
        kernel: impl FnOnce() -> Result<T, ArrowError> + Send + 'static,
    ) -> Result<T> {
        let time = self.time.clone();
        let task = SpawnedTask::spawn_blocking(move || {
            let _timer = time.timer();
            kernel().map_err(from_kernel)
        });
        joined(task).await
    }

    /// The threads that a kernel may use.
    pub fn threads(&self) -> usize {
        self.monitor.threads
    }

    /// Adds every batch of `input` to `state`, a group at a time. The next group is read meanwhile.
    pub(crate) async fn consume<S: Send + Sync + 'static>(
        &self,
        state: S,
        input: SendableRecordBatchStream,
        add: fn(&S, &[RecordBatch]) -> Result<(), ArrowError>,
    ) -> Result<S> {
        let (state, threads) = (Arc::new(state), self.threads());
        let each = (self.monitor.limit / threads / BYTES_A_BATCH).clamp(HANDOVER / 2, 4 * HANDOVER);
        let mut groups = input
            .try_chunks(each * threads)
            .map_err(|failure| failure.1)
            .fuse();
        let mut next = groups.try_next().await?;
        while let Some(group) = next {
            let state = Arc::clone(&state);
            let added = self.offload(move || add(&state, &group));
            ((), next) = futures::try_join!(added, groups.try_next())?;
        }
        Ok(Arc::into_inner(state).expect("every step has ended"))
    }

    /// What `step`, which is quick, makes of each of `items`: computed on all threads, and in their order.
    pub(crate) fn map_in_order<T: Send + 'static, U: Send + 'static>(
        &self,
        items: impl Stream<Item = Result<T>> + Send + 'static,
        step: impl Fn(T) -> Result<U, ArrowError> + Send + Sync + 'static,
    ) -> BoxStream<'static, Result<U>> {
        let (step, time) = (Arc::new(step), self.time.clone());
        let start = move |group: Vec<Result<T>>| {
            let (step, time) = (Arc::clone(&step), time.clone());
            joined(SpawnedTask::spawn(async move {
                let _timer = time.timer();
                let done = group
                    .into_iter()
                    .map(|item| step(item?).map_err(from_kernel));
                Ok(stream::iter(Vec::from_iter(done)))
            }))
        };
        let groups = items.ready_chunks(HANDOVER).map(start);
        groups.buffered(2 * self.threads()).try_flatten().boxed()
    }

    /// Runs each iterator of batches on a thread of its own, a little ahead of the reader.
    pub fn stream_from<I: Batches>(
        &self,
        iterators: Vec<I>,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        self.stream_after(|| Ok(iterators))
    }

    /// The same for the iterators that `start` returns. Its thread goes on with the first of them, since
    /// waking another would take longer than a small question does.
    pub(crate) fn stream_after<I: Batches>(
        &self,
        start: impl FnOnce() -> Result<Vec<I>, ArrowError> + Send + 'static,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let ((sender, mut receiver), time) =
            (mpsc::channel(HANDOVER * self.threads()), self.time.clone());
        let first = SpawnedTask::spawn_blocking(move || {
            let timer = time.timer();
            let mut iterators = start().map_err(from_kernel)?.into_iter();
            timer.done();
            let own = iterators.next();
            let others = Vec::from_iter(iterators.map(|batches| {
                let (sender, time) = (sender.clone(), time.clone());
                SpawnedTask::spawn_blocking(move || {
                    send_all(batches, &sender, &time);
                    Ok(())
                })
            }));
            own.into_iter()
                .for_each(|batches| send_all(batches, &sender, &time));
            Ok(others)
        });
        // Joining passes on a panic, which would otherwise look like the end of the rows.
        let ends = async move {
            for other in joined(first).await? {
                joined(other).await?;
            }
            Ok(None)
        };
        let batches = stream::poll_fn(move |task| receiver.poll_recv(task));
        batches
            .chain(stream::once(ends).try_filter_map(async |none| Ok(none)))
            .boxed()
    }
}

/// An iterator of batches that another thread can run.
pub trait Batches: Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static {}

impl<I: Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static> Batches for I {}

fn send_all(mut batches: impl Batches, sender: &mpsc::Sender<Result<RecordBatch>>, time: &Time) {
    loop {
        let timer = time.timer();
        let Some(batch) = batches.next() else { break };
        timer.done();
        if sender.blocking_send(batch.map_err(from_kernel)).is_err() {
            break;
        }
    }
}

pub(crate) async fn joined<T: 'static>(task: SpawnedTask<Result<T>>) -> Result<T> {
    task.join_unwind()
        .await
        .map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
}

#[derive(Debug)]
pub(crate) struct PoolMonitor {
    reservation: MemoryReservation,
    peak: Gauge,
    cancelled: AtomicBool,
    threads: usize,
    pool: Arc<dyn MemoryPool>,
    limit: usize,
    disk: Arc<DiskManager>,
    metrics: ExecutionPlanMetricsSet,
    spilled: OnceLock<SpillMetrics>,
}

impl PoolMonitor {
    /// A plan shows these only once they are asked for.
    pub(crate) fn spill_metrics(&self) -> SpillMetrics {
        self.spilled
            .get_or_init(|| SpillMetrics::new(&self.metrics, 0))
            .clone()
    }

    /// An empty reservation of the same consumer.
    pub(crate) fn reservation(&self) -> MemoryReservation {
        self.reservation.new_empty()
    }
}

impl Monitor for PoolMonitor {
    fn try_grow(&self, bytes: usize) -> Result<(), ArrowError> {
        (self.reservation.try_grow(bytes))
            .map_err(|error| ArrowError::ExternalError(Box::new(error)))?;
        self.peak.set_max(self.reservation.size());
        Ok(())
    }

    fn shrink(&self, bytes: usize) {
        self.reservation.shrink(bytes);
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn available(&self) -> usize {
        self.limit.saturating_sub(self.pool.reserved())
    }

    fn spill_limit(&self) -> Option<usize> {
        (self.limit != usize::MAX && self.disk.tmp_files_enabled()).then_some(self.limit)
    }

    fn spill_file(&self) -> Result<Box<dyn SpillFile>, ArrowError> {
        match ManagedFile::try_new(
            &self.disk,
            self.reservation.consumer().name(),
            self.spill_metrics(),
        ) {
            Ok(file) => Ok(Box::new(file)),
            Err(error) => Err(ArrowError::ExternalError(Box::new(error))),
        }
    }

    fn check(&self) -> Result<(), ArrowError> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(ArrowError::ComputeError(
                "the query was cancelled".to_owned(),
            )),
            false => Ok(()),
        }
    }
}
