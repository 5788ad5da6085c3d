//! `k IN (1, a) AND k IN (1, b)` becomes `k = 1`, which loses the rows in which `a` and `b` are `k`.
//!
//! Two lists for one value are merged as sets of their expressions. That is right only for constants
//! that are not NULL, and only where NULL and false are alike.
//! <https://docs.rs/datafusion-optimizer/55.3.0/src/datafusion_optimizer/simplify_expressions/expr_simplifier.rs.html>

use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::{Expr, LogicalPlan};

use super::opaque::hide;
use super::rule::{Rewritten, rewrite_expressions};

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    rewrite_expressions(plan, |expr, _| {
        let mut tested = Vec::new();
        hide(expr, |expr| {
            let Expr::InList(test) = expr else {
                return Ok(false);
            };
            let mut is_at_risk = tested.contains(&test.expr);
            tested.push(test.expr.clone());
            // Filters are joined when they are pushed down, so such a list may meet another later.
            for item in &test.list {
                is_at_risk |= item.exists(|part| match part {
                    Expr::Literal(value, _) => Ok(value.is_null()),
                    other => Ok(!matches!(other, Expr::Cast(_) | Expr::Negative(_))),
                })?;
            }
            Ok(is_at_risk)
        })
    })
}
