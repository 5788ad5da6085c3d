//! Handing a call's result straight to the partitions that read it.
//!
//! Where a query does not need a result in order, DataFusion deals its batches out to all cores. Each batch
//! then passes through three tasks and is copied, and the cores mostly wait for each other. Here each partition
//! takes the next batch when it is free, and an operator may leave a part of its work to that partition.

use std::fmt::{self, Debug, Formatter};
use std::sync::{Arc, Mutex};

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, internal_err};
use datafusion::config::ConfigOptions;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties,
};

use super::node::TableExec;
use crate::lock::lock;

/// Replaces each round-robin repartitioning of a call. It has to follow DataFusion's own rules,
/// and is only for plans that run in one process.
#[derive(Debug)]
pub struct ShareResults;

impl PhysicalOptimizerRule for ShareResults {
    fn name(&self) -> &str {
        "ragged_share_results"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|node| {
            if let Some(exec) = node.downcast_ref::<RepartitionExec>()
                && let Partitioning::RoundRobinBatch(partitions) = exec.partitioning()
                && whole_call(exec.input()).is_some()
            {
                let shared = SharedExec::new(Arc::clone(exec.input()), *partitions);
                return Ok(Transformed::yes(Arc::new(shared)));
            }
            Ok(Transformed::no(node))
        })
        .data()
    }
}

/// The first rows of a limit are found only in order.
fn whole_call(plan: &Arc<dyn ExecutionPlan>) -> Option<&TableExec> {
    (plan.downcast_ref::<TableExec>()).filter(|table| table.demand.limit.is_none())
}

/// Runs its input, which is a call, as several partitions. Each one's rows keep their order.
struct SharedExec {
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    /// The first partition to be executed makes the streams of all.
    unclaimed: Mutex<Vec<Option<SendableRecordBatchStream>>>,
}

impl SharedExec {
    fn new(input: Arc<dyn ExecutionPlan>, partitions: usize) -> Self {
        let properties = PlanProperties::clone(input.properties());
        let properties =
            properties.with_partitioning(Partitioning::UnknownPartitioning(partitions));
        Self {
            input,
            properties: Arc::new(properties),
            unclaimed: Mutex::default(),
        }
    }

    fn partitions(&self) -> usize {
        self.properties.partitioning.partition_count()
    }

    fn open(&self, task: Arc<TaskContext>) -> Result<Vec<Option<SendableRecordBatchStream>>> {
        let Some(table) = whole_call(&self.input) else {
            return internal_err!("{} is not above a call", self.name());
        };
        let (inputs, context) = table.open(task)?;
        let (operator, cancel) = (
            Arc::clone(&table.operator),
            Arc::new(context.cancel_on_drop()),
        );
        let shares = operator.run_shared(inputs, table.demand.clone(), context, self.partitions());
        let emit = |(partition, batches)| Some(table.emit(partition, batches, Arc::clone(&cancel)));
        Ok(shares.into_iter().enumerate().map(emit).collect())
    }
}

impl Debug for SharedExec {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_tuple(self.name()).field(&self.input).finish()
    }
}

impl DisplayAs for SharedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        if format != DisplayFormatType::TreeRender {
            write!(f, "{}: ", self.name())?;
        }
        write!(f, "partitions={}", self.partitions())
    }
}

impl ExecutionPlan for SharedExec {
    fn name(&self) -> &str {
        "SharedExec"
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
        Ok(Arc::new(Self::new(children.remove(0), self.partitions())))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(
        &self,
        partition: usize,
        task: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let mut unclaimed = lock(&self.unclaimed);
        if unclaimed.iter().all(Option::is_none) {
            *unclaimed = self.open(task)?;
        }
        match unclaimed.get_mut(partition).and_then(Option::take) {
            Some(stream) => Ok(stream),
            None => internal_err!("{} has no partition {partition} left", self.name()),
        }
    }
}
