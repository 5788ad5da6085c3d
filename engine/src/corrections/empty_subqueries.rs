//! A scalar subquery that gives no row is NULL, but is taken never to be if its column never is.
//!
//! So `IS NULL` of it is false, and a result that holds it is refused as malformed.
//! <https://docs.rs/datafusion-expr/55.3.0/src/datafusion_expr/expr_schema.rs.html>

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Union, try_cast};

use super::opaque::opaque;
use super::rule::{Rewritten, rewrite_expressions};

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    let corrected = rewrite_expressions(plan, |expr, _| {
        expr.transform_up(|mut expr| {
            if let Expr::ScalarSubquery(query) = &mut expr
                && query.outer_ref_columns.is_empty()
                && let (table, field) = query.subquery.schema().qualified_field(0)
                && !field.is_nullable()
                && !has_a_row(&query.subquery)
            {
                // This cast changes no value, but its result counts as one that can be NULL.
                let value = try_cast(Expr::from((table, field)), field.data_type().clone());
                let value = opaque(value).alias_qualified(table.cloned(), field.name());
                let rows =
                    LogicalPlanBuilder::from(Arc::clone(&query.subquery)).project([value])?;
                query.subquery = Arc::new(rows.build()?);
                return Ok(Transformed::yes(expr));
            }
            Ok(Transformed::no(expr))
        })
    })?;
    if !corrected.transformed {
        return Ok(corrected);
    }
    corrected.data.transform_up_with_subqueries(|node| {
        Ok(Transformed::yes(match node {
            // It would keep the columns that it has.
            LogicalPlan::Union(union) => {
                LogicalPlan::Union(Union::try_new_with_loose_types(union.inputs)?)
            }
            other => other.recompute_schema()?,
        }))
    })
}

fn has_a_row(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) => has_a_row(plan.inputs()[0]),
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        LogicalPlan::EmptyRelation(empty) => empty.produce_one_row,
        _ => false,
    }
}
