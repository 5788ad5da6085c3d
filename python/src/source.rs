//! Python's data as tables.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::TableProvider;
use datafusion::catalog::streaming::StreamingTable;
use datafusion::common::{DataFusionError, Result};
use datafusion::datasource::MemTable;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::{RecordBatchReceiverStream, RecordBatchStreamAdapter};
use datafusion::physical_plan::streaming::PartitionStream;
use datafusion_ragged::internal::KeptGraph;
use futures::StreamExt;
use pyo3::prelude::*;
use pyo3_arrow::PySchema;

use crate::import;
use crate::unreadable::PartlyUnreadable;

/// A table's columns, and its rows or a way to read them.
#[pyclass(frozen)]
pub(crate) struct Source {
    schema: SchemaRef,
    rows: Rows,
}

enum Rows {
    /// With what is wrong with each column that is only a stand-in.
    Held(Vec<RecordBatch>, HashMap<String, String>),
    Streamed(Arc<PythonStream>),
    Kept(KeptGraph),
}

#[pymethods]
impl Source {
    /// Batches that are in memory.
    #[staticmethod]
    fn held(
        schema: PySchema,
        batches: Vec<Bound<PyAny>>,
        faults: HashMap<String, String>,
    ) -> PyResult<Self> {
        Ok(Self {
            schema: schema.into_inner(),
            rows: Rows::Held(import::slices(&batches)?, faults),
        })
    }

    /// `open` gives an iterator of batches. It is called when a scan first needs a row.
    #[staticmethod]
    fn streamed(schema: PySchema, open: Py<PyAny>) -> Self {
        let schema = schema.into_inner();
        let stream = PythonStream {
            schema: Arc::clone(&schema),
            open: Arc::new(open),
        };
        Self {
            schema,
            rows: Rows::Streamed(Arc::new(stream)),
        }
    }
}

impl Source {
    pub(crate) fn kept(graph: KeptGraph) -> Self {
        Self {
            schema: graph.schema(),
            rows: Rows::Kept(graph),
        }
    }

    /// Held rows are dealt out in runs, so that the `partitions` one after another keep their order.
    pub(crate) fn table(&self, partitions: usize) -> Result<Arc<dyn TableProvider>> {
        let schema = Arc::clone(&self.schema);
        Ok(match &self.rows {
            Rows::Held(batches, faults) => {
                let runs = partitions.min(batches.len()).max(1);
                let run = |i: usize| {
                    batches[i * batches.len() / runs..(i + 1) * batches.len() / runs].to_vec()
                };
                let table = Arc::new(MemTable::try_new(schema, (0..runs).map(run).collect())?);
                match faults.is_empty() {
                    true => table,
                    false => Arc::new(PartlyUnreadable {
                        table,
                        faults: faults.clone(),
                    }),
                }
            }
            Rows::Kept(graph) => Arc::new(graph.clone()),
            Rows::Streamed(stream) => Arc::new(StreamingTable::try_new(
                schema,
                vec![Arc::clone(stream) as _],
            )?),
        })
    }
}

#[derive(Debug)]
struct PythonStream {
    schema: SchemaRef,
    open: Arc<Py<PyAny>>,
}

/// Calls into Python from a thread of ours, unless the interpreter is shutting down.
fn in_python<T>(call: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    let outcome = Python::try_attach(call)
        .ok_or_else(|| DataFusionError::Execution("Python has ended".into()))?;
    outcome.map_err(|raised| DataFusionError::External(Box::new(raised)))
}

impl PartitionStream for PythonStream {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (schema, open) = (Arc::clone(&self.schema), Arc::clone(&self.open));
        let lazily = futures::stream::once(async move {
            let mut stream = RecordBatchReceiverStream::builder(Arc::clone(&schema), 1);
            let sender = stream.tx();
            stream.spawn_blocking(move || {
                let batches = in_python(|py| Ok(open.call0(py)?.bind(py).try_iter()?.unbind()))?;
                let next = |py: Python| {
                    batches
                        .bind(py)
                        .clone()
                        .next()
                        .map(|batch| import::slices(&[batch?]))
                        .transpose()
                };
                while let Some(slices) = in_python(next)? {
                    for slice in slices {
                        if sender
                            .blocking_send(Ok(slice.with_schema(Arc::clone(&schema))?))
                            .is_err()
                        {
                            return Ok(());
                        }
                    }
                }
                Ok(())
            });
            stream.build()
        });
        Box::pin(RecordBatchStreamAdapter::new(
            Arc::clone(&self.schema),
            lazily.flatten(),
        ))
    }
}
