//! Keeping batches of paths as small as a graph function makes them.
//!
//! It ends a batch at some megabytes, however few rows that is. DataFusion's repartitioning and its
//! filter would join those into batches of 8,192 rows again, outside the memory pool. With long paths
//! that is gigabytes.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties, Partitioning};
use datafusion_ragged::internal::TableExec;

#[derive(Debug)]
pub(crate) struct SmallPathBatches;

impl PhysicalOptimizerRule for SmallPathBatches {
    fn name(&self) -> &str {
        "ragged_small_path_batches"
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
            if let Some(exchange) = node.downcast_ref::<RepartitionExec>()
                && matches!(node.output_partitioning(), Partitioning::RoundRobinBatch(_))
                && has_paths(exchange.input())
            {
                return Ok(Transformed::yes(Arc::clone(exchange.input())));
            }
            match node.downcast_ref::<FilterExec>() {
                // A filter passes on, as it is, a batch that has at least this many rows.
                Some(filter) if has_paths(&node) => {
                    Ok(Transformed::yes(Arc::new(filter.with_batch_size(1)?) as _))
                }
                _ => Ok(Transformed::no(node)),
            }
        })
        .data()
    }
}

fn has_paths(plan: &Arc<dyn ExecutionPlan>) -> bool {
    match plan.downcast_ref::<TableExec>() {
        Some(call) => !call.costly_columns().is_empty(),
        None => {
            (plan.is::<FilterExec>() || plan.is::<ProjectionExec>())
                && (plan.schema().fields().iter()).any(|field| field.data_type().is_nested())
                && has_paths(plan.children()[0])
        }
    }
}
