//! Probing in the partitions that read the result.
//!
//! Where a query does not need a difference in order, DataFusion deals its batches out to all cores.
//! Each batch then passes through three tasks, and the cores mostly wait for each other. Here each
//! partition takes a batch of `x` and probes it itself.

use std::any::Any;
use std::fmt::{self, Debug, Formatter};
use std::sync::{Arc, Mutex};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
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
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use ragged_kernels::diff::{Repeats, TableDiff};

use super::operator::{DiffOperator, numbered};
use crate::error::from_kernel;
use crate::lock::lock;
use crate::table::context::joined;
use crate::table::exec::node::TableExec;
use crate::table::exec::share::share;

/// Replaces each round-robin repartitioning of a difference. It has to follow DataFusion's own rules,
/// and is only for plans that run in one process.
#[derive(Debug)]
pub struct ShareDifferences;

impl PhysicalOptimizerRule for ShareDifferences {
    fn name(&self) -> &str {
        "ragged_share_differences"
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
                && whole_difference(exec.input()).is_some()
            {
                let shared = SharedDiffExec::new(Arc::clone(exec.input()), *partitions);
                return Ok(Transformed::yes(Arc::new(shared)));
            }
            Ok(Transformed::no(node))
        })
        .data()
    }
}

/// The parts of `plan`, if it is a difference whose rows can be probed in any order. The first
/// rows of a limit, and the earliest of some repeats, are found only in order.
fn whole_difference(plan: &Arc<dyn ExecutionPlan>) -> Option<(&TableExec, Arc<DiffOperator>)> {
    let table = plan.downcast_ref::<TableExec>()?;
    let operator: Arc<dyn Any + Send + Sync> = table.operator.clone();
    let operator: Arc<DiffOperator> = operator.downcast().ok()?;
    (table.demand.limit.is_none() && operator.repeats == Repeats::Ignore)
        .then_some((table, operator))
}

/// What a partition gets when it is its turn.
enum Turn {
    /// A batch of `x`, with the number of rows before it.
    Probe(Arc<TableDiff>, RecordBatch, usize),
    /// Rows of the result, if `y` has spilled.
    Kept(RecordBatch),
}

/// Runs its input, which is a difference, as several partitions. Each one's rows keep their order.
struct SharedDiffExec {
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    /// The first partition to be executed makes the streams of all.
    unclaimed: Mutex<Vec<Option<SendableRecordBatchStream>>>,
}

impl SharedDiffExec {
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
        let Some((table, operator)) = whole_difference(&self.input) else {
            return internal_err!("{} is not above a difference", self.name());
        };
        let (mut inputs, context) = table.open(task)?;
        let (x, y) = (inputs.remove(0), inputs.remove(0));
        let (columns, time) = (table.demand.columns.clone(), context.time.clone());
        let cancel = Arc::new(context.cancel_on_drop());
        // In a task of its own, as polling `y` may take long.
        let start = async move {
            let diff = operator.load(y, &columns, &context).await?;
            if diff.is_spilled() {
                return Ok(operator
                    .filter(diff, x, context)
                    .await?
                    .map_ok(Turn::Kept)
                    .boxed());
            }
            let x = numbered(x, context.batch_size());
            Ok(
                x.map_ok(move |(batch, before)| Turn::Probe(Arc::clone(&diff), batch, before))
                    .boxed(),
            )
        };
        let probes = async { joined(SpawnedTask::spawn(start)).await };
        let shares = share(probes.try_flatten_stream().boxed(), self.partitions());
        let streams = shares.into_iter().enumerate().map(|(partition, probes)| {
            let time = time.clone();
            let kept = probes.map(move |turn| match turn? {
                Turn::Probe(diff, batch, before) => {
                    let _timer = time.timer();
                    diff.filter(&batch, before).map_err(from_kernel)
                }
                Turn::Kept(batch) => Ok(batch),
            });
            Some(table.emit(partition, kept.boxed(), Arc::clone(&cancel)))
        });
        Ok(streams.collect())
    }
}

impl Debug for SharedDiffExec {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.debug_tuple(self.name()).field(&self.input).finish()
    }
}

impl DisplayAs for SharedDiffExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        if format != DisplayFormatType::TreeRender {
            write!(f, "{}: ", self.name())?;
        }
        write!(f, "partitions={}", self.partitions())
    }
}

impl ExecutionPlan for SharedDiffExec {
    fn name(&self) -> &str {
        "SharedDiffExec"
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
