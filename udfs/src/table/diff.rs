//! `list_diff` over relations.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::common::Result;
use datafusion::common::runtime::SpawnedTask;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use ragged_kernels::diff::{IdxType, TableDiff};

use super::call::{Invocation, select};
use super::exec::{Operator, TableExec, in_batches};
use super::ordered::{OrderedInputExec, plan_in_order};
use super::work::{Work, joined};
use crate::error::from_kernel;

/// Batches that one task probes, if they are ready together. One alone is too quick to be worth
/// waking a thread for.
const GROUP: usize = 8;

/// A logical plan may call a column nullable where its physical plan does not, and the other way.
fn nullable(x: &Schema) -> Schema {
    let fields = x
        .fields()
        .iter()
        .map(|field| field.as_ref().clone().with_nullable(true));
    Schema::new(fields.collect::<Vec<_>>())
}

pub(super) fn schema(call: &Invocation, x: &LogicalPlan, y: &LogicalPlan) -> Result<SchemaRef> {
    let idx_type = call.option("idx_type")?.unwrap_or_default();
    let diff = TableDiff::try_new(
        &nullable(x.schema().as_arrow()),
        y.schema().as_arrow(),
        idx_type,
    );
    Ok(diff.map_err(from_kernel)?.schema())
}

/// A difference that reads only the columns of `x` that it needs.
#[derive(Debug)]
pub struct DiffPlan {
    /// `x`, without the further columns that are not emitted.
    pub x: LogicalPlan,
    /// The columns to emit, of the difference of that narrower `x`.
    pub columns: Vec<usize>,
    /// The type of `idx`.
    pub idx_type: IdxType,
}

impl DiffPlan {
    /// For the `columns` of the full result.
    pub fn try_new(call: &Invocation, x: &LogicalPlan, columns: &[usize]) -> Result<Self> {
        let mut used = vec![0];
        let mut narrow = |column: &usize| match column {
            0 | 1 => *column,
            further => {
                used.push(further - 1);
                used.len()
            }
        };
        Ok(Self {
            columns: columns.iter().map(&mut narrow).collect(),
            x: select(x, &used)?,
            idx_type: call.option("idx_type")?.unwrap_or_default(),
        })
    }
}

pub(super) async fn plan(
    state: &dyn Session,
    call: &Invocation,
    (x, y): (&LogicalPlan, &LogicalPlan),
    columns: &[usize],
    limit: Option<usize>,
) -> Result<Arc<dyn ExecutionPlan>> {
    let DiffPlan {
        x,
        columns,
        idx_type,
    } = DiffPlan::try_new(call, x, columns)?;
    let schema = Arc::new(schema(call, &x, y)?.project(&columns)?);
    let x = Arc::new(OrderedInputExec::new(plan_in_order(state, &x).await?));
    let inputs = vec![x as _, state.create_physical_plan(y).await?];
    let operator = DiffOperator {
        call: call.clone(),
        idx_type,
        columns,
        schema,
    };
    Ok(Arc::new(TableExec::new(Arc::new(operator), inputs, limit)))
}

/// Hashes the whole of `y`, to subtract from batches of the schema `x`.
pub async fn load_y(
    work: &Work,
    x: &Schema,
    y: SendableRecordBatchStream,
    idx_type: IdxType,
) -> Result<TableDiff> {
    let diff = TableDiff::try_new_monitored(
        &nullable(x),
        &y.schema(),
        idx_type,
        Arc::clone(&work.monitor) as _,
    );
    work.absorb(diff.map_err(from_kernel)?, y, TableDiff::exclude)
        .await
}

#[derive(Debug)]
struct DiffOperator {
    call: Invocation,
    idx_type: IdxType,
    columns: Vec<usize>,
    schema: SchemaRef,
}

impl Operator for DiffOperator {
    fn name(&self) -> &'static str {
        "ListDiffExec"
    }

    fn invocation(&self) -> &Invocation {
        &self.call
    }

    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn streams(&self) -> bool {
        true
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        _limit: Option<usize>,
        work: Work,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let difference = async move {
            let (x, y) = (inputs.remove(0), inputs.remove(0));
            let diff = load_y(&work, &x.schema(), y, self.idx_type).await?;
            let diff = diff.project(&self.columns).map_err(from_kernel)?;
            Ok(probe(x, Arc::new(diff), work))
        };
        difference.try_flatten_stream().boxed()
    }
}

/// Numbers the batches of `x` as they arrive, probes them on all cores, and emits them in order.
fn probe(
    x: SendableRecordBatchStream,
    diff: Arc<TableDiff>,
    work: Work,
) -> BoxStream<'static, Result<RecordBatch>> {
    let (batch_size, cores) = (
        work.batch_size(),
        work.context.session_config().target_partitions(),
    );
    let split = move |batch: RecordBatch| {
        in_batches(batch.num_rows(), batch_size, move |rows| {
            Ok(batch.slice(rows.start, rows.len()))
        })
    };
    let mut rows = 0;
    let number = move |batch: RecordBatch| {
        let before = rows;
        rows += batch.num_rows();
        (batch, before)
    };
    let start = move |group: Vec<Result<(RecordBatch, usize)>>| {
        let (diff, time) = (Arc::clone(&diff), work.time.clone());
        joined(SpawnedTask::spawn(async move {
            let _timer = time.timer();
            let filter = |(batch, before)| diff.filter(&batch, before).map_err(from_kernel);
            let kept: Vec<_> = group
                .into_iter()
                .map(|numbered| numbered.and_then(filter))
                .collect();
            Ok(stream::iter(kept))
        }))
    };
    let batches = x.map_ok(split).try_flatten().map_ok(number);
    batches
        .ready_chunks(GROUP)
        .map(start)
        .buffered(2 * cores)
        .try_flatten()
        .boxed()
}
