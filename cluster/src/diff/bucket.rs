//! The step that subtracts, where both sides are split by the hash of their plain keys.

use std::sync::Arc;
use std::sync::mpsc;

use async_trait::async_trait;
use datafusion::arrow::array::{Array, RecordBatch};
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::LexOrdering;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion_ragged::internal::{Demand, KernelContext, Operator};
use futures::{StreamExt, TryStreamExt, stream};

use super::layout::{KEY, LENGTH, part_order};
use crate::step::{Batches, Step, StepKind};

/// Its inputs are one bucket of the rows of `x`, sorted, and the same bucket of the keys of `y`.
pub(crate) static BUCKET: StepKind = StepKind {
    name: "ListDiffBucketExec",
    bind: |recipe, inputs| {
        let mut invocation = recipe.invocation.clone();
        let keys = ScalarValue::new_list_nullable(&[KEY.into()], &DataType::Utf8);
        invocation
            .options
            .0
            .insert("keys".to_owned(), ScalarValue::List(keys));
        let columns = Vec::from_iter(0..inputs[0].fields().len() - 1);
        Ok(Arc::new(Bucket {
            operator: invocation.bind(inputs)?,
            schema: Arc::new(inputs[0].project(&columns)?),
            columns,
        }))
    },
};

#[derive(Debug)]
struct Bucket {
    operator: Arc<dyn Operator>,
    /// All but the key.
    columns: Vec<usize>,
    schema: SchemaRef,
}

#[async_trait]
impl Step for Bucket {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> Option<LexOrdering> {
        Some(part_order())
    }

    fn divided_inputs(&self) -> usize {
        2
    }

    /// Closing rows go round the difference. They come first in `x`, so all are set aside before it emits a row.
    async fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        context: KernelContext,
    ) -> Result<Batches> {
        let (x, (set_aside, closing)) = (inputs.remove(0), mpsc::channel());
        let (schema, demand) = (x.schema(), Demand::of(self.columns.clone()));
        let rows = x.map_ok(move |batch| {
            let rows = batch.column(LENGTH).null_count();
            let first = batch.num_rows() - rows;
            if first > 0 {
                let _ = set_aside.send(batch.slice(0, first));
            }
            batch.slice(first, rows)
        });
        inputs.insert(0, Box::pin(RecordBatchStreamAdapter::new(schema, rows)));
        let kept = Arc::clone(&self.operator)
            .run(inputs, demand, context)
            .map_ok(Some);
        let with_closing = kept.chain(stream::iter([Ok(None)])).map_ok(move |kept| {
            let batches = closing.try_iter().chain(kept).map(|batch: RecordBatch| {
                Ok(RecordBatch::try_new(
                    self.schema(),
                    batch.columns()[..self.columns.len()].to_vec(),
                )?)
            });
            stream::iter(Vec::from_iter(batches))
        });
        Ok(with_closing.try_flatten().boxed())
    }
}
