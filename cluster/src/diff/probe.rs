//! The steps that read `x` and `y`.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use async_trait::async_trait;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::LexOrdering;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_ragged::internal::{Demand, DiffOperator, KernelContext, Operator, from_kernel};
use futures::{StreamExt, TryStreamExt, stream};
use ragged_kernels::diff::TableDiff;

use super::layout::{self, KEY, closing_row, part_order};
use crate::step::{Batches, Plan, Recipe, Step, StepKind, part_number};

/// Subtracts the whole of `y`, its second input, from the part of the hidden `x` that its first names.
pub(crate) static PROBE: StepKind = StepKind {
    name: "ListDiffProbeExec",
    bind: |recipe, inputs| Ok(Arc::new(ReadPart::try_new(recipe, &inputs[1], false)?)),
};

/// Gives every row of such a part, with its plain key. Its `y` has no rows, and is there for its columns.
pub(crate) static X_KEYS: StepKind = StepKind {
    name: "ListDiffRowsExec",
    bind: |recipe, inputs| Ok(Arc::new(ReadPart::try_new(recipe, &inputs[1], true)?)),
};

/// Gives the plain keys of `y`. Its hidden `x` has no rows.
pub(crate) static Y_KEYS: StepKind = StepKind {
    name: "ListDiffKeysExec",
    bind: |recipe, inputs| {
        let diff = bind(recipe, &inputs[0])?.1.kernel(&inputs[0], &[], None)?;
        let schema = Schema::new(vec![Field::new(KEY, diff.plain_type(), true)]);
        Ok(Arc::new(YKeys(diff, Arc::new(schema))))
    },
};

/// The hidden `x`, and the operator for it and `y`.
fn bind(recipe: &Recipe, y: &SchemaRef) -> Result<(Plan, Arc<DiffOperator>)> {
    let wrong = || internal_datafusion_err!("{} is no difference", recipe.invocation);
    let (x, mut invocation) = (
        recipe.hidden.clone().ok_or_else(wrong)?,
        recipe.invocation.clone(),
    );
    // Positions within a part are always Int64, whatever `idx` is in the end.
    invocation.options.0.remove("idx_type");
    let operator: Arc<dyn Any + Send + Sync> = invocation.bind(&[x.schema(), Arc::clone(y)])?;
    Ok((x, operator.downcast().map_err(|_| wrong())?))
}

#[derive(Debug)]
struct ReadPart {
    x: Plan,
    operator: Arc<DiffOperator>,
    /// `idx`, and then those that the query wants.
    columns: Vec<usize>,
    /// Present if the rows are to get their keys, and not to be probed.
    keys: Option<TableDiff>,
    schema: SchemaRef,
}

impl ReadPart {
    fn try_new(recipe: &Recipe, y: &SchemaRef, with_keys: bool) -> Result<Self> {
        let (x, operator) = bind(recipe, y)?;
        let columns = [&[operator.schema().index_of("idx")?], &recipe.columns[..]].concat();
        let keys = with_keys
            .then(|| operator.kernel(y, &columns, None))
            .transpose()?;
        let carried = operator.schema().project(&recipe.columns)?;
        let schema = layout::schema(carried.fields(), keys.as_ref().map(TableDiff::plain_type));
        Ok(Self {
            x,
            operator,
            columns,
            keys,
            schema,
        })
    }
}

#[async_trait]
impl Step for ReadPart {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> Option<LexOrdering> {
        self.keys.is_none().then(part_order)
    }

    async fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        context: KernelContext,
    ) -> Result<Batches> {
        let (part, y) = (part_number(inputs.remove(0)).await?, inputs.remove(0));
        let (x, length) = (
            self.x.execute(part, without_stealing(&context.task))?,
            Arc::new(AtomicUsize::new(0)),
        );
        let (step, counter, schema) = (Arc::clone(&self), Arc::clone(&length), self.schema());
        let numbered = x.map_ok(move |batch| (counter.fetch_add(batch.num_rows(), Relaxed), batch));
        let (columns, place) = if self.keys.is_some() {
            let keyed = numbered.map(move |numbered| {
                let ((before, batch), diff) = (numbered?, step.keys.as_ref().expect("it has keys"));
                let (rows, keys) = diff.plain_x(&batch, before).map_err(from_kernel)?;
                Ok([rows.columns(), &[keys]].concat())
            });
            // Before all others, so that the step after the sort can set the closing rows aside.
            (keyed.boxed(), [-1, part as i64])
        } else {
            let x =
                RecordBatchStreamAdapter::new(self.x.schema(), numbered.map_ok(|(_, batch)| batch));
            let kept = Arc::clone(&self.operator).run(
                vec![Box::pin(x), y],
                Demand::of(self.columns.clone()),
                context,
            );
            (
                kept.map_ok(|rows| rows.columns().to_vec()).boxed(),
                [part as i64, i64::MAX],
            )
        };
        let rows = columns.map(move |columns| layout::rows(&schema, part, columns?));
        let closing = async move { closing_row(&self.schema, place, length.load(Relaxed)) };
        Ok(rows.chain(stream::once(closing)).boxed())
    }
}

/// A scan that runs without its sibling partitions would otherwise take over their files.
fn without_stealing(task: &TaskContext) -> Arc<TaskContext> {
    let mut config = task.session_config().clone();
    config
        .options_mut()
        .execution
        .enable_file_stream_work_stealing = false;
    Arc::new(
        TaskContext::default()
            .with_session_config(config)
            .with_runtime(task.runtime_env()),
    )
}

#[derive(Debug)]
struct YKeys(TableDiff, SchemaRef);

#[async_trait]
impl Step for YKeys {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.1)
    }

    async fn run(
        self: Arc<Self>,
        mut y: Vec<SendableRecordBatchStream>,
        _: KernelContext,
    ) -> Result<Batches> {
        let keys = y.remove(0).map(move |batch| {
            let keys = self.0.plain_y(&batch?).map_err(from_kernel)?;
            Ok(RecordBatch::try_new(self.schema(), vec![keys])?)
        });
        Ok(keys.boxed())
    }
}
