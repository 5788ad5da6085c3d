//! `EXCEPT ALL` and `INTERSECT ALL` do not count repeats.
//!
//! They are planned as an anti join and a semi join, so one row on the right removes, or keeps, all of
//! its like on the left. <https://github.com/apache/datafusion/issues/12955>
//!
//! With the repeats of each row numbered on both sides, and the number as one more key, that is right.

use std::sync::Arc;

use datafusion::common::{Column, Result, internal_err};
use datafusion::functions_window::expr_fn::row_number;
use datafusion::logical_expr::{Expr, ExprFunctionExt, Join, LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{SetExpr, SetOperator, SetQuantifier};

pub(super) fn counts_repeats(body: &SetExpr) -> bool {
    matches!(
        body,
        SetExpr::SetOperation {
            op: SetOperator::Except | SetOperator::Intersect,
            set_quantifier: SetQuantifier::All,
            ..
        }
    )
}

/// `plan` is DataFusion's for such an operation.
pub(super) fn number(plan: LogicalPlan) -> Result<LogicalPlan> {
    let LogicalPlan::Join(mut join) = plan else {
        return internal_err!("EXCEPT ALL or INTERSECT ALL was not planned as a join");
    };
    let columns = join.schema.columns();
    let (left, left_number) = numbered(join.left, "__left_repeat")?;
    let (right, right_number) = numbered(join.right, "__right_repeat")?;
    join.on.push((left_number, right_number));
    let join = Join::try_new(
        left,
        right,
        join.on,
        join.filter,
        join.join_type,
        join.join_constraint,
        join.null_equality,
        join.null_aware,
    )?;
    LogicalPlanBuilder::from(LogicalPlan::Join(join))
        .project(columns.into_iter().map(Expr::from))?
        .build()
}

fn numbered(side: Arc<LogicalPlan>, name: &str) -> Result<(Arc<LogicalPlan>, Expr)> {
    let columns = side.schema().columns().into_iter().map(Expr::from);
    let number = row_number().partition_by(columns.collect()).build()?;
    let side = LogicalPlanBuilder::from(side).window([number.alias(name)])?;
    Ok((Arc::new(side.build()?), Column::from_name(name).into()))
}
