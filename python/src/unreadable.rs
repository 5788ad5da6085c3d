//! A data frame in which some columns have no Arrow type. Only a query that reads one fails.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Result, plan_err};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;

#[derive(Debug)]
pub(crate) struct PartlyUnreadable {
    /// It has a stand-in for each such column.
    pub(crate) table: Arc<dyn TableProvider>,
    /// What is wrong with each, by its name.
    pub(crate) faults: HashMap<String, String>,
}

#[async_trait]
impl TableProvider for PartlyUnreadable {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }

    fn table_type(&self) -> TableType {
        self.table.table_type()
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let plan = self.table.scan(state, projection, filters, limit).await?;
        match plan
            .schema()
            .fields()
            .iter()
            .find_map(|field| self.faults.get(field.name()))
        {
            Some(fault) => plan_err!("{fault}"),
            None => Ok(plan),
        }
    }
}
