//! The execution plan that all table functions share.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_err};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::utils::{collect_columns, conjunction_opt};
use datafusion::physical_expr::{
    EquivalenceProperties, OrderingRequirements, PhysicalExpr, PhysicalSortExpr,
};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::filter_pushdown::{
    ChildPushdownResult, FilterPushdownPhase, FilterPushdownPropagation,
};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties,
    InputDistributionRequirements, Partitioning, PlanProperties, execute_stream,
};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use crate::table::context::KernelContext;
use crate::table::function::Invocation;
use crate::table::operator::{Demand, Operator};

/// Runs an [`Operator`] as one partition, on the whole of each input.
#[derive(Debug)]
pub struct TableExec {
    /// The function and its options.
    pub invocation: Invocation,
    /// The function's own part.
    pub operator: Arc<dyn Operator>,
    /// What to emit.
    pub demand: Demand,
    inputs: Vec<Arc<dyn ExecutionPlan>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl TableExec {
    /// A plan that declares the operator's order, as far as its columns are emitted.
    pub fn try_new(
        invocation: Invocation,
        operator: Arc<dyn Operator>,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        demand: Demand,
    ) -> Result<Self> {
        let schema = Arc::new(operator.schema().project(&demand.columns)?);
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
        Ok(Self {
            invocation,
            operator,
            demand,
            inputs,
            properties: Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative)),
            metrics: ExecutionPlanMetricsSet::new(),
        })
    }

    /// Where the columns are whose values can be far larger than the others, if the query reads any.
    pub fn costly_columns(&self) -> Vec<usize> {
        let names = self.operator.costly_columns().iter();
        names
            .filter_map(|name| self.schema().index_of(name).ok())
            .collect()
    }

    /// Starts one execution.
    pub(crate) fn open(
        &self,
        task: Arc<TaskContext>,
    ) -> Result<(Vec<SendableRecordBatchStream>, KernelContext)> {
        let open = |input| execute_stream(Arc::clone(input), Arc::clone(&task));
        let inputs = self.inputs.iter().map(open).collect::<Result<_>>()?;
        Ok((
            inputs,
            KernelContext::new(self.invocation.name(), task, &self.metrics),
        ))
    }

    /// The operator's `batches` as a `partition` of this plan, which keeps `held` until it ends.
    pub(crate) fn emit(
        &self,
        partition: usize,
        batches: BoxStream<'static, Result<RecordBatch>>,
        held: impl Send + 'static,
    ) -> SendableRecordBatchStream {
        let metrics = BaselineMetrics::new(&self.metrics, partition);
        let help = &self.invocation.function.help;
        let batches = batches.map_err(|error| help.add_to(error));

        // The state is dropped with the last row, which stops the work and frees its memory.
        let state = (
            batches,
            self.demand.limit.unwrap_or(usize::MAX),
            metrics,
            held,
        );
        let limited =
            stream::try_unfold(state, |(mut batches, wanted, metrics, held)| async move {
                while wanted > 0
                    && let Some(batch) = batches.try_next().await?
                {
                    let rows = batch.num_rows().min(wanted);
                    if rows > 0 {
                        let batch = batch.slice(0, rows);
                        let batch = batch.record_output(&metrics);
                        return Ok(Some((batch, (batches, wanted - rows, metrics, held))));
                    }
                }
                Ok(None)
            });
        let stream = RecordBatchStreamAdapter::new(self.schema(), limited.fuse());
        make_cooperative(Box::pin(stream))
    }

    fn rebuilt(
        &self,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        demand: Demand,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (invocation, operator) = (self.invocation.clone(), Arc::clone(&self.operator));
        Ok(Arc::new(Self::try_new(
            invocation, operator, inputs, demand,
        )?))
    }
}

impl DisplayAs for TableExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        let mut details = self.invocation.to_string();
        if let Some(limit) = self.demand.limit {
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
        self.rebuilt(inputs, self.demand.clone())
    }

    /// Passes the filters above on to the operator as a hint. They are still applied above.
    fn handle_child_pushdown_result(
        &self,
        phase: FilterPushdownPhase,
        pushed: ChildPushdownResult,
        _: &ConfigOptions,
    ) -> Result<FilterPushdownPropagation<Arc<dyn ExecutionPlan>>> {
        let filters = Vec::from_iter(
            pushed
                .parent_filters
                .iter()
                .map(|parent| Arc::clone(&parent.filter)),
        );
        let unsupported = FilterPushdownPropagation::all_unsupported(pushed);
        let costly = self.costly_columns();
        if costly.is_empty() || phase != FilterPushdownPhase::Pre || self.demand.limit.is_some() {
            return Ok(unsupported);
        }
        let usable = filters.into_iter().filter(|filter| {
            !is_volatile(filter)
                && collect_columns(filter)
                    .iter()
                    .all(|column| !costly.contains(&column.index()))
        });
        let demand = Demand {
            filter: conjunction_opt(usable),
            ..self.demand.clone()
        };
        Ok(unsupported.with_updated_node(self.rebuilt(self.inputs.clone(), demand)?))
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
        let (inputs, context) = self.open(context)?;
        let cancel = context.cancel_on_drop();
        let batches = Arc::clone(&self.operator).run(inputs, self.demand.clone(), context);
        Ok(self.emit(partition, batches, cancel))
    }
}
