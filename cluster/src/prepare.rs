//! Rewriting on the client what Ballista would run badly, or lose on the way.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, ScalarValue, exec_err};
use datafusion::datasource::listing::ListingTable;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery, TableScan, lit};
use datafusion::physical_plan::{ExecutionPlan, collect};
use datafusion_ragged::internal::Call;
use futures::future::{BoxFuture, FutureExt};

use crate::retry::{Remote, is_remote};
use crate::travel::check_travels;
use crate::wire::{for_the_wire, without_patterns};

/// Readies a plan for the wire, and then hands it to Ballista's planner.
#[derive(Debug)]
pub(crate) struct ClientPlanner {
    pub(crate) inner: Arc<dyn QueryPlanner + Send + Sync>,
    pub(crate) remote: Arc<Remote>,
}

#[async_trait]
impl QueryPlanner for ClientPlanner {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        session: &dyn Session,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let plan = self.prepare(plan.clone(), session).await?;
        let physical = self.inner.create_physical_plan(&plan, session).await?;
        if is_remote(&physical)? {
            check_travels(&plan)?;
        }
        Ok(physical)
    }
}

impl ClientPlanner {
    /// Replaces each scalar subquery that gives a list by its value, in table functions' arguments too.
    ///
    /// Ballista would turn it into a join that copies the list into every row. As a literal it goes
    /// to each task once, and is hashed there once.
    fn prepare<'a>(
        &'a self,
        plan: LogicalPlan,
        session: &'a dyn Session,
    ) -> BoxFuture<'a, Result<LogicalPlan>> {
        async move {
            let (mut lists, mut tables) = (HashMap::new(), HashMap::new());
            for subquery in list_subqueries(&plan)? {
                let value = self.evaluate(&subquery.subquery, session).await?;
                lists.insert(subquery, value);
            }
            for scan in scans(&plan)? {
                let provider = source_as_provider(&scan.source)?;
                if let Some(table) = provider.downcast_ref::<ListingTable>()
                    && table
                        .table_paths()
                        .iter()
                        .any(|path| path.get_glob().is_some())
                {
                    let table =
                        provider_as_source(Arc::new(without_patterns(table, session).await?));
                    tables.insert(Arc::as_ptr(&scan.source).addr(), table);
                }
                let Some(call) = provider.downcast_ref::<Call>() else {
                    continue;
                };
                let mut inputs = Vec::new();
                for input in &call.inputs {
                    inputs.push(self.prepare(session.optimize(input)?, session).await?);
                }
                let call =
                    Call::try_new(call.invocation.clone(), inputs, session.config_options())?;
                tables.insert(
                    Arc::as_ptr(&scan.source).addr(),
                    provider_as_source(Arc::new(call)),
                );
            }
            plan.transform_down_with_subqueries(|node| match node {
                LogicalPlan::TableScan(mut scan) => {
                    if let Some(table) = tables.get(&Arc::as_ptr(&scan.source).addr()) {
                        scan.source = Arc::clone(table);
                    }
                    with_values(LogicalPlan::TableScan(scan), &lists)
                        .map(|plan| Transformed::yes(plan.data))
                }
                other => with_values(other, &lists),
            })?
            .data
            .transform_up_with_subqueries(|node| for_the_wire(node, session).map(Transformed::yes))
            .data()
        }
        .boxed()
    }

    async fn evaluate(&self, query: &LogicalPlan, session: &dyn Session) -> Result<ScalarValue> {
        let plan = self.create_physical_plan(query, session).await?;
        let attempt = || collect(Arc::clone(&plan), session.task_ctx());
        let batches = self.remote.retry(attempt).await?;
        let mut rows = batches
            .iter()
            .flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
        match (rows.next(), rows.next()) {
            (None, _) => query.schema().field(0).data_type().try_into(),
            (Some((batch, row)), None) => ScalarValue::try_from_array(batch.column(0), row),
            _ => exec_err!("Scalar subquery returned more than one row"),
        }
    }
}

/// The outermost uncorrelated scalar subqueries whose values are lists.
fn list_subqueries(plan: &LogicalPlan) -> Result<Vec<Subquery>> {
    let mut found = Vec::new();
    plan.apply_with_subqueries(|node| match node {
        LogicalPlan::Subquery(subquery) if found.contains(subquery) => Ok(TreeNodeRecursion::Jump),
        _ => node.apply_expressions(|expr| {
            expr.apply(|expr| {
                if let Expr::ScalarSubquery(subquery) = expr
                    && subquery.outer_ref_columns.is_empty()
                    && subquery.subquery.schema().field(0).data_type().is_list()
                    && !found.contains(subquery)
                {
                    found.push(subquery.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        }),
    })?;
    Ok(found)
}

fn scans(plan: &LogicalPlan) -> Result<Vec<TableScan>> {
    let mut found = Vec::new();
    plan.apply_with_subqueries(|node| {
        if let LogicalPlan::TableScan(scan) = node {
            found.push(scan.clone());
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(found)
}

fn with_values(
    node: LogicalPlan,
    lists: &HashMap<Subquery, ScalarValue>,
) -> Result<Transformed<LogicalPlan>> {
    let names = NamePreserver::new(&node);
    node.map_expressions(|expr| {
        let name = names.save(&expr);
        let replaced = expr.transform_down(|expr| match &expr {
            Expr::ScalarSubquery(subquery) if lists.contains_key(subquery) => {
                Ok(Transformed::yes(lit(lists[subquery].clone())))
            }
            _ => Ok(Transformed::no(expr)),
        });
        Ok(replaced?.update_data(|expr| name.restore(expr)))
    })
}
