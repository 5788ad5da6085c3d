//! Running any graph function.

use std::sync::Arc;

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::cast::as_boolean_array;
use datafusion::common::{Result, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::PhysicalExpr;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use ragged_kernels::graph::{GraphQuery, OutputOptions, Traversal};

use crate::error::from_kernel;
use crate::options::Options;
use crate::table::context::KernelContext;
use crate::table::function::{Bind, WRITTEN_SOURCES};
use crate::table::operator::{Demand, Operator};

/// Batches of sources or durations that share one hand-over to another thread.
const HANDOVER: usize = 16;

pub(super) fn prepare(traversal: Traversal, options: &Options) -> Result<Bind, ArrowError> {
    let has_written_sources = options.boolean(WRITTEN_SOURCES) == Some(true);
    Ok(Box::new(move |inputs| {
        let [edges, second @ ..] = inputs else {
            return internal_err!("a graph function has no edges");
        };
        let query =
            GraphQuery::try_new(traversal.clone(), edges, second.first().map(AsRef::as_ref));
        Ok(Arc::new(GraphOperator {
            schema: query.map_err(from_kernel)?.schema(),
            traversal,
            has_written_sources,
        }))
    }))
}

/// Builds a graph from its first input, and takes sources or durations from its second.
#[derive(Debug)]
pub struct GraphOperator {
    /// The function and its options.
    pub traversal: Traversal,
    has_written_sources: bool,
    schema: SchemaRef,
}

impl Operator for GraphOperator {
    fn name(&self) -> &'static str {
        "GraphExec"
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> &'static [&'static str] {
        self.traversal.ordering()
    }

    fn columns_read(&self, input: usize, columns: &Schema, _: &[&str]) -> Vec<usize> {
        let is_read = |i: &usize| {
            input > 0 || *i < 2 || self.traversal.edge_column() == Some(columns.field(*i).name())
        };
        (0..columns.fields().len()).filter(is_read).collect()
    }

    fn costly_column(&self) -> Option<&'static str> {
        Some("path")
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let traverse = async move {
            let (edges, second) = (inputs.remove(0), inputs.pop());
            let second_schema = second.as_ref().map(|second| second.schema());
            let (traversal, monitor) = (self.traversal.clone(), Arc::clone(&context.monitor));
            let mut query = GraphQuery::try_new_monitored(
                traversal,
                &edges.schema(),
                second_schema.as_deref(),
                monitor,
            )
            .map_err(from_kernel)?;
            if self.has_written_sources {
                query = query.with_written_sources();
            }
            query = context
                .consume(query, edges, GraphQuery::add_edges_concurrently)
                .await?;
            if let Some(second) = second {
                let mut groups = second.try_chunks(HANDOVER);
                while let Some(batches) = groups.try_next().await.map_err(|failure| failure.1)? {
                    let add = move || {
                        batches
                            .iter()
                            .try_for_each(|batch| query.add_sources(batch))
                            .map(|()| query)
                    };
                    query = context.offload(add).await?;
                }
            }
            let mut output = OutputOptions::default()
                .with_columns(demand.columns)
                .with_limit(demand.limit.unwrap_or(usize::MAX))
                .with_batch_size(context.batch_size());
            if let Some(filter) = demand.filter {
                output = output.with_path_filter(move |batch| Ok(may_pass(filter.as_ref(), batch)));
            }
            Ok(context.stream_from(context.offload(move || query.execute(output)).await?))
        };
        traverse.try_flatten_stream().boxed()
    }
}

/// `filter` is only a part of the query's own, so it may fail on rows that the rest would have kept
/// from it. Then all rows go on, for the whole filter to judge.
fn may_pass(filter: &dyn PhysicalExpr, batch: &RecordBatch) -> BooleanArray {
    let rows = batch.num_rows();
    let passes = filter
        .evaluate(batch)
        .and_then(|value| Ok(as_boolean_array(&value.into_array(rows)?)?.clone()));
    passes.unwrap_or_else(|_| vec![true; rows].into())
}
