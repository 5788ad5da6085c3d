//! `GROUP BY ... ORDER BY max(x) LIMIT 1000000000000` ends the process.
//!
//! An aggregate that keeps only its best groups allocates room for all of them at once, outside the
//! memory pool. That cannot be shown in a test's own process, so only the correction has a test.
//! <https://docs.rs/datafusion-physical-plan/55.3.0/src/datafusion_physical_plan/aggregates/topk/priority_map.rs.html>

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;

/// Room for this many takes some megabytes.
const MOST_GROUPS: usize = 1 << 16;

/// Past that, the aggregate keeps all groups, and the sort above it still applies the limit.
pub(super) fn correct(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_up(|node| match node.downcast_ref::<AggregateExec>() {
        Some(groups)
            if groups
                .limit_options()
                .is_some_and(|best| best.limit > MOST_GROUPS) =>
        {
            Ok(Transformed::yes(
                Arc::new(groups.with_new_limit_options(None)) as _,
            ))
        }
        _ => Ok(Transformed::no(node)),
    })
    .data()
}
