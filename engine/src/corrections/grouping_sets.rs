//! `WHERE day = 1 GROUP BY ROLLUP (day)` gives its total in several rows.
//!
//! A key that is constant or sorted in the input is still taken to be so after the partial aggregate, where
//! some of the sets have made it NULL. The final aggregate then emits a group before it has all of it.
//! <https://docs.rs/datafusion-physical-plan/55.3.0/src/datafusion_physical_plan/aggregates/mod.rs.html#1022>

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;

use super::opaque;

pub(super) fn correct(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_up(|node| {
        let aggregate = node.downcast_ref::<AggregateExec>();
        let sets = aggregate.map_or(&[][..], |aggregate| aggregate.group_expr().groups());
        if !sets.iter().flatten().any(|is_null| *is_null) {
            return Ok(Transformed::no(node));
        }
        let is_padded = |key: usize| sets.iter().any(|set| set.get(key) == Some(&true));
        opaque::hide_physical(Arc::clone(&node), is_padded).map(Transformed::yes)
    })
    .data()
}
