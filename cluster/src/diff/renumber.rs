//! The serial half of the difference.

use std::sync::Arc;

use datafusion::arrow::array::{
    AsArray, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions,
};
use datafusion::arrow::compute::{CastOptions, cast_with_options, filter_record_batch};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef, UInt64Type};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::LexOrdering;
use datafusion_ragged::IdxType;
use datafusion_ragged::internal::{Invocation, Operator, Work};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::{leading_fields, piece_order};

/// Turns positions within pieces into `idx`, and drops the closing rows.
#[derive(Debug)]
pub(crate) struct Renumber {
    call: Invocation,
    columns: Vec<usize>,
    schema: SchemaRef,
}

#[derive(Default)]
struct Progress {
    closed_pieces: u64,
    rows_before: i64,
    finished: bool,
}

impl Renumber {
    pub(crate) const NAME: &str = "ListDiffRenumberExec";

    pub(crate) fn try_new(call: Invocation, probed: &Schema, columns: Vec<usize>) -> Result<Self> {
        let mut fields = probed.fields()[leading_fields().len()..].to_vec();
        if let Some(idx) = columns.iter().position(|column| *column == 1) {
            let narrow = call.option("idx_type")? == Some(IdxType::Int32);
            fields.insert(
                idx,
                Arc::new(Field::new(
                    "idx",
                    if narrow {
                        DataType::Int32
                    } else {
                        DataType::Int64
                    },
                    false,
                )),
            );
        }
        let schema = Arc::new(Schema::new(fields));
        Ok(Self {
            call,
            columns,
            schema,
        })
    }

    fn renumber(&self, batch: &RecordBatch, progress: &mut Progress) -> Result<RecordBatch> {
        let [piece, pieces] =
            [0, 2].map(|column| batch.column(column).as_primitive::<UInt64Type>().values());
        let mut idx = Vec::with_capacity(batch.num_rows());
        for (row, position) in batch
            .column(1)
            .as_primitive::<Int64Type>()
            .values()
            .iter()
            .enumerate()
        {
            if piece[row] != progress.closed_pieces {
                return progress.lost();
            }
            if pieces[row] == 0 {
                idx.push(progress.rows_before + position);
            } else {
                progress.rows_before += position;
                progress.closed_pieces += 1;
                progress.finished = progress.closed_pieces == pieces[row];
            }
        }
        let is_data =
            BooleanArray::from_unary(batch.column(2).as_primitive::<UInt64Type>(), |pieces| {
                pieces == 0
            });
        let mut columns =
            filter_record_batch(batch, &is_data)?.columns()[leading_fields().len()..].to_vec();
        let options = RecordBatchOptions::new().with_row_count(Some(idx.len()));
        if let Some((at, field)) = self.schema.column_with_name("idx") {
            let exact = CastOptions {
                safe: false,
                ..CastOptions::default()
            };
            let idx = cast_with_options(&Int64Array::from(idx), field.data_type(), &exact)
                .map_err(|_| {
                    exec_datafusion_err!(
                        "list_diff: a position does not fit `idx_type` 'int32'; use 'int64'"
                    )
                })?;
            columns.insert(at, idx);
        }
        Ok(RecordBatch::try_new_with_options(
            Arc::clone(&self.schema),
            columns,
            &options,
        )?)
    }
}

impl Progress {
    fn lost<T>(&self) -> Result<T> {
        exec_err!(
            "list_diff: piece {} of `x` did not arrive whole",
            self.closed_pieces
        )
    }
}

impl Operator for Renumber {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    fn invocation(&self) -> &Invocation {
        &self.call
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn columns(&self) -> &[usize] {
        &self.columns
    }

    fn input_ordering(&self) -> Option<LexOrdering> {
        Some(piece_order())
    }

    fn streams(&self) -> bool {
        true
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        _: Option<usize>,
        _: Work,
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
        batches.boxed()
    }
}
