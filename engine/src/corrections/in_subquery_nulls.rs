//! `x IN (SELECT ...)` is false where it should be NULL, so `NOT IN` keeps rows that it should not.
//!
//! Only the plain form heeds NULLs: a whole condition `column NOT IN (...)`, whose subquery does not
//! refer to the outer query. Any other becomes a join that knows only whether there was a match.
//! <https://docs.rs/datafusion-optimizer/55.3.0/src/datafusion_optimizer/decorrelate_predicate_subquery.rs.html>
//!
//! So where NULL and false differ, the cases that give NULL are spelled out.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, DataFusionError, ExprSchema, Result, ScalarValue};
use datafusion::logical_expr::expr::InSubquery;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder, Operator, exists, lit,
};

use super::rule::Rewritten;

/// What becomes of an expression's value.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    /// It is a whole condition of a filter, or one of several joined by `AND`.
    Condition,
    /// All that matters is whether it is true.
    Truth,
    Value,
}

pub(super) fn correct(plan: LogicalPlan) -> Rewritten {
    plan.transform_up_with_subqueries(|node| {
        // Elsewhere DataFusion runs no such subquery at all, and a join's is pushed into a filter.
        let (schema, using) = match &node {
            LogicalPlan::Filter(filter) => (filter.input.schema().as_ref().clone(), Use::Condition),
            LogicalPlan::Join(join) if join.filter.is_some() => {
                (merge_schema(&node.inputs()), Use::Truth)
            }
            _ => return Ok(Transformed::no(node)),
        };
        node.map_expressions(|expr| correct_expr(expr, using, &schema))
    })
}

fn correct_expr(expr: Expr, using: Use, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let inner_use = match &expr {
        Expr::InSubquery(test) if is_right(test, using, schema)? => Use::Value,
        Expr::InSubquery(test) => return spelled_out(test).map(Transformed::yes),
        Expr::BinaryExpr(BinaryExpr { op, .. }) => match (op, using) {
            (Operator::And, _) => using,
            (Operator::Or, Use::Condition | Use::Truth) => Use::Truth,
            _ => Use::Value,
        },
        Expr::IsTrue(_) | Expr::IsNotTrue(_) => Use::Truth,
        _ => Use::Value,
    };
    expr.map_children(|child| correct_expr(child, inner_use, schema))
}

fn is_right(test: &InSubquery, using: Use, schema: &DFSchema) -> Result<bool> {
    let rows = &test.subquery.subquery;
    let is_plain = using == Use::Condition
        && test.expr.any_column_refs()
        && !test.expr.contains_outer()
        && test.subquery.outer_ref_columns.is_empty()
        // The join looks at whether the columns can be NULL, and not at what is made of them.
        && (test.expr.column_refs().into_iter())
            .try_fold(rows.schema().field(0).is_nullable(), |any, column| {
                Ok::<_, DataFusionError>(any || schema.field_from_column(column)?.is_nullable())
            })?;
    let has_nulls = test.expr.nullable(schema)? || rows.schema().field(0).is_nullable();
    // The join would take a NULL in a column that ties the two queries for one in the values.
    let is_simple = !has_nulls && test.subquery.outer_ref_columns.is_empty();
    Ok(is_simple || is_plain || !test.negated && using != Use::Value)
}

/// With no match, the answer is NULL if the subquery has a NULL, or if `x` is NULL and it has any row.
fn spelled_out(test: &InSubquery) -> Result<Expr> {
    let rows = LogicalPlanBuilder::from(Arc::clone(&test.subquery.subquery));
    let value = Expr::Column(Column::from(rows.schema().qualified_field(0)));
    // With no condition to join on, each row would be paired with all that the subquery gives.
    let any = |rows: LogicalPlanBuilder| -> Result<Expr> {
        Ok(exists(Arc::new(rows.limit(0, Some(1))?.build()?)))
    };
    let is_unknown = any(rows.clone().filter(value.is_null())?)?.or(test
        .expr
        .as_ref()
        .clone()
        .is_null()
        .and(any(rows)?));
    let has_match = Expr::InSubquery(InSubquery {
        negated: false,
        ..test.clone()
    });
    let is_in = (has_match.is_true()).or(is_unknown.and(lit(ScalarValue::Boolean(None))));
    Ok(if test.negated { !is_in } else { is_in })
}
