//! Telling Ballista where to cut a plan into stages.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::physical_expr::PhysicalSortExpr;
use datafusion::physical_expr::expressions::lit;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion_ragged::internal::unseal;

/// `plan` as stages of its own, whose output is merged into one partition.
///
/// A merge on a constant keeps no order. It stands here because Ballista ends a stage at a merge and
/// leaves the plan below it alone, where below a coalesce it would optimize that plan again.
pub(crate) fn staged(plan: Arc<dyn ExecutionPlan>) -> Arc<dyn ExecutionPlan> {
    Arc::new(SortPreservingMergeExec::new(
        [PhysicalSortExpr::new_default(lit(true))].into(),
        plan,
    ))
}

/// The scheduler's last rule. It shows Ballista the arguments' real plans, so that it can cut them.
#[derive(Debug)]
pub(crate) struct ReadyForStages;

impl PhysicalOptimizerRule for ReadyForStages {
    fn name(&self) -> &str {
        "ragged_stages"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        unseal(plan)?.transform_up(stage_fragile_branches).data()
    }
}

/// A task of a union gets no partitions of the other branches. A sort with no partitions panics, and
/// Ballista then retries the task for ever. A branch of constants is replaced by a node with other
/// metrics, for which the scheduler drops the task's result. So either becomes a stage of its own.
fn stage_fragile_branches(
    node: Arc<dyn ExecutionPlan>,
) -> Result<Transformed<Arc<dyn ExecutionPlan>>> {
    if !node.is::<UnionExec>() {
        return Ok(Transformed::no(node));
    }
    node.map_children(|branch| {
        let is_split = branch.output_partitioning().partition_count() > 1;
        let is_fragile = |node: &Arc<dyn ExecutionPlan>| {
            Ok(is_split && node.is::<SortExec>()
                || node.is::<PlaceholderRowExec>()
                || node.is::<EmptyExec>())
        };
        if !branch.exists(is_fragile)? {
            return Ok(Transformed::no(branch));
        }
        Ok(Transformed::yes(match branch.output_ordering().cloned() {
            Some(order) => Arc::new(SortPreservingMergeExec::new(order, branch)),
            None => staged(branch),
        }))
    })
}
