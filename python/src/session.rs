//! The engine: SQL, and direct calls of table functions.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Result, TableReference, plan_datafusion_err};
use datafusion::datasource::provider_as_source;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::physical_plan::collect_partitioned;
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion_ragged::internal::{Call, KeptGraph};
use futures::TryStreamExt;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3_arrow::{PyRecordBatch, PySchema, PyTable};
use ragged_cli::{execute, local_context};
use ragged_engine::{MemoryLimit, Parameters, session_config};
use tokio::runtime::Runtime;

use crate::call::{Named, invocation, values};
use crate::error::from_datafusion;
use crate::graph::Graph;
use crate::overlay::{Tables, with_tables};
use crate::runtime::{run, runtime};
use crate::source::Source;
use crate::{export, import};

#[pyclass(frozen)]
pub(crate) struct Engine(SessionContext);

#[pymethods]
impl Engine {
    #[new]
    fn new(memory_limit: Option<&str>, threads: Option<NonZeroUsize>) -> PyResult<Self> {
        let limit = memory_limit.map(str::parse::<MemoryLimit>).transpose();
        let limit =
            limit.map_err(|fault| PyValueError::new_err(format!("`memory_limit`: {fault}")))?;
        let mut config = session_config().map_err(from_datafusion)?;
        if let Some(threads) = threads {
            config = config.with_target_partitions(threads.get());
        }
        local_context(config, limit)
            .map(Self)
            .map_err(from_datafusion)
    }

    fn register(&self, name: &str, source: &Source) -> PyResult<()> {
        let table = source.table(self.partitions()).map_err(from_datafusion)?;
        let name = TableReference::bare(name);
        let replaced = self
            .0
            .deregister_table(name.clone())
            .and_then(|_| self.0.register_table(name, table));
        replaced.map(drop).map_err(from_datafusion)
    }

    fn sql(
        &self,
        py: Python,
        query: &str,
        tables: Named<Source>,
        values: Named<PyAny>,
    ) -> PyResult<PyTable> {
        let frame = self.last_statement(query, tables, values)?;
        let (batches, schema) = run(py, async { collect(frame.await?).await })?;
        export::table(py, batches, export::schema(&schema))
    }

    fn stream(
        &self,
        py: Python,
        query: &str,
        tables: Named<Source>,
        values: Named<PyAny>,
    ) -> PyResult<Batches> {
        let frame = self.last_statement(query, tables, values)?;
        let runtime = runtime()?;
        let batches = run(py, async { frame.await?.execute_stream().await })?;
        Ok(Batches {
            schema: export::schema(&batches.schema()),
            process: std::process::id(),
            rest: Mutex::new(Some((batches, runtime))),
        })
    }

    /// Calls a table function on `relations`, with no SQL in between.
    fn call(
        &self,
        py: Python,
        name: &str,
        relations: Vec<Bound<Source>>,
        options: Bound<PyDict>,
    ) -> PyResult<PyTable> {
        let invocation = invocation(name, &values(&options)?)?;
        let scans = relations
            .iter()
            .zip(invocation.relations())
            .map(|(source, parameter)| {
                let table = provider_as_source(source.get().table(self.partitions())?);
                LogicalPlanBuilder::scan(parameter.name, table, None)?.build()
            });
        let (inputs, state) = (
            scans.collect::<Result<_>>().map_err(from_datafusion)?,
            self.0.state(),
        );
        let (batches, schema) = run(py, async move {
            let plan = Call::try_new(invocation, inputs, state.config_options())?.into_plan()?;
            collect(DataFrame::new(state, plan)).await
        })?;
        export::table(py, batches, export::schema(&schema))
    }

    fn graph(&self, py: Python, edges: &Source) -> PyResult<Graph> {
        let edges = edges
            .table(self.partitions())
            .and_then(|table| self.0.read_table(table));
        run(py, KeptGraph::build(edges.map_err(from_datafusion)?)).map(Graph::new)
    }
}

impl Engine {
    fn partitions(&self) -> usize {
        self.0.state_ref().read().config().target_partitions()
    }

    /// Runs all statements of `query` but the last, and plans that one.
    fn last_statement(
        &self,
        query: &str,
        sources: Named<Source>,
        values: Named<PyAny>,
    ) -> PyResult<impl Future<Output = Result<DataFrame>> + use<>> {
        let tables = sources
            .into_iter()
            .map(|(name, source)| Ok((name, source.get().table(self.partitions())?)));
        let tables: Tables = tables.collect::<Result<_>>().map_err(from_datafusion)?;
        let values = values
            .into_iter()
            .map(|(name, value)| Ok((name, import::scalar(&value)?)));
        let (values, ctx, query) = (
            values.collect::<PyResult<Parameters>>()?,
            self.0.clone(),
            query.to_owned(),
        );
        Ok(async move {
            let mut last: Option<DataFrame> = None;
            for statement in ragged_engine::parse(&query, &values, ctx.copied_config().options())? {
                if let Some(earlier) = last.take() {
                    earlier
                        .execute_stream()
                        .await?
                        .try_for_each(async |_| Ok(()))
                        .await?;
                }
                let plan = ragged_engine::plan(with_tables(ctx.state(), tables.clone()), statement)
                    .await?;
                last = Some(execute(&ctx, plan).await?);
            }
            last.ok_or_else(|| plan_datafusion_err!("the query holds no statement"))
        })
    }
}

/// Partition after partition, so that a plain projection of a table keeps that table's order.
async fn collect(frame: DataFrame) -> Result<(Vec<RecordBatch>, SchemaRef)> {
    let (task, plan) = (
        Arc::new(frame.task_ctx()),
        frame.create_physical_plan().await?,
    );
    let schema = plan.schema();
    let batches = collect_partitioned(plan, task).await?.into_iter().flatten();
    Ok((batches.collect(), schema))
}

/// A result that is computed as it is read.
#[pyclass(frozen)]
pub(crate) struct Batches {
    schema: SchemaRef,
    /// The process whose threads compute it.
    process: u32,
    /// With the runtime that its tasks are on. `None` once it has ended, failed or been interrupted.
    rest: Mutex<Option<(SendableRecordBatchStream, Arc<Runtime>)>>,
}

impl Drop for Batches {
    /// In a forked child, cancelling the tasks could wait for a lock that no thread there will release.
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(std::mem::take(&mut self.rest));
        }
    }
}

#[pymethods]
impl Batches {
    fn schema(&self) -> PySchema {
        PySchema::new(Arc::clone(&self.schema))
    }

    fn next(&self, py: Python) -> PyResult<Option<PyRecordBatch>> {
        if self.process != std::process::id() {
            return Err(PyRuntimeError::new_err(
                "this stream was opened before the process forked. Open it in the process that reads it",
            ));
        }
        let rest = || self.rest.lock().unwrap_or_else(PoisonError::into_inner);
        let (Some((mut batches, runtime)), schema) = (rest().take(), Arc::clone(&self.schema))
        else {
            return Ok(None);
        };
        let (batch, batches) = run(py, async move {
            let batch = batches
                .try_next()
                .await?
                .map(|batch| export::batch(&batch, &schema));
            Ok((batch.transpose()?, batches))
        })?;
        *rest() = batch.is_some().then_some((batches, runtime));
        Ok(batch.map(PyRecordBatch::new))
    }
}
