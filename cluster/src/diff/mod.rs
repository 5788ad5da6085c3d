//! `FROM list_diff` over many tasks.
//!
//! A row's `idx` depends on how many rows came before it, which no one task knows. So each piece of
//! `x` is probed on its own, numbered from zero, and closed by a row that gives its length. One task
//! then merges the kept rows in order, and adds the lengths of the pieces before them.

mod probe;
mod renumber;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, UInt64Array};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Result, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{LexOrdering, PhysicalSortExpr};
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion_ragged::internal::{Call, DiffPlan, TableExec, plan_in_order};

pub(crate) use probe::ProbeExec;
pub(crate) use renumber::Renumber;

/// The columns that lead each probed row: its piece, its position there, and on a closing row the
/// number of pieces, which is otherwise 0. A closing row's position is its piece's length.
fn leading_fields() -> [Field; 3] {
    let field = |(name, data_type)| Field::new(name, data_type, false);
    [
        ("piece", DataType::UInt64),
        ("position", DataType::Int64),
        ("pieces", DataType::UInt64),
    ]
    .map(field)
}

fn piece_order() -> LexOrdering {
    let key = |name, index| {
        PhysicalSortExpr::new(Arc::new(Column::new(name, index)), SortOptions::default())
    };
    [key("piece", 0), key("position", 1)].into()
}

/// What the scheduler makes of a call of `list_diff`.
#[derive(Debug)]
pub(crate) struct DistributedDiff(pub(crate) Call);

#[async_trait]
impl TableProvider for DistributedDiff {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        self.0.table_type()
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let (call, [x, y]) = (&self.0.invocation, &self.0.inputs[..]) else {
            return internal_err!("list_diff takes two relations");
        };
        let all = (0..self.schema().fields().len()).collect();
        let DiffPlan { x, columns, .. } = DiffPlan::try_new(call, x, projection.unwrap_or(&all))?;
        let (x, y) = (
            plan_in_order(state, &x).await?,
            state.create_physical_plan(y).await?,
        );
        let tickets = tickets(x.output_partitioning().partition_count())?;
        let probed = Arc::new(ProbeExec::try_new(x, tickets, y, columns.clone())?);
        let renumber = Renumber::try_new(call.clone(), &probed.schema(), columns)?;
        let merged = Arc::new(SortPreservingMergeExec::new(piece_order(), probed));
        Ok(Arc::new(TableExec::new(
            Arc::new(renumber),
            vec![merged],
            limit,
        )))
    }
}

/// A partition for each piece, holding its number. Ballista renumbers the partitions that it gives a
/// task, so only a row of data can tell the task which pieces are its own.
fn tickets(pieces: usize) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = Arc::new(Schema::new(vec![Field::new(
        "piece",
        DataType::UInt64,
        false,
    )]));
    let ticket = |piece| {
        Ok(vec![RecordBatch::try_new(
            Arc::clone(&schema),
            vec![Arc::new(UInt64Array::from(vec![piece]))],
        )?])
    };
    let partitions = (0..pieces as u64).map(ticket).collect::<Result<Vec<_>>>()?;
    Ok(MemorySourceConfig::try_new_exec(
        &partitions,
        Arc::clone(&schema),
        None,
    )?)
}
