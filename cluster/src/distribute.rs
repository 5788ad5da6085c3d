//! How the scheduler spreads a call of a table function over tasks.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_ragged::internal::{Call, DiffOperator, plan_apart, plan_in_order};

use crate::{diff, graph};

#[derive(Debug)]
pub(crate) struct DistributedCall(pub(crate) Call);

#[async_trait]
impl TableProvider for DistributedCall {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        self.0.table_type()
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        self.0.supports_filters_pushdown(filters)
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (invocation, (wanted, relations)) =
            (self.0.filtered(filters), self.0.narrowed(projection)?);
        let (operator, partitions): (&dyn Any, _) =
            (self.0.operator.as_ref(), state.config().target_partitions());
        if let (true, [x, y]) = (operator.is::<DiffOperator>(), &relations[..]) {
            let sides = [plan_in_order(state, x).await?, plan_apart(state, y).await?];
            return diff::plan(invocation, sides, (&wanted, limit), partitions);
        }
        let mut inputs = Vec::new();
        for relation in &relations {
            inputs.push(plan_apart(state, relation).await?);
        }
        graph::plan(invocation, inputs, (&wanted, limit), partitions)
    }
}
