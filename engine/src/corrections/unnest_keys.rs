//! `unnest` repeats rows, but the optimizer still takes the keys of its input for unique.
//!
//! So after a `GROUP BY` and an `unnest`, it drops a `DISTINCT`, a key of a sort or a group, or a join.
//! <https://github.com/apache/datafusion/issues/24787>
//!
//! It works out the keys anew whenever a plan changes, so they are hidden for good below the `unnest`.

use std::cell::Cell;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::{LogicalPlan, Unnest};
use datafusion::sql::sqlparser::ast::TableFactor;

use super::opaque::{hide_columns, hides_columns};
use super::rule::Rewritten;

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    let mut has_changed = false;
    plan.transform_up_with_subqueries(|mut node| {
        if let LogicalPlan::Unnest(unnest) = &mut node
            && is_from_sql(unnest)
            && may_have_keys(&unnest.input)?
        {
            unnest.input = Arc::new(hide_columns(Arc::clone(&unnest.input))?);
            has_changed = true;
        }
        match has_changed {
            true => node.recompute_schema().map(Transformed::yes),
            false => Ok(Transformed::no(node)),
        }
    })
}

/// `DataFrame::aggregate` has added to its groups all that the keys seemed to determine, and counts on
/// the optimizer to take those out again. No hook comes before that, so such a plan is left alone.
fn is_from_sql(unnest: &Unnest) -> bool {
    (unnest.exec_columns.iter()).any(|column| column.name.starts_with("__unnest_placeholder"))
}

fn may_have_keys(plan: &LogicalPlan) -> Result<bool> {
    if hides_columns(plan) {
        return Ok(false);
    }
    // A `DISTINCT` has its key only once the optimizer has made it a `GROUP BY`.
    Ok(!plan.schema().functional_dependencies().is_empty()
        || plan.exists(|node| Ok(matches!(node, LogicalPlan::Distinct(_))))?)
}

/// Corrects each relation in a `FROM`, since planning a `GROUP BY` over it uses its keys too.
#[derive(Debug)]
pub(super) struct BeforeGrouping;

thread_local! {
    /// The only way to have a relation planned is to offer it to every planner, this one included.
    static IS_OWN_REQUEST: Cell<bool> = const { Cell::new(false) };
}

impl RelationPlanner for BeforeGrouping {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        if IS_OWN_REQUEST.replace(false) {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        }
        IS_OWN_REQUEST.set(true);
        let mut plan = context.plan(relation)?;
        if !plan.schema().functional_dependencies().is_empty() {
            plan = correct(plan)?.data;
        }
        let planned = PlannedRelation::new(plan, None);
        Ok(RelationPlanning::Planned(Box::new(planned)))
    }
}
