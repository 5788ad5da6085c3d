//! `DELETE` and `UPDATE` can change every row of a table, where they should change some or none.
//!
//! The table is given only the plain filters that are left in the optimized plan, and takes none to
//! mean all rows. A subquery, a `LIMIT` or a condition that is always false leaves none. The change is
//! also made during planning, so `EXPLAIN` makes it, and one that fails is left half made.
//! <https://github.com/apache/datafusion/issues/24654>, <https://github.com/apache/datafusion/issues/24656>

use std::sync::Arc;

use datafusion::catalog::{MemTable, Session};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::source_as_provider;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::{DmlStatement, Expr, LogicalPlan, LogicalPlanBuilder, WriteOp, lit};
use datafusion::physical_plan::ExecutionPlan;

use super::rule::{SharedRule, around};

pub(super) fn is_in(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Explain(explain) => is_in(&explain.plan),
        LogicalPlan::Analyze(analyze) => is_in(&analyze.input),
        LogicalPlan::Dml(change) => {
            matches!(
                change.op,
                WriteOp::Delete | WriteOp::Update | WriteOp::Truncate
            )
        }
        _ => false,
    }
}

/// The table could not evaluate a filter in which a repeated expression has become a column.
pub(super) fn without_shared_expressions(rule: SharedRule) -> SharedRule {
    match rule.name() {
        "common_sub_expression_eliminate" => around(rule, |plan, rewrite| match is_in(&plan) {
            true => Ok(Transformed::no(plan)),
            false => rewrite(plan),
        }),
        _ => rule,
    }
}

pub(super) async fn plan(
    plan: &LogicalPlan,
    session: &dyn Session,
    planner: &(dyn QueryPlanner + Send + Sync),
) -> Result<Arc<dyn ExecutionPlan>> {
    let LogicalPlan::Dml(change) = plan else {
        return plan_err!(
            "EXPLAIN of DELETE or UPDATE is not supported. Explain a SELECT with the same WHERE"
        );
    };
    match change.input.as_ref() {
        _ if change.op == WriteOp::Truncate => {}
        LogicalPlan::EmptyRelation(empty) if !empty.produce_one_row => {
            let count = LogicalPlanBuilder::empty(true).project([lit(0_u64).alias("count")])?;
            return planner.create_physical_plan(&count.build()?, session).await;
        }
        rows => check_is_plain(rows, change)?,
    }
    let table = source_as_provider(&change.target)?;
    let partitions = table.downcast_ref::<MemTable>().map(|table| &table.batches);
    let mut before = Vec::new();
    for partition in partitions.into_iter().flatten() {
        before.push((partition, partition.read().await.clone()));
    }
    let outcome = planner.create_physical_plan(plan, session).await;
    if outcome.is_err() {
        for (partition, batches) in before {
            *partition.write().await = batches;
        }
    }
    outcome
}

fn check_is_plain(rows: &LogicalPlan, change: &DmlStatement) -> Result<()> {
    let has_subquery =
        |expr: &Expr| expr.exists(|expr| Ok(matches!(expr, Expr::ScalarSubquery(_))));
    let is_more = rows.exists(|node| match node {
        LogicalPlan::TableScan(scan) if scan.fetch.is_some() => Ok(true),
        LogicalPlan::TableScan(_)
        | LogicalPlan::Filter(_)
        | LogicalPlan::Projection(_)
        | LogicalPlan::SubqueryAlias(_) => {
            (node.expressions().iter()).try_fold(false, |any, expr| Ok(any || has_subquery(expr)?))
        }
        _ => Ok(true),
    })?;
    if is_more {
        let table = &change.table_name;
        return plan_err!(
            "DELETE and UPDATE take no subquery, join or LIMIT. Select the rows that the table should \
             have: CREATE OR REPLACE TABLE {table} AS SELECT ... FROM {table} WHERE ..."
        );
    }
    Ok(())
}
