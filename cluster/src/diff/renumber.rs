//! The serial half of the difference.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, BooleanArray, Int64Array, RecordBatch};
use datafusion::arrow::compute::{CastOptions, cast_with_options, filter_record_batch};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef, UInt64Type};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::LexOrdering;
use datafusion_ragged::IdxType;
use datafusion_ragged::internal::{Demand, Invocation, KernelContext, Operator};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::layout::{leading_fields, part_order};

/// Turns positions within parts into `idx`, and drops the closing rows.
#[derive(Debug)]
pub(crate) struct Renumber {
    function: &'static str,
    schema: SchemaRef,
}

#[derive(Default)]
struct Progress {
    closed_parts: u64,
    rows_before: i64,
    finished: bool,
}

impl Renumber {
    pub(crate) const NAME: &str = "ListDiffRenumberExec";

    /// Its columns are those that `probed` carries, and then `idx`.
    pub(crate) fn try_new(invocation: &Invocation, probed: &Schema) -> Result<Self> {
        let idx_type = match invocation.options.choice("idx_type")? {
            Some(IdxType::Int32) => DataType::Int32,
            _ => DataType::Int64,
        };
        let mut fields = probed.fields()[leading_fields().len()..].to_vec();
        fields.push(Arc::new(Field::new("idx", idx_type, false)));
        Ok(Self {
            function: invocation.name(),
            schema: Arc::new(Schema::new(fields)),
        })
    }

    fn renumber(&self, batch: &RecordBatch, progress: &mut Progress) -> Result<RecordBatch> {
        let [part, parts] =
            [0, 2].map(|column| batch.column(column).as_primitive::<UInt64Type>().values());
        let mut idx = Vec::with_capacity(batch.num_rows());
        for (row, position) in batch
            .column(1)
            .as_primitive::<Int64Type>()
            .values()
            .iter()
            .enumerate()
        {
            if part[row] != progress.closed_parts {
                return progress.lost();
            }
            if parts[row] == 0 {
                idx.push(progress.rows_before + position);
            } else {
                progress.rows_before += position;
                progress.closed_parts += 1;
                progress.finished = progress.closed_parts == parts[row];
            }
        }
        let is_data =
            BooleanArray::from_unary(batch.column(2).as_primitive::<UInt64Type>(), |parts| {
                parts == 0
            });
        let mut columns =
            filter_record_batch(batch, &is_data)?.columns()[leading_fields().len()..].to_vec();
        let exact = CastOptions {
            safe: false,
            ..CastOptions::default()
        };
        let idx = cast_with_options(
            &Int64Array::from(idx),
            self.schema.field(columns.len()).data_type(),
            &exact,
        );
        columns.push(idx.map_err(|_| {
            exec_datafusion_err!(
                "{}: a position does not fit `idx_type` 'int32'; use 'int64'",
                self.function
            )
        })?);
        Ok(RecordBatch::try_new(Arc::clone(&self.schema), columns)?)
    }
}

impl Progress {
    fn lost<T>(&self) -> Result<T> {
        exec_err!("part {} of `x` did not arrive whole", self.closed_parts)
    }
}

impl Operator for Renumber {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> &'static [&'static str] {
        &["idx"]
    }

    fn input_ordering(&self) -> Option<LexOrdering> {
        Some(part_order())
    }

    fn streams(&self) -> bool {
        true
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        _: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let state = (self, inputs.remove(0), Progress::default());
        let batches =
            stream::try_unfold(state, |(operator, mut probed, mut progress)| async move {
                match probed.try_next().await? {
                    Some(batch) => Ok(Some((
                        operator.renumber(&batch, &mut progress)?,
                        (operator, probed, progress),
                    ))),
                    None if progress.finished => Ok(None),
                    None => progress.lost(),
                }
            });
        batches
            .map(move |batch| Ok(batch?.project(&demand.columns)?))
            .boxed()
    }
}
