//! Reducing each partition of edges to a summary, such as the forest of its weak components.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning,
    PlanProperties,
};
use datafusion_ragged::internal::{Demand, Invocation, KernelContext, Operator};
use futures::StreamExt;

/// Runs a graph function on each partition apart. Its rows then stand in for those edges.
#[derive(Debug)]
pub(crate) struct SummarizeExec {
    pub(crate) invocation: Invocation,
    operator: Arc<dyn Operator>,
    edges: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl SummarizeExec {
    pub(crate) const NAME: &str = "GraphSummarizeExec";

    pub(crate) fn try_new(invocation: Invocation, edges: Arc<dyn ExecutionPlan>) -> Result<Self> {
        let operator = invocation.bind(&[edges.schema()])?;
        let properties = PlanProperties::new(
            EquivalenceProperties::new(operator.schema()),
            Partitioning::UnknownPartitioning(edges.output_partitioning().partition_count()),
            EmissionType::Final,
            Boundedness::Bounded,
        );
        Ok(Self {
            invocation,
            operator,
            edges,
            properties: Arc::new(properties),
            metrics: ExecutionPlanMetricsSet::new(),
        })
    }
}

impl DisplayAs for SummarizeExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {}", Self::NAME, self.invocation)
    }
}

impl ExecutionPlan for SummarizeExec {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.edges]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::try_new(
            self.invocation.clone(),
            children.remove(0),
        )?))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(
        &self,
        partition: usize,
        task: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let edges = self.edges.execute(partition, Arc::clone(&task))?;
        let context = KernelContext::new(Self::NAME, task, &self.metrics);
        let cancel = context.cancel_on_drop();
        let demand = Demand {
            columns: (0..self.schema().fields().len()).collect(),
            limit: None,
            filter: None,
        };
        let batches = Arc::clone(&self.operator)
            .run(vec![edges], demand, context)
            .inspect(move |_| {
                let _held_by_the_stream = &cancel;
            });
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            batches,
        )))
    }
}
