//! The serial half of the difference.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array, RecordBatch};
use datafusion::arrow::compute::{CastOptions, cast_with_options, filter_record_batch, is_null};
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef};
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::LexOrdering;
use datafusion_ragged::IdxType;
use datafusion_ragged::internal::{Demand, Invocation, KernelContext, Operator};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};

use super::layout::{LEADING, LENGTH, PART, POSITION, part_order, uncarried};
use crate::step::PARTS;

const LOST: &str = "a part of `x` did not arrive whole";

/// Turns positions within parts into `idx`, and drops the closing rows.
#[derive(Debug)]
pub(crate) struct Renumber {
    function: &'static str,
    parts: usize,
    schema: SchemaRef,
}

/// Where each part starts, as far as the closing rows so far tell.
struct Starts(Vec<i64>);

impl Renumber {
    pub(crate) const NAME: &str = "ListDiffRenumberExec";

    /// Its columns are those that `probed` carries, and then `idx`.
    pub(crate) fn try_new(invocation: &Invocation, probed: &Schema) -> Result<Self> {
        let idx_type = match invocation.options.choice("idx_type")? {
            Some(IdxType::Int32) => DataType::Int32,
            _ => DataType::Int64,
        };
        let mut fields = Vec::from_iter(probed.fields()[LEADING..].iter().map(uncarried));
        fields.push(Arc::new(Field::new("idx", idx_type, false)));
        Ok(Self {
            function: invocation.name(),
            parts: invocation.options.integer(PARTS).unwrap_or(0) as usize,
            schema: Arc::new(Schema::new(fields)),
        })
    }

    fn renumber(&self, batch: &RecordBatch, Starts(starts): &mut Starts) -> Result<RecordBatch> {
        let [parts, positions, lengths] =
            [PART, POSITION, LENGTH].map(|column| batch.column(column).as_primitive::<Int64Type>());
        let mut idx = Vec::with_capacity(batch.num_rows());
        for ((part, position), length) in parts.values().iter().zip(positions.values()).zip(lengths)
        {
            match (length, starts.get(*part as usize)) {
                (Some(length), _) => starts.push(starts[starts.len() - 1] + length),
                (None, Some(start)) => idx.push(start + position),
                (None, None) => return exec_err!("{LOST}"),
            }
        }
        let mut columns =
            filter_record_batch(batch, &is_null(lengths)?)?.columns()[LEADING..].to_vec();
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
        let state = (self, inputs.remove(0), Starts(vec![0]));
        let batches = stream::try_unfold(state, |(operator, mut probed, mut starts)| async move {
            match probed.try_next().await? {
                Some(batch) => Ok(Some((
                    operator.renumber(&batch, &mut starts)?,
                    (operator, probed, starts),
                ))),
                None if starts.0.len() == operator.parts + 1 => Ok(None),
                None => exec_err!("{LOST}"),
            }
        });
        batches
            .map(move |batch| Ok(batch?.project(&demand.columns)?))
            .boxed()
    }
}
