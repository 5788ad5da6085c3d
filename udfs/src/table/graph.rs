//! `graph_dfs`, `graph_toposort` and `graph_cycles`.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::Session;
use datafusion::common::{Result, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use ragged_kernels::graph::{GraphQuery, Traversal};

use super::call::{Invocation, select};
use super::exec::{Operator, TableExec, in_batches};
use super::work::Work;
use crate::error::from_kernel;

fn traversal(call: &Invocation) -> Result<Traversal> {
    match call.name.as_str() {
        "graph_dfs" => Ok(Traversal::dfs(call.text("order_by"))),
        "graph_cycles" => Ok(Traversal::cycles()),
        "graph_toposort" => {
            let style = call.option("style")?.unwrap_or_default();
            Traversal::toposort(call.option("on_cycle")?, style).map_err(from_kernel)
        }
        other => internal_err!("{other} is not a graph function"),
    }
}

pub(super) fn schema(
    call: &Invocation,
    edges: &LogicalPlan,
    sources: Option<&LogicalPlan>,
) -> Result<SchemaRef> {
    let sources = sources.map(|sources| sources.schema().as_arrow());
    let query = GraphQuery::try_new(traversal(call)?, edges.schema().as_arrow(), sources);
    Ok(query.map_err(from_kernel)?.schema())
}

pub(super) async fn plan(
    state: &dyn Session,
    call: &Invocation,
    (edges, sources): (&LogicalPlan, Option<&LogicalPlan>),
    columns: Vec<usize>,
    limit: Option<usize>,
) -> Result<Arc<dyn ExecutionPlan>> {
    let fields = edges.schema().fields().iter().enumerate();
    let used = fields.filter(|(i, field)| *i < 2 || call.text("order_by") == Some(field.name()));
    let edges = select(edges, &used.map(|(i, _)| i).collect::<Vec<_>>())?;
    let mut inputs = vec![state.create_physical_plan(&edges).await?];
    if let Some(sources) = sources {
        inputs.push(state.create_physical_plan(sources).await?);
    }
    let operator = GraphOperator::try_new(call.clone(), &inputs, columns)?;
    Ok(Arc::new(TableExec::new(Arc::new(operator), inputs, limit)))
}

/// Builds a graph from its first input, and traverses it from its second.
#[derive(Debug)]
pub struct GraphOperator {
    columns: Vec<usize>,
    call: Invocation,
    traversal: Traversal,
    schema: SchemaRef,
}

impl GraphOperator {
    /// `inputs` are the edges, and then the sources if there are any.
    pub fn try_new(
        call: Invocation,
        inputs: &[Arc<dyn ExecutionPlan>],
        columns: Vec<usize>,
    ) -> Result<Self> {
        let [edges, sources @ ..] = inputs else {
            return internal_err!("{} has no edges", call.name);
        };
        let (traversal, sources) = (traversal(&call)?, sources.first().map(|plan| plan.schema()));
        let query = GraphQuery::try_new(traversal.clone(), &edges.schema(), sources.as_deref());
        Ok(Self {
            schema: Arc::new(query.map_err(from_kernel)?.schema().project(&columns)?),
            columns,
            call,
            traversal,
        })
    }
}

impl Operator for GraphOperator {
    fn name(&self) -> &'static str {
        "GraphExec"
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

    fn ordering(&self) -> &'static [&'static str] {
        if self.traversal == Traversal::cycles() {
            &["component", "node"]
        } else {
            &["idx"]
        }
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        limit: Option<usize>,
        work: Work,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let traverse = async move {
            let (edges, sources) = (inputs.remove(0), inputs.pop());
            let source_schema = sources.as_ref().map(|sources| sources.schema());
            let (traversal, monitor) = (self.traversal.clone(), Arc::clone(&work.monitor));
            let query = GraphQuery::try_new_monitored(
                traversal,
                &edges.schema(),
                source_schema.as_deref(),
                monitor,
            );
            let mut query = work
                .absorb(query.map_err(from_kernel)?, edges, GraphQuery::add_edges)
                .await?;
            if let Some(sources) = sources {
                query = work.absorb(query, sources, GraphQuery::add_sources).await?;
            }
            let table = work.offload(move || query.finish(limit)).await?;
            Ok(in_batches(table.len(), work.batch_size(), move |rows| {
                let _timer = work.time.timer();
                table.batch(rows, Some(&self.columns)).map_err(from_kernel)
            }))
        };
        traverse.try_flatten_stream().boxed()
    }
}
