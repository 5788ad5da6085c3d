//! The `ORDER BY` of a CTE or a derived table is dropped, though a `LIMIT` outside depends on it.
//!
//! The SQL planner drops it unless a setting says otherwise. The physical optimizer also pushes an outer
//! sort through an inner `OFFSET`, which then skips other rows, or too many.
//! <https://docs.rs/datafusion-sql/55.3.0/src/datafusion_sql/relation/mod.rs.html>

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, SkipType};

use super::opaque::{hide_columns, hides_columns};
use super::rule::Rewritten;

pub(super) fn keep(state: &mut SessionState) {
    let parser = &mut state.config_mut().options_mut().sql_parser;
    parser.enable_subquery_sort_elimination = false;
}

/// Hides the columns of each `OFFSET` from the sorts above it.
pub(super) fn correct_offsets(plan: LogicalPlan) -> Rewritten {
    correct_below(plan, false)
}

/// `is_sorted_later` says that something above `plan` may ask for an order.
fn correct_below(plan: LogicalPlan, mut is_sorted_later: bool) -> Rewritten {
    use LogicalPlan::{Aggregate, Distinct, Join, Sort, Window};
    is_sorted_later |= matches!(
        plan,
        Sort(_) | Window(_) | Aggregate(_) | Distinct(_) | Join(_)
    );
    let needs_hiding = is_sorted_later && !hides_columns(&plan);
    let correct = |input| {
        let input = correct_below(input, is_sorted_later)?;
        match &input.data {
            LogicalPlan::Limit(limit)
                if needs_hiding && !matches!(limit.get_skip_type()?, SkipType::Literal(0)) =>
            {
                hide_columns(Arc::new(input.data)).map(Transformed::yes)
            }
            _ => Ok(input),
        }
    };
    (plan.map_subqueries(|subquery| correct_below(subquery, true))?)
        .transform_sibling(|plan| plan.map_children(correct))
}
