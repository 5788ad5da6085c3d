//! `SELECT * FROM (SELECT count(*) FROM t) WHERE ...` gives a row even if the condition is never true.
//!
//! A condition on no column is pushed below an aggregate, though one with no groups gives a row for
//! no input too. <https://docs.rs/datafusion-optimizer/55.3.0/src/datafusion_optimizer/push_down_filter.rs.html>

use datafusion::common::tree_node::Transformed;
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr, LogicalPlan};

use super::rule::{SharedRule, around};

pub(super) fn kept_above_aggregates(rule: SharedRule) -> SharedRule {
    match rule.name() {
        "push_down_filter" => around(rule, |plan, push_down| match would_pass_a_total(&plan) {
            true => Ok(Transformed::no(plan)),
            false => push_down(plan),
        }),
        _ => rule,
    }
}

fn would_pass_a_total(mut plan: &LogicalPlan) -> bool {
    let mut has_constant = false;
    while let LogicalPlan::Filter(filter) = plan {
        let conditions = split_conjunction(&filter.predicate);
        has_constant |= conditions
            .iter()
            .any(|condition| !condition.any_column_refs());
        plan = &filter.input;
    }
    has_constant
        && matches!(plan, LogicalPlan::Aggregate(aggregate)
            if matches!(aggregate.group_expr[..], [] | [Expr::GroupingSet(_)]))
}
