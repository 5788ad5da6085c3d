//! Reading a relation in its own order, which positions count in.
//!
//! Round-robin repartitioning, work stealing between file streams and the splitting of memory tables
//! each scramble rows. So `x` is planned apart, as if for one core, and then sealed off from the
//! optimizer of the query around it.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::catalog::Session;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::physical_plan::{FileScanConfig, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryReservation};
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning,
    PlanProperties,
};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use tokio::sync::mpsc;

use super::work::joined;

/// The stored bytes in one piece of a file scan, and the decoded bytes and batches that a piece may
/// run ahead of its turn. Pieces decode in parallel as far as they fit.
const PIECE_BYTES: u64 = 16 << 20;
const AHEAD_BYTES: usize = 64 << 20;
const AHEAD_BATCHES: usize = 256;

/// A plan whose partitions, one after another, hold the rows of `x` in order.
pub async fn plan_in_order(
    session: &dyn Session,
    x: &LogicalPlan,
) -> Result<Arc<dyn ExecutionPlan>> {
    let Some(state) = session.as_any().downcast_ref::<SessionState>() else {
        return plan_err!("list_diff: ordering `x` needs DataFusion's own SessionState");
    };
    let mut serial = state.clone();
    let execution = &mut serial.config_mut().options_mut().execution;
    execution.target_partitions = 1;
    execution.split_file_groups_by_statistics = false;
    let plan = serial.create_physical_plan(x).await?;

    let (cores, optimizer) = (
        state.config().target_partitions(),
        &state.config_options().optimizer,
    );
    let Some(scan) =
        plain_file_scan(&plan).filter(|_| cores > 1 && optimizer.repartition_file_scans)
    else {
        return Ok(plan);
    };
    let files = scan.file_groups.iter().flat_map(|group| group.iter());
    let bytes: u64 = files.map(|file| file.effective_size()).sum();
    let pieces = cores.max((bytes / PIECE_BYTES) as usize);
    // Told of no ordering, a source cuts its files into consecutive ranges, if its format allows.
    let split = (scan.file_source).repartitioned(
        pieces,
        optimizer.repartition_file_min_size,
        None,
        scan,
    )?;
    let Some(split) = split.or_else(|| whole_files(scan, pieces)) else {
        return Ok(plan);
    };
    let split = FileScanConfigBuilder::from(split)
        .with_preserve_order(true)
        .build();
    plan.transform_up(|node| match node.is::<DataSourceExec>() {
        true => Ok(Transformed::yes(DataSourceExec::from_data_source(
            split.clone(),
        ))),
        false => Ok(Transformed::no(node)),
    })
    .data()
}

/// Runs of consecutive files, for those that are too small to cut, or compressed.
fn whole_files(scan: &FileScanConfig, pieces: usize) -> Option<FileScanConfig> {
    let [group] = &scan.file_groups[..] else {
        return None;
    };
    (group.len() > 1).then(|| {
        let runs = group.files().chunks(group.len().div_ceil(pieces));
        FileScanConfigBuilder::from(scan.clone())
            .with_file_groups(runs.map(|files| files.to_vec().into()).collect())
            .build()
    })
}

/// The file scan under `plan`, if nothing above it depends on which rows share a partition.
fn plain_file_scan(plan: &Arc<dyn ExecutionPlan>) -> Option<&FileScanConfig> {
    if plan.fetch().is_some() {
        return None;
    }
    if plan.is::<FilterExec>() || plan.is::<ProjectionExec>() {
        return plain_file_scan(plan.children()[0]);
    }
    let scan = plan
        .downcast_ref::<DataSourceExec>()?
        .data_source()
        .downcast_ref::<FileScanConfig>()?;
    scan.output_partitioning.is_none().then_some(scan)
}

/// Emits its input's partitions one after another, reading some ahead.
#[derive(Debug)]
pub(super) struct OrderedInputExec {
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
}

impl OrderedInputExec {
    pub(super) fn new(input: Arc<dyn ExecutionPlan>) -> Self {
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
            "pieces={}",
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

    /// Declines the change: the input is a child only so that `EXPLAIN` shows it.
    fn with_new_children(
        self: Arc<Self>,
        _: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(reset_plan_states(Arc::clone(
            &self.input,
        ))?)))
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
        let mut pieces = partitions.map(move |partition| {
            let batches = input.execute(partition, Arc::clone(&context))?;
            Ok(read_ahead(batches, reservation.new_empty(), budget))
        });
        let mut started = std::collections::VecDeque::new();
        let in_turn = std::iter::from_fn(move || -> Option<Result<_>> {
            started.extend(pieces.by_ref().take(cores - started.len()));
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
