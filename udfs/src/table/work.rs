//! Running kernels within a query: off the runtime, in its memory pool, and only while it lives.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::error::ArrowError;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, Gauge, MetricBuilder, Time};
use futures::StreamExt;
use ragged_kernels::Monitor;

use crate::error::from_kernel;

/// Batches that share one hand-over to another thread, if they are ready together.
const HANDOVER: usize = 16;

/// One execution of an operator.
#[derive(Clone, Debug)]
pub struct Work {
    pub(crate) context: Arc<TaskContext>,
    pub(crate) monitor: Arc<PoolMonitor>,
    pub(crate) time: Time,
}

impl Work {
    /// Registers `name` with the memory pool, and its time and peak memory with `metrics`.
    pub fn new(name: &str, context: Arc<TaskContext>, metrics: &ExecutionPlanMetricsSet) -> Self {
        let monitor = PoolMonitor {
            reservation: MemoryConsumer::new(name).register(context.memory_pool()),
            peak: MetricBuilder::new(metrics).gauge("peak_mem_used", 0),
            cancelled: AtomicBool::new(false),
        };
        Self {
            context,
            monitor: Arc::new(monitor),
            time: MetricBuilder::new(metrics).elapsed_compute(0),
        }
    }

    /// A value whose drop stops the kernels.
    pub fn cancel_on_drop(&self) -> impl Drop + Send + use<> {
        struct Cancel(Arc<PoolMonitor>);
        impl Drop for Cancel {
            fn drop(&mut self) {
                self.0.cancelled.store(true, Ordering::Relaxed);
            }
        }
        Cancel(Arc::clone(&self.monitor))
    }

    pub(crate) fn batch_size(&self) -> usize {
        self.context.session_config().batch_size()
    }

    /// Runs `kernel`, which may take long, on a thread where it blocks nothing.
    pub(crate) async fn offload<T: Send + 'static>(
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

    /// Adds every batch of `input` to `state`. Any one step may be long: it may grow a hash table.
    pub(crate) async fn absorb<S: Send + 'static>(
        &self,
        mut state: S,
        input: SendableRecordBatchStream,
        add: fn(&mut S, &RecordBatch) -> Result<(), ArrowError>,
    ) -> Result<S> {
        let mut groups = input.ready_chunks(HANDOVER);
        while let Some(group) = groups.next().await {
            let batches = group.into_iter().collect::<Result<Vec<_>>>()?;
            let step = move || {
                batches
                    .iter()
                    .try_for_each(|batch| add(&mut state, batch))
                    .map(|()| state)
            };
            state = self.offload(step).await?;
        }
        Ok(state)
    }
}

pub(super) async fn joined<T: 'static>(task: SpawnedTask<Result<T>>) -> Result<T> {
    task.join_unwind()
        .await
        .map_err(|error| DataFusionError::ExecutionJoin(Box::new(error)))?
}

#[derive(Debug)]
pub(crate) struct PoolMonitor {
    reservation: MemoryReservation,
    peak: Gauge,
    cancelled: AtomicBool,
}

impl PoolMonitor {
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

    fn check(&self) -> Result<(), ArrowError> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(ArrowError::ComputeError(
                "the query was cancelled".to_owned(),
            )),
            false => Ok(()),
        }
    }
}
