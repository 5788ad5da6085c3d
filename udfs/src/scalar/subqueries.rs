//! Computing a list that depends only on scalar subqueries once, and not for each batch.
//!
//! DataFusion folds expressions of literals, but not of subqueries. A cast or a function then makes
//! the list anew for each batch, and a `CASE`, which `coalesce` becomes, prints all of it to name
//! its field. Either costs the batches times the list's length.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, scalar_subquery};

/// `argument` as a single scalar subquery, if it is a list computed from those and from literals.
pub(super) fn as_one_subquery(argument: &Expr, context: &SimplifyContext) -> Result<Option<Expr>> {
    let is_subquery = |expr: &Expr| matches!(expr, Expr::ScalarSubquery(_));
    if is_subquery(argument)
        || !argument.exists(|expr| Ok(is_subquery(expr)))?
        || argument.exists(|expr| Ok(!is_the_same_in_every_row(expr)))?
        || !context.get_data_type(argument)?.is_nested()
    {
        return Ok(None);
    }
    let once = LogicalPlanBuilder::empty(true).project([argument.clone().alias("list")])?;
    Ok(Some(scalar_subquery(Arc::new(once.build()?))))
}

/// Given that its children are.
fn is_the_same_in_every_row(expr: &Expr) -> bool {
    match expr {
        Expr::ScalarSubquery(subquery) => subquery.outer_ref_columns.is_empty(),
        Expr::ScalarFunction(_) => !expr.is_volatile_node(),
        Expr::Literal(..)
        | Expr::BinaryExpr(_)
        | Expr::Case(_)
        | Expr::Cast(_)
        | Expr::TryCast(_)
        | Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::Negative(_)
        | Expr::Not(_) => true,
        _ => false,
    }
}
