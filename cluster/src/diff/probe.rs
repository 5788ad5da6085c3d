//! The parallel half of the difference.

use std::any::Any;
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
use datafusion_ragged::internal::{DiffOperator, Invocation, KernelContext, Operator, from_kernel};
use futures::{Stream, TryFutureExt, TryStreamExt, stream};
use ragged_kernels::diff::TableDiff;
use tokio::sync::OnceCell;

use super::layout::{leading_fields, part_order};

/// Scans and probes the part of `x` that each id names, against the whole of `y`.
#[derive(Clone, Debug)]
pub(crate) struct ProbeExec {
    pub(crate) invocation: Invocation,
    operator: Arc<dyn Operator>,
    /// Not a child, so that neither an optimizer nor Ballista's stage planner reorders its rows.
    pub(crate) x: Arc<dyn ExecutionPlan>,
    /// The columns of the difference that the query wants, but for `idx`.
    pub(crate) columns: Vec<usize>,
    partition_ids: Arc<dyn ExecutionPlan>,
    y: Arc<dyn ExecutionPlan>,
    /// Shared by the parts of one task.
    diff: Arc<OnceCell<Arc<TableDiff>>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl ProbeExec {
    pub(crate) const NAME: &str = "ListDiffProbeExec";

    pub(crate) fn try_new(
        invocation: Invocation,
        x: Arc<dyn ExecutionPlan>,
        partition_ids: Arc<dyn ExecutionPlan>,
        y: Arc<dyn ExecutionPlan>,
        columns: Vec<usize>,
    ) -> Result<Self> {
        // Positions within a part are always Int64, whatever `idx` is in the end.
        let mut wide = invocation.clone();
        wide.options.0.remove("idx_type");
        let operator = wide.bind(&[x.schema(), y.schema()])?;
        let full = operator.schema();
        let carried = columns
            .iter()
            .map(|column| full.field(*column).clone().with_nullable(true));
        let schema = Schema::new(
            leading_fields()
                .into_iter()
                .chain(carried)
                .collect::<Vec<_>>(),
        );
        let properties = PlanProperties::new(
            EquivalenceProperties::new_with_orderings(Arc::new(schema), [part_order()]),
            Partitioning::UnknownPartitioning(
                partition_ids.output_partitioning().partition_count(),
            ),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Self {
            invocation,
            operator,
            x,
            columns,
            partition_ids,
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
        let partition_ids = common::collect(
            self.partition_ids
                .execute(partition, Arc::clone(&context))?,
        )
        .await?;
        let [partition_id] = &partition_ids[..] else {
            return internal_err!("partition {partition} has {} ids", partition_ids.len());
        };
        let part = partition_id.column(0).as_primitive::<UInt64Type>().value(0);
        let diff = Arc::clone(
            self.diff
                .get_or_try_init(|| self.hash_y(Arc::clone(&context)))
                .await?,
        );
        let x = self.x.execute(part as usize, without_stealing(&context))?;
        let (schema, parts) = (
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
                    return Ok(Some((tagged(schema, closing, part, parts)?, None)));
                };
                let kept = diff.filter(&batch, rows).map_err(from_kernel)?;
                Ok(Some((
                    tagged(schema, kept.columns().to_vec(), part, 0)?,
                    Some((x, rows + batch.num_rows())),
                )))
            }
        }))
    }

    async fn hash_y(&self, context: Arc<TaskContext>) -> Result<Arc<TableDiff>> {
        let y = execute_stream(Arc::clone(&self.y), Arc::clone(&context))?;
        let context = KernelContext::new(Self::NAME, context, &self.metrics);
        let _cancel = context.cancel_on_drop();
        let Some(operator) = (self.operator.as_ref() as &dyn Any).downcast_ref::<DiffOperator>()
        else {
            return internal_err!("{} is no difference", self.invocation);
        };
        let position_first = [&[operator.schema().index_of("idx")?], &self.columns[..]].concat();
        Ok(Arc::new(operator.load(y, &position_first, &context).await?))
    }
}

/// `columns` start with the positions.
fn tagged(
    schema: SchemaRef,
    mut columns: Vec<ArrayRef>,
    part: u64,
    parts: u64,
) -> Result<RecordBatch> {
    let rows = columns[0].len();
    columns.insert(0, Arc::new(UInt64Array::from_value(part, rows)));
    columns.insert(2, Arc::new(UInt64Array::from_value(parts, rows)));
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
            "{}: parts={}",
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
        vec![&self.partition_ids, &self.y]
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
        let Ok([partition_ids, y]) = <[_; 2]>::try_from(children) else {
            return internal_err!("{} has two children", Self::NAME);
        };
        Ok(Arc::new(Self::try_new(
            self.invocation.clone(),
            Arc::clone(&self.x),
            partition_ids,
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
