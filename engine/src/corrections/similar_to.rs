//! `SIMILAR TO` takes its pattern for a regular expression, so `'abc' SIMILAR TO 'a%'` is false.
//!
//! <https://docs.rs/datafusion-physical-expr/55.3.0/src/datafusion_physical_expr/expressions/binary.rs.html>

use datafusion::common::plan_err;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan};

use super::rule::Rewritten;

pub(super) fn refuse(plan: LogicalPlan) -> Rewritten {
    let check = |expr: &Expr| match expr {
        Expr::SimilarTo(_) => plan_err!(
            "SIMILAR TO is not supported. Write LIKE for % and _, or ~ for a regular expression"
        ),
        _ => Ok(TreeNodeRecursion::Continue),
    };
    plan.apply_with_subqueries(|node| node.apply_expressions(|expr| expr.apply(check)))?;
    Ok(Transformed::no(plan))
}
