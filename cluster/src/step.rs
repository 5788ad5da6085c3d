//! A step of a table function that runs in many tasks, each on its own partition.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{AsArray, RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt64Type};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, LexOrdering, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{
    BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, Distribution, ExecutionPlan, ExecutionPlanProperties,
    InputDistributionRequirements, Partitioning, PlanProperties, common, execute_stream,
};
use datafusion_ragged::internal::{Invocation, KernelContext};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt};

pub(crate) type Plan = Arc<dyn ExecutionPlan>;
pub(crate) type Batches = BoxStream<'static, Result<RecordBatch>>;

/// The option that holds into how many parts a call's work is divided.
pub(crate) const PARTS: &str = "_parts";

/// All that has to be sent for another process to make a step again.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    pub(crate) invocation: Invocation,
    /// The columns of the function's result that the query wants.
    pub(crate) columns: Vec<usize>,
    /// A plan that is no child, so that neither an optimizer nor Ballista's stage planner changes it.
    pub(crate) hidden: Option<Plan>,
}

/// What is particular to one step.
#[async_trait]
pub(crate) trait Step: Debug + Send + Sync {
    fn schema(&self) -> SchemaRef;

    fn ordering(&self) -> Option<LexOrdering> {
        None
    }

    /// How many of the first inputs are divided among the tasks. Every task gets the whole of the others.
    fn divided_inputs(&self) -> usize {
        1
    }

    async fn run(
        self: Arc<Self>,
        inputs: Vec<SendableRecordBatchStream>,
        context: KernelContext,
    ) -> Result<Batches>;
}

/// The name of a step's plan node, and how to make the step for inputs with these columns.
#[derive(Debug)]
pub(crate) struct StepKind {
    pub(crate) name: &'static str,
    pub(crate) bind: Bind,
}

type Bind = fn(&Recipe, &[SchemaRef]) -> Result<Arc<dyn Step>>;

impl StepKind {
    pub(crate) fn plan(&'static self, recipe: Recipe, inputs: Vec<Plan>) -> Result<Plan> {
        let step = (self.bind)(
            &recipe,
            &Vec::from_iter(inputs.iter().map(|input| input.schema())),
        )?;
        let properties = PlanProperties::new(
            EquivalenceProperties::new_with_orderings(step.schema(), step.ordering()),
            Partitioning::UnknownPartitioning(inputs[0].output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Arc::new(StepExec {
            kind: self,
            recipe,
            step,
            inputs,
            properties: Arc::new(properties),
            metrics: ExecutionPlanMetricsSet::new(),
        }))
    }
}

#[derive(Debug)]
pub(crate) struct StepExec {
    kind: &'static StepKind,
    pub(crate) recipe: Recipe,
    step: Arc<dyn Step>,
    inputs: Vec<Plan>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl DisplayAs for StepExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        let partitions = self.properties.partitioning.partition_count();
        write!(
            f,
            "{}: {}, partitions={partitions}",
            self.name(),
            self.recipe.invocation
        )
    }
}

impl ExecutionPlan for StepExec {
    fn name(&self) -> &str {
        self.kind.name
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.inputs.iter().collect()
    }

    /// Ballista gives every task the whole of an input that must be a single partition.
    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let mut required = vec![Distribution::UnspecifiedDistribution; self.step.divided_inputs()];
        required.resize(self.inputs.len(), Distribution::SinglePartition);
        InputDistributionRequirements::new(required)
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.inputs.len()]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, inputs: Vec<Plan>) -> Result<Plan> {
        self.kind.plan(self.recipe.clone(), inputs)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(
        &self,
        partition: usize,
        task: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let open = |(i, input): (usize, &Plan)| match i < self.step.divided_inputs() {
            true => input.execute(partition, Arc::clone(&task)),
            false => execute_stream(Arc::clone(input), Arc::clone(&task)),
        };
        let inputs = self
            .inputs
            .iter()
            .enumerate()
            .map(open)
            .collect::<Result<_>>()?;
        let context = KernelContext::new(self.recipe.invocation.name(), task, &self.metrics);
        let (cancel, metrics) = (
            context.cancel_on_drop(),
            BaselineMetrics::new(&self.metrics, partition),
        );
        let batches = Arc::clone(&self.step)
            .run(inputs, context)
            .try_flatten_stream()
            .map_ok(move |batch| {
                let _held_by_the_stream = &cancel;
                batch.record_output(&metrics)
            });
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            batches.boxed(),
        )))
    }
}

/// A partition for each part, holding its number. Ballista renumbers the partitions that it gives a
/// task, so only a row of data can tell the task which parts are its own.
pub(crate) fn part_numbers(parts: usize) -> Result<Plan> {
    let schema = Arc::new(Schema::new(vec![Field::new(
        "part",
        DataType::UInt64,
        false,
    )]));
    let partition = |part| {
        Ok(vec![RecordBatch::try_new(
            Arc::clone(&schema),
            vec![Arc::new(UInt64Array::from(vec![part]))],
        )?])
    };
    let partitions = (0..parts as u64)
        .map(partition)
        .collect::<Result<Vec<_>>>()?;
    Ok(MemorySourceConfig::try_new_exec(
        &partitions,
        Arc::clone(&schema),
        None,
    )?)
}

/// Reads one partition of [`part_numbers`].
pub(crate) async fn part_number(partition: SendableRecordBatchStream) -> Result<usize> {
    match &common::collect(partition).await?[..] {
        [row] => Ok(row.column(0).as_primitive::<UInt64Type>().value(0) as usize),
        rows => internal_err!("a partition has {} part numbers", rows.len()),
    }
}
