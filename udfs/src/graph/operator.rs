//! Running any graph function.

use std::num::NonZeroUsize;
use std::sync::Arc;

use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::cast::as_boolean_array;
use datafusion::common::{DataFusionError, Result, ScalarValue, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::Expr;
use datafusion::physical_expr::PhysicalExpr;
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use ragged_kernels::graph::{Argument, Graph, GraphQuery, OutputOptions, Question, Role};

use super::narrowing::{SOURCE_FILTER, narrow};
use crate::error::from_kernel;
use crate::options::Options;
use crate::table::context::KernelContext;
use crate::table::function::Bind;
use crate::table::operator::{Demand, Operator};

pub(super) fn prepare(question: Question, options: &Options) -> Result<Bind, ArrowError> {
    let roles: &[_] = match question {
        Question::Routes(_) => &[("pairs", Role::Pairs)],
        Question::Schedule(_) => &[("durations", Role::Durations)],
        _ => &[("sources", Role::Sources), ("targets", Role::Targets)],
    };
    let given = roles.iter().filter(|(name, _)| !options.is_omitted(name));
    let roles = Vec::from_iter(given.map(|(name, role)| (*role, options.is_written(name))));
    let source_filter = match options.value(SOURCE_FILTER) {
        Some(ScalarValue::List(list)) => {
            Some(RecordBatch::try_from_iter([("source", list.value(0))])?)
        }
        _ => None,
    };
    Ok(Box::new(move |inputs| {
        let [edges, others @ ..] = inputs else {
            return internal_err!("a graph function has no edges");
        };
        let mut operator = GraphOperator {
            schema: Arc::clone(edges),
            graph: None,
            question,
            roles,
            source_filter,
            share: (0, NonZeroUsize::MIN),
        };
        let arguments =
            operator.arguments(others.iter().map(|schema| (Arc::clone(schema), vec![])));
        operator.schema = operator
            .question
            .schema(edges, arguments)
            .map_err(from_kernel)?;
        Ok(Arc::new(operator))
    }))
}

/// Asks a kept graph, or else builds one from its first input. Its other inputs are the arguments.
#[derive(Clone, Debug)]
pub struct GraphOperator {
    /// The function and its options.
    pub question: Question,
    graph: Option<Graph>,
    /// Of each argument, and whether it was written out.
    roles: Vec<(Role, bool)>,
    source_filter: Option<RecordBatch>,
    /// Which share of the result it gives, and of how many.
    share: (usize, NonZeroUsize),
    schema: SchemaRef,
}

impl GraphOperator {
    /// Whether it makes so many searches that it is worth giving them out in shares.
    pub fn divides(&self) -> bool {
        let is_written = self.roles.iter().any(|(_, is_written)| *is_written);
        self.question.divides() && !is_written && self.source_filter.is_none()
    }

    /// The operator for share `index` of `count`.
    pub fn share(&self, index: usize, count: NonZeroUsize) -> Self {
        Self {
            share: (index, count),
            ..self.clone()
        }
    }

    /// The `relations` after `edges`, as the kernel takes them.
    pub fn arguments(
        &self,
        relations: impl IntoIterator<Item = (SchemaRef, Vec<RecordBatch>)>,
    ) -> Vec<Argument> {
        let given =
            self.roles
                .iter()
                .zip(relations)
                .map(|((role, is_written), (schema, batches))| {
                    let argument = Argument::new(*role, schema, batches);
                    if *is_written {
                        argument.written()
                    } else {
                        argument
                    }
                });
        let filter = self.source_filter.iter();
        let filter = filter
            .map(|nodes| Argument::new(Role::SourceFilter, nodes.schema(), vec![nodes.clone()]));
        given.chain(filter).collect()
    }
}

impl Operator for GraphOperator {
    fn name(&self) -> &'static str {
        "GraphExec"
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> &'static [&'static str] {
        self.question.ordering()
    }

    fn columns_read(&self, input: usize, columns: &Schema, _: &[&str]) -> Vec<usize> {
        let is_read = |i: &usize| {
            *i < 2 || input == 0 && self.question.reads_column(columns.field(*i).name())
        };
        (0..columns.fields().len()).filter(is_read).collect()
    }

    fn costly_columns(&self) -> &'static [&'static str] {
        &["path", "edges"]
    }

    fn narrow(&self, filter: &Expr, options: &mut Options) -> bool {
        narrow(&self.question, filter, options)
    }

    fn on_graph(&self, graph: &Graph) -> Option<Arc<dyn Operator>> {
        let graph = Some(graph.clone());
        Some(Arc::new(Self {
            graph,
            ..self.clone()
        }))
    }

    fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let needs = needs(&self.question);
        let answer = async move {
            let edges = self.graph.is_none().then(|| inputs.remove(0));
            let (held, mut relations) = (context.monitor.reservation(), Vec::new());
            for input in inputs {
                relations.push((input.schema(), collect(input, &held).await?));
            }
            let (question, arguments) = (self.question.clone(), self.arguments(relations));
            let (monitor, output) = (
                Some(Arc::clone(&context.monitor) as _),
                output(demand, &context).with_share(self.share.0, self.share.1),
            );
            match (self.graph.clone(), edges) {
                (Some(graph), _) => {
                    Ok(context
                        .stream_after(move || graph.ask(&question, arguments, monitor, output)))
                }
                (None, Some(edges)) => {
                    let query = GraphQuery::try_new(question, edges.schema(), arguments, monitor)
                        .map_err(from_kernel)?;
                    let query = context
                        .consume(query, edges, GraphQuery::add_batches)
                        .await?;
                    Ok(context.stream_after(move || query.execute(output)))
                }
                (None, None) => internal_err!("a graph function has no edges"),
            }
        };
        let explain = move |error| match error {
            DataFusionError::ResourcesExhausted(fault) => {
                DataFusionError::ResourcesExhausted(format!("{fault}\n{needs}"))
            }
            other => other,
        };
        answer.try_flatten_stream().map_err(explain).boxed()
    }
}

/// What the function cannot keep on disk.
fn needs(question: &Question) -> &'static str {
    match question {
        Question::Reduction(_) => "graph_reduction needs about 35 bytes of memory for each edge.",
        _ => {
            "Edges can spill to disk, but a graph function needs memory for each node: up to about 100 bytes, and \
             a text node's own. It also holds its other arguments, and for each edge any `order_by`, `edge_id` or decimal."
        }
    }
}

async fn collect(
    rows: SendableRecordBatchStream,
    held: &MemoryReservation,
) -> Result<Vec<RecordBatch>> {
    let reserved = rows.and_then(async |batch| {
        // A slice counts only its own rows, as it may be one of thousands from one array.
        let sizes = batch
            .columns()
            .iter()
            .map(|column| column.to_data().get_slice_memory_size());
        held.try_grow(sizes.sum::<Result<usize, _>>()?)
            .map(|()| batch)
    });
    reserved.try_collect().await
}

fn output(demand: Demand, context: &KernelContext) -> OutputOptions {
    let output = OutputOptions::default()
        .with_columns(demand.columns)
        .with_limit(demand.limit.unwrap_or(usize::MAX))
        .with_batch_size(context.batch_size());
    match demand.filter {
        Some(filter) => output.with_path_filter(move |batch| Ok(may_pass(filter.as_ref(), batch))),
        None => output,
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
