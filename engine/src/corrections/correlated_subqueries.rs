//! A subquery that refers to the outer query can lose the outer rows for which it finds nothing.
//!
//! It becomes a join: the condition that refers to the outer query is moved up, out of the subquery.
//! That is right past a projection or an inner join. It is not past an aggregate that gives a row even
//! for no input, an `OFFSET`, a window, or the side of an outer join that gets NULLs.
//! <https://github.com/apache/datafusion/issues/24960>, <https://github.com/apache/datafusion/issues/25283>

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, plan_datafusion_err, plan_err};
use datafusion::logical_expr::{Distinct, Expr, JoinType, LogicalPlan, SkipType, Subquery};

use super::rule::{Rewritten, SharedRule, around};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Exists,
    In,
    /// A scalar subquery or a lateral one. DataFusion mends one aggregate of these by itself.
    Value,
}

/// Refuses what would get a wrong answer.
pub(super) fn check(plan: LogicalPlan) -> Rewritten {
    plan.apply(|node| {
        if let LogicalPlan::Subquery(lateral) = node {
            check_below(&lateral.subquery, Kind::Value, true)?;
        }
        for_each_subquery(node, |subquery, kind| {
            check(subquery.subquery.as_ref().clone())?;
            check_below(&subquery.subquery, kind, true)
        })
    })?;
    Ok(Transformed::no(plan))
}

/// `is_last` says that nothing above `plan` looks at which rows it gives.
fn check_below(plan: &LogicalPlan, mut kind: Kind, mut is_last: bool) -> Result<()> {
    if !is_correlated(plan)? {
        return Ok(());
    }
    let mut is_below = false;
    for input in plan.inputs() {
        is_below |= is_correlated(input)?;
    }
    let obstacle = match plan {
        _ if !is_below => None,
        LogicalPlan::Aggregate(aggregate) => {
            let has_sets = matches!(aggregate.group_expr[..], [Expr::GroupingSet(_)]);
            let is_mended = std::mem::replace(&mut kind, Kind::In) == Kind::Value;
            (has_sets || aggregate.group_expr.is_empty() && !is_mended).then_some("an aggregate")
        }
        LogicalPlan::Limit(limit) if !matches!(limit.get_skip_type()?, SkipType::Literal(0)) => {
            Some("an OFFSET")
        }
        LogicalPlan::Limit(_) if kind != Kind::Exists || !is_last => Some("a LIMIT"),
        LogicalPlan::Window(_) => Some("a window function"),
        LogicalPlan::Distinct(Distinct::On(_)) => Some("DISTINCT ON"),
        LogicalPlan::Join(join) => {
            let (left, right) = (is_correlated(&join.left)?, is_correlated(&join.right)?);
            let is_kept = match join.join_type {
                JoinType::Inner => true,
                JoinType::Full => false,
                JoinType::Right | JoinType::RightSemi | JoinType::RightAnti => !left,
                _ => !right,
            };
            (!is_kept).then_some("an outer join or a set operation")
        }
        _ => None,
    };
    if let Some(obstacle) = obstacle {
        return plan_err!(
            "a subquery that refers to the outer query below {obstacle} is not supported here. \
             Compute it for all keys at once, with GROUP BY or PARTITION BY, and join that"
        );
    }
    is_last &= matches!(
        plan,
        LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Limit(_)
    );
    (plan.inputs().into_iter()).try_for_each(|input| check_below(input, kind, is_last))
}

/// A lateral subquery within `plan` is checked by itself.
fn is_correlated(plan: &LogicalPlan) -> Result<bool> {
    let mut found = false;
    plan.apply(|node| {
        found |= node.contains_outer_reference();
        Ok(match node {
            LogicalPlan::Subquery(_) => TreeNodeRecursion::Jump,
            _ => TreeNodeRecursion::Continue,
        })
    })?;
    Ok(found)
}

/// In place of DataFusion's errors, which print a whole plan or name a column that the user never wrote.
fn unsupported() -> DataFusionError {
    plan_datafusion_err!(
        "this subquery is not supported. EXISTS and IN work in WHERE and HAVING. A subquery can refer to \
         the query around it only in its own WHERE, and only with = if it aggregates. Write it as a join"
    )
}

/// Refuses a subquery that the optimizer could not turn into a join.
pub(super) fn check_all_are_joins(plan: &LogicalPlan) -> Result<()> {
    let is_lateral = |input: &&LogicalPlan| matches!(input, LogicalPlan::Subquery(_));
    plan.apply_with_subqueries(|node| match node {
        _ if node.contains_outer_reference() || node.inputs().iter().any(is_lateral) => {
            Err(unsupported())
        }
        _ => for_each_subquery(node, |_, kind| match kind {
            Kind::Value => Ok(()),
            _ => Err(unsupported()),
        }),
    })
    .map(drop)
}

/// `rule`, which says what to write when it fails, if it is one that makes subqueries joins.
pub(super) fn with_clear_refusals(rule: SharedRule) -> SharedRule {
    match rule.name() {
        "decorrelate_predicate_subquery"
        | "scalar_subquery_to_join"
        | "decorrelate_lateral_join" => around(rule, |plan, rewrite| {
            rewrite(plan).map_err(|_| unsupported())
        }),
        _ => rule,
    }
}

fn for_each_subquery(
    node: &LogicalPlan,
    mut visit: impl FnMut(&Subquery, Kind) -> Result<()>,
) -> Result<TreeNodeRecursion> {
    node.apply_expressions(|expr| {
        expr.apply(|expr| {
            match expr {
                Expr::Exists(test) => visit(&test.subquery, Kind::Exists)?,
                Expr::InSubquery(test) => visit(&test.subquery, Kind::In)?,
                Expr::SetComparison(test) => visit(&test.subquery, Kind::In)?,
                Expr::ScalarSubquery(subquery) => visit(subquery, Kind::Value)?,
                _ => {}
            }
            Ok(TreeNodeRecursion::Continue)
        })
    })
}
