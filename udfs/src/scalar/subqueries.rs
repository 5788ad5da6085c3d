//! Computing a list that depends only on scalar subqueries once, and not for each batch.
//!
//! DataFusion folds expressions of literals, but not of subqueries. A cast or a function then makes
//! the list anew for each batch, and a `CASE`, which `coalesce` becomes, prints all of it to name
//! its field. Either costs the batches times the list's length.
//!
//! A subquery runs even if no row needs it, so only an expression that cannot fail is made into one.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, scalar_subquery};

/// `argument` as a single scalar subquery, if it is a list computed from those and from literals.
pub(super) fn as_one_subquery(argument: &Expr, context: &SimplifyContext) -> Result<Option<Expr>> {
    let is_subquery = |expr: &Expr| matches!(expr, Expr::ScalarSubquery(_));
    if is_subquery(argument)
        || !argument.exists(|expr| Ok(is_subquery(expr)))?
        || argument.exists(|expr| Ok(!is_constant_and_infallible(expr, context)?))?
        || !context.get_data_type(argument)?.is_nested()
    {
        return Ok(None);
    }
    let once = LogicalPlanBuilder::empty(true).project([argument.clone().alias("list")])?;
    Ok(Some(scalar_subquery(Arc::new(once.build()?))))
}

/// Given that its children are.
fn is_constant_and_infallible(expr: &Expr, context: &SimplifyContext) -> Result<bool> {
    Ok(match expr {
        Expr::ScalarSubquery(subquery) => subquery.outer_ref_columns.is_empty(),
        Expr::ScalarFunction(call) => [
            "coalesce",
            "make_array",
            "array_append",
            "array_prepend",
            "array_concat",
        ]
        .contains(&call.name()),
        Expr::Cast(cast) => always_fits(
            &context.get_data_type(&cast.expr)?,
            &context.get_data_type(expr)?,
        ),
        Expr::Literal(..)
        | Expr::Case(_)
        | Expr::TryCast(_)
        | Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::Not(_) => true,
        _ => false,
    })
}

/// The casts that type coercion puts around lists.
fn always_fits(from: &DataType, to: &DataType) -> bool {
    use DataType::*;
    match (from, to) {
        (List(from), List(to) | LargeList(to)) => {
            to.is_nullable() && always_fits(from.data_type(), to.data_type())
        }
        (Null, _) | (Int8 | Int16 | Int32 | UInt8 | UInt16 | UInt32, Int64) => true,
        _ => from == to || from.is_string() && to.is_string(),
    }
}
