//! How the scheduler spreads a call of a table function over tasks.

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion_ragged::internal::{
    Call, DiffOperator, GraphOperator, TableExec, plan_apart, plan_in_order, seal,
};

use crate::diff;
use crate::stages::staged;
use crate::summarize::SummarizeExec;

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
            (&self.0.filtered(filters), self.0.narrowed(projection)?);
        let operator: &dyn Any = self.0.operator.as_ref();
        if let (true, [x, y]) = (operator.is::<DiffOperator>(), &relations[..]) {
            let (x, y) = (
                plan_in_order(state, x).await?,
                staged(plan_apart(state, y).await?),
            );
            return diff::plan(invocation, x, y, &wanted, limit);
        }
        let summarizes = operator
            .downcast_ref::<GraphOperator>()
            .is_some_and(|graph| graph.question.summarizes());
        let mut inputs = Vec::new();
        for relation in &relations {
            let mut plan = plan_apart(state, relation).await?;
            if summarizes && plan.output_partitioning().partition_count() > 1 {
                plan = Arc::new(SummarizeExec::try_new(invocation.clone(), plan)?);
            }
            inputs.push(seal(staged(plan)));
        }
        TableExec::bind(invocation, inputs, &wanted, limit)
    }
}
