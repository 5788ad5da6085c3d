//! What is particular to one table function's execution.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::{LexOrdering, PhysicalExpr};
use futures::stream::{self, BoxStream, StreamExt};
use ragged_kernels::graph::Graph;

use super::context::KernelContext;
use super::share::share_slow;
use crate::options::Options;

/// A table function that knows its options, and the columns of its relations.
pub trait Operator: Any + Debug + Send + Sync {
    /// The name of its plan node.
    fn name(&self) -> &'static str;

    /// All columns of the result. Their names differ.
    fn schema(&self) -> SchemaRef;

    /// The names of the columns by which the result ascends.
    fn ordering(&self) -> &'static [&'static str];

    /// Which `columns` of relation number `input` it reads to give the result's columns `wanted`.
    fn columns_read(&self, _input: usize, columns: &Schema, _wanted: &[&str]) -> Vec<usize> {
        (0..columns.fields().len()).collect()
    }

    /// Whether the first relation streams through in its own order, rather than being held.
    fn streams(&self) -> bool {
        false
    }

    /// The order that it needs of its only input, if any.
    fn input_ordering(&self) -> Option<LexOrdering> {
        None
    }

    /// Columns that cost so much that it is worth knowing first which rows a filter will drop.
    fn costly_columns(&self) -> &'static [&'static str] {
        &[]
    }

    /// Tells whether it can save work by knowing of `filter`, and if so changes its `options` to that end.
    /// The filter is still applied to the result.
    fn narrow(&self, _filter: &Expr, _options: &mut Options) -> bool {
        false
    }

    /// The operator that takes `graph` in place of its first relation, if there is one.
    fn on_graph(&self, _graph: &Graph) -> Option<Arc<dyn Operator>> {
        None
    }

    /// Whether the result's `column` was read from text that is all digits, as integers or as text.
    fn holds_numerals(&self, _column: &str) -> bool {
        false
    }

    /// Why the result's `column` has the type that it has, if that may surprise.
    fn explain_type(&self, _column: &str) -> Option<String> {
        None
    }

    /// The result. Nothing may be done until it is polled.
    fn run(
        self: Arc<Self>,
        inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>>;

    /// The same as `count` streams, each of whose rows keep their order. Any of them may get any batch.
    fn run_shared(
        self: Arc<Self>,
        inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
        count: usize,
    ) -> Vec<BoxStream<'static, Result<RecordBatch>>> {
        share_slow(self.run(inputs, demand, context), count)
    }
}

/// The part of a result that a query wants.
#[derive(Clone, Debug)]
pub struct Demand {
    /// The columns to give.
    pub columns: Vec<usize>,
    /// Later rows will be dropped.
    pub limit: Option<usize>,
    /// Rows that fail it will be dropped. It reads those columns, but not the costly ones.
    pub filter: Option<Arc<dyn PhysicalExpr>>,
}

impl Demand {
    /// Every row of these `columns`.
    pub fn of(columns: Vec<usize>) -> Self {
        Self {
            columns,
            limit: None,
            filter: None,
        }
    }
}

/// `batch(range)` for each run of `batch_size` rows out of `rows`.
pub(crate) fn in_batches(
    rows: usize,
    batch_size: usize,
    batch: impl Fn(std::ops::Range<usize>) -> Result<RecordBatch> + Send + 'static,
) -> BoxStream<'static, Result<RecordBatch>> {
    let starts = (0..rows).step_by(batch_size);
    stream::iter(starts.map(move |start| batch(start..rows.min(start.saturating_add(batch_size)))))
        .boxed()
}
