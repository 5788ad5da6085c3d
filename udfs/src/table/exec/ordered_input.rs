//! Reading a plan's partitions one after another.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning,
    PlanProperties,
};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use tokio::sync::mpsc;

use crate::table::context::joined;

/// The decoded bytes and batches that a partition may run ahead of its turn. Partitions decode in
/// parallel as far as they fit.
const AHEAD_BYTES: usize = 64 << 20;
const AHEAD_BATCHES: usize = 256;

/// Emits its input's partitions one after another, reading some ahead.
#[derive(Debug)]
pub(crate) struct OrderedInputExec {
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl OrderedInputExec {
    pub(crate) fn new(input: Arc<dyn ExecutionPlan>) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(input.schema()),
            Partitioning::UnknownPartitioning(1),
            input.pipeline_behavior(),
            input.boundedness(),
        );
        let properties = Arc::new(properties);
        Self { input, properties }
    }
}

impl DisplayAs for OrderedInputExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        if format != DisplayFormatType::TreeRender {
            write!(f, "{}: ", self.name())?;
        }
        write!(
            f,
            "partitions={}",
            self.input.output_partitioning().partition_count()
        )
    }
}

impl ExecutionPlan for OrderedInputExec {
    fn name(&self) -> &str {
        "OrderedInputExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(children.remove(0))))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(
        &self,
        _partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let (input, cores) = (
            Arc::clone(&self.input),
            context.session_config().target_partitions(),
        );
        let reservation = MemoryConsumer::new(self.name()).register(context.memory_pool());
        // Reading ahead is a luxury, which leaves most of a limited pool to the rest of the query.
        let budget = match context.memory_pool().memory_limit() {
            MemoryLimit::Finite(limit) => AHEAD_BYTES.min(limit / 8 / cores),
            _ => AHEAD_BYTES,
        };
        let partitions = 0..input.output_partitioning().partition_count();
        let mut readers = partitions.map(move |partition| {
            let batches = input.execute(partition, Arc::clone(&context))?;
            Ok(read_ahead(batches, reservation.new_empty(), budget))
        });
        let mut started = std::collections::VecDeque::new();
        let in_turn = std::iter::from_fn(move || -> Option<Result<_>> {
            started.extend(readers.by_ref().take(cores - started.len()));
            started.pop_front()
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            stream::iter(in_turn).try_flatten(),
        )))
    }
}

/// Starts reading `batches` now, and pauses whenever `budget` bytes of them wait.
fn read_ahead(
    mut batches: SendableRecordBatchStream,
    reservation: MemoryReservation,
    budget: usize,
) -> BoxStream<'static, Result<RecordBatch>> {
    let (sender, receiver) = mpsc::channel(AHEAD_BATCHES);
    let reader = SpawnedTask::spawn(async move {
        let mut waiting = 0;
        while let Some(batch) = batches.try_next().await? {
            let (share, bytes) = (reservation.new_empty(), batch.get_array_memory_size());
            waiting = if sender.capacity() == AHEAD_BATCHES {
                bytes
            } else {
                waiting + bytes
            };
            let has_room = waiting <= budget && share.try_grow(bytes).is_ok();
            let sent = sender.send((batch, share)).await;
            // All of the channel's capacity comes free only once it is drained.
            if sent.is_err() || !has_room && sender.reserve_many(AHEAD_BATCHES).await.is_err() {
                break;
            }
        }
        Ok(())
    });
    let batches = stream::try_unfold((receiver, reader), |(mut receiver, reader)| async move {
        match receiver.recv().await {
            Some((batch, _share)) => Ok(Some((batch, (receiver, reader)))),
            None => joined(reader).await.map(|()| None),
        }
    });
    batches.boxed()
}
