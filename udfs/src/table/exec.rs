//! The execution plan that all table functions share.

use std::any::Any;
use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{
    EquivalenceProperties, LexOrdering, OrderingRequirements, PhysicalExpr, PhysicalSortExpr,
};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties,
    InputDistributionRequirements, Partitioning, PlanProperties, execute_stream,
};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::call::Invocation;
use super::work::Work;

/// What is particular to one table function's execution.
pub trait Operator: Any + Debug + Send + Sync {
    /// The name of its plan node.
    fn name(&self) -> &'static str;

    /// The call that it runs.
    fn invocation(&self) -> &Invocation;

    /// The columns that it emits.
    fn schema(&self) -> SchemaRef;

    /// Which columns of the full result those are.
    fn columns(&self) -> &[usize];

    /// The order that it needs of its only input, if any.
    fn input_ordering(&self) -> Option<LexOrdering> {
        None
    }

    /// The names of the columns by which the full result ascends.
    fn ordering(&self) -> &'static [&'static str] {
        &["idx"]
    }

    /// Whether the first input streams through, rather than being held.
    fn streams(&self) -> bool {
        false
    }

    /// The result. Nothing may be done until it is polled. Rows past `limit` will be dropped.
    fn run(
        self: Arc<Self>,
        inputs: Vec<SendableRecordBatchStream>,
        limit: Option<usize>,
        work: Work,
    ) -> BoxStream<'static, Result<RecordBatch>>;
}

/// Runs an [`Operator`] as one partition, on the whole of each input.
#[derive(Debug)]
pub struct TableExec {
    /// The function's own part.
    pub operator: Arc<dyn Operator>,
    /// The most rows to emit.
    pub limit: Option<usize>,
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl TableExec {
    /// A plan that declares the operator's order, as far as its columns are emitted.
    pub fn new(
        operator: Arc<dyn Operator>,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        limit: Option<usize>,
    ) -> Self {
        let schema = operator.schema();
        let keys = operator
            .ordering()
            .iter()
            .map_while(|name| Column::new_with_schema(name, &schema).ok());
        let ordering: Vec<_> = keys
            .map(|key| PhysicalSortExpr::new_default(Arc::new(key)).nulls_last())
            .collect();
        let held = &inputs[usize::from(operator.streams()).min(inputs.len())..];
        let emission = match inputs.first() {
            Some(x)
                if operator.streams() && !held.iter().any(|y| y.boundedness().is_unbounded()) =>
            {
                x.pipeline_behavior()
            }
            _ => EmissionType::Final,
        };
        let unbounded = inputs
            .iter()
            .map(|input| input.boundedness())
            .find(|b| b.is_unbounded());
        let properties = PlanProperties::new(
            EquivalenceProperties::new_with_orderings(schema, [ordering]),
            Partitioning::UnknownPartitioning(1),
            emission,
            unbounded.unwrap_or(Boundedness::Bounded),
        );
        Self {
            operator,
            limit,
            inputs,
            properties: Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative)),
            metrics: ExecutionPlanMetricsSet::new(),
        }
    }
}

impl DisplayAs for TableExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        let mut details = self.operator.invocation().to_string();
        if let Some(limit) = self.limit {
            details += &format!(", limit={limit}");
        }
        match format {
            DisplayFormatType::TreeRender => f.write_str(&details.replace(", ", "\n")),
            _ => write!(f, "{}: {details}", self.name()),
        }
    }
}

impl ExecutionPlan for TableExec {
    fn name(&self) -> &str {
        self.operator.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.inputs.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![Distribution::SinglePartition; self.inputs.len()])
    }

    fn required_input_ordering(&self) -> Vec<Option<OrderingRequirements>> {
        vec![self.operator.input_ordering().map(Into::into); self.inputs.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(
            Arc::clone(&self.operator),
            inputs,
            self.limit,
        )))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        if partition != 0 {
            return internal_err!("{} has no partition {partition}", self.name());
        }
        let open = |input| execute_stream(Arc::clone(input), Arc::clone(&context));
        let inputs = self.inputs.iter().map(open).collect::<Result<_>>()?;
        let metrics = BaselineMetrics::new(&self.metrics, partition);
        let work = Work::new(self.name(), context, &self.metrics);
        let cancel = work.cancel_on_drop();
        let batches = Arc::clone(&self.operator).run(inputs, self.limit, work);

        // The state is dropped with the last row, which stops the work and frees its memory.
        let state = (batches, self.limit.unwrap_or(usize::MAX), metrics, cancel);
        let limited =
            stream::try_unfold(state, |(mut batches, wanted, metrics, cancel)| async move {
                while wanted > 0
                    && let Some(batch) = batches.try_next().await?
                {
                    let rows = batch.num_rows().min(wanted);
                    if rows > 0 {
                        let batch = batch.slice(0, rows);
                        let batch = batch.record_output(&metrics);
                        return Ok(Some((batch, (batches, wanted - rows, metrics, cancel))));
                    }
                }
                Ok(None)
            });
        let stream = RecordBatchStreamAdapter::new(self.schema(), limited.fuse());
        Ok(make_cooperative(Box::pin(stream)))
    }
}

/// `batch(range)` for each run of `batch_size` rows out of `rows`.
pub(crate) fn in_batches(
    rows: usize,
    batch_size: usize,
    batch: impl Fn(std::ops::Range<usize>) -> Result<RecordBatch> + Send + 'static,
) -> BoxStream<'static, Result<RecordBatch>> {
    let starts = (0..rows).step_by(batch_size);
    stream::iter(starts.map(move |start| batch(start..rows.min(start.saturating_add(batch_size)))))
        .boxed()
}
