//! The parallel half of the difference.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, AsArray, Int64Array, RecordBatch, UInt64Array, new_null_array,
};
use datafusion::arrow::datatypes::{Schema, SchemaRef, UInt64Type};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties,
    InputDistributionRequirements, Partitioning, PlanProperties, common, execute_stream,
};
use datafusion_ragged::IdxType;
use datafusion_ragged::internal::{Work, from_kernel, load_y};
use futures::{Stream, TryFutureExt, TryStreamExt, stream};
use ragged_kernels::diff::TableDiff;
use tokio::sync::OnceCell;

use super::{leading_fields, piece_order};

/// Scans and probes the piece of `x` that each ticket names, against the whole of `y`.
#[derive(Clone, Debug)]
pub(crate) struct ProbeExec {
    /// Not a child, so that neither an optimizer nor Ballista's stage planner reorders its rows.
    pub(crate) x: Arc<dyn ExecutionPlan>,
    /// The columns of the difference that the query wants.
    pub(crate) columns: Vec<usize>,
    tickets: Arc<dyn ExecutionPlan>,
    y: Arc<dyn ExecutionPlan>,
    /// Shared by the pieces of one task.
    diff: Arc<OnceCell<Arc<TableDiff>>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl ProbeExec {
    pub(crate) const NAME: &str = "ListDiffProbeExec";

    pub(crate) fn try_new(
        x: Arc<dyn ExecutionPlan>,
        tickets: Arc<dyn ExecutionPlan>,
        y: Arc<dyn ExecutionPlan>,
        columns: Vec<usize>,
    ) -> Result<Self> {
        let full = TableDiff::try_new(&x.schema(), &y.schema(), IdxType::Int64)
            .map_err(from_kernel)?
            .schema();
        let carried =
            carried(&columns).map(|column| full.field(column).clone().with_nullable(true));
        let schema = Schema::new(
            leading_fields()
                .into_iter()
                .chain(carried)
                .collect::<Vec<_>>(),
        );
        let properties = PlanProperties::new(
            EquivalenceProperties::new_with_orderings(Arc::new(schema), [piece_order()]),
            Partitioning::UnknownPartitioning(tickets.output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Self {
            x,
            columns,
            tickets,
            y,
            diff: Arc::default(),
            properties: Arc::new(properties),
            metrics: ExecutionPlanMetricsSet::new(),
        })
    }

    async fn probe(
        self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<impl Stream<Item = Result<RecordBatch>>> {
        let tickets =
            common::collect(self.tickets.execute(partition, Arc::clone(&context))?).await?;
        let [ticket] = &tickets[..] else {
            return internal_err!("partition {partition} has {} tickets", tickets.len());
        };
        let piece = ticket.column(0).as_primitive::<UInt64Type>().value(0);
        let diff = Arc::clone(
            self.diff
                .get_or_try_init(|| self.hash_y(Arc::clone(&context)))
                .await?,
        );
        let x = self.x.execute(piece as usize, without_stealing(&context))?;
        let (schema, pieces) = (
            self.schema(),
            self.x.output_partitioning().partition_count() as u64,
        );

        Ok(stream::try_unfold(Some((x, 0)), move |state| {
            let (diff, schema) = (Arc::clone(&diff), Arc::clone(&schema));
            async move {
                let Some((mut x, rows)) = state else {
                    return Ok(None);
                };
                let Some(batch) = x.try_next().await? else {
                    let mut closing: Vec<ArrayRef> =
                        vec![Arc::new(Int64Array::from(vec![rows as i64]))];
                    closing.extend(
                        schema.fields()[3..]
                            .iter()
                            .map(|field| new_null_array(field.data_type(), 1)),
                    );
                    return Ok(Some((tagged(schema, closing, piece, pieces)?, None)));
                };
                let kept = diff.filter(&batch, rows).map_err(from_kernel)?;
                Ok(Some((
                    tagged(schema, kept.columns().to_vec(), piece, 0)?,
                    Some((x, rows + batch.num_rows())),
                )))
            }
        }))
    }

    async fn hash_y(&self, context: Arc<TaskContext>) -> Result<Arc<TableDiff>> {
        let y = execute_stream(Arc::clone(&self.y), Arc::clone(&context))?;
        let work = Work::new(Self::NAME, context, &self.metrics);
        let _cancel = work.cancel_on_drop();
        let diff = load_y(&work, &self.x.schema(), y, IdxType::Int64).await?;
        let position_first: Vec<usize> = [1].into_iter().chain(carried(&self.columns)).collect();
        Ok(Arc::new(
            diff.project(&position_first).map_err(from_kernel)?,
        ))
    }
}

/// The wanted columns that follow the leading ones: all but `idx`.
fn carried(columns: &[usize]) -> impl Iterator<Item = usize> {
    columns.iter().copied().filter(|column| *column != 1)
}

/// `columns` start with the positions.
fn tagged(
    schema: SchemaRef,
    mut columns: Vec<ArrayRef>,
    piece: u64,
    pieces: u64,
) -> Result<RecordBatch> {
    let rows = columns[0].len();
    columns.insert(0, Arc::new(UInt64Array::from_value(piece, rows)));
    columns.insert(2, Arc::new(UInt64Array::from_value(pieces, rows)));
    Ok(RecordBatch::try_new(schema, columns)?)
}

/// A scan that runs without its sibling partitions would otherwise take over their files.
fn without_stealing(context: &TaskContext) -> Arc<TaskContext> {
    let mut config = context.session_config().clone();
    config
        .options_mut()
        .execution
        .enable_file_stream_work_stealing = false;
    Arc::new(
        TaskContext::default()
            .with_session_config(config)
            .with_runtime(context.runtime_env()),
    )
}

impl DisplayAs for ProbeExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}: pieces={}",
            Self::NAME,
            self.x.output_partitioning().partition_count()
        )
    }
}

impl ExecutionPlan for ProbeExec {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.tickets, &self.y]
    }

    /// Ballista gives every task the whole of an input that must be a single partition.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![
            Distribution::UnspecifiedDistribution,
            Distribution::SinglePartition,
        ])
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; 2]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Ok([tickets, y]) = <[_; 2]>::try_from(children) else {
            return internal_err!("{} has two children", Self::NAME);
        };
        Ok(Arc::new(Self::try_new(
            Arc::clone(&self.x),
            tickets,
            y,
            self.columns.clone(),
        )?))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let batches = self.clone().probe(partition, context).try_flatten_stream();
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            batches,
        )))
    }
}
