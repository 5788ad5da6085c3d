//! The optimizer fails on some valid queries, with a whole plan or a column of its own for a message.
//!
//! Those are many faults, and each is rare. None gives a wrong answer, so they get one refusal that
//! says how to get past them. <https://github.com/apache/datafusion/issues?q=SanityCheckPlan>

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, plan_datafusion_err};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};

use super::rule::{SharedRule, around};

pub(super) fn explained(rule: SharedRule) -> SharedRule {
    around(rule, |plan, rewrite| {
        rewrite(plan).map_err(|error| match error.find_root() {
            DataFusionError::SchemaError(..) | DataFusionError::Internal(_) => refusal(&error),
            DataFusionError::Plan(fault) if fault.starts_with("Window schema") => refusal(&error),
            _ => error,
        })
    })
}

/// `error` arose while a physical plan was made.
pub(super) fn explain_physical(error: DataFusionError) -> DataFusionError {
    match error.find_root() {
        DataFusionError::Plan(plan) if plan.contains("does not satisfy") => refusal(
            &plan_datafusion_err!("its plan does not sort or partition as it has to"),
        ),
        DataFusionError::Internal(_) => refusal(&error),
        _ => error,
    }
}

/// A window that cannot tell that its input is sorted would fail only once it runs.
pub(super) fn check_windows(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.apply(|node| {
        let bounded = node
            .downcast_ref()
            .map(BoundedWindowAggExec::partition_by_sort_keys);
        let keys = bounded.or_else(|| {
            node.downcast_ref()
                .map(WindowAggExec::partition_by_sort_keys)
        });
        keys.transpose().map_err(|error| refusal(&error))?;
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(plan)
}

fn refusal(cause: &DataFusionError) -> DataFusionError {
    let cause = cause.find_root().message();
    plan_datafusion_err!(
        "this query is not supported, as DataFusion's optimizer fails on it. Store a part of it with \
         CREATE TABLE ... AS, and query that. The failure: {}",
        cause.lines().next().unwrap_or_default()
    )
}
