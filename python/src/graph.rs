//! Asking a kept graph on the caller's own thread. Planning a query, or waking another thread, takes
//! several times as long as a small question does.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Instant;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::ScalarValue;
use datafusion_ragged::internal::{GraphOperator, Invocation, KeptGraph, Operator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3_arrow::PyTable;
use ragged_kernels::Monitor;
use ragged_kernels::graph::{GraphBatches, OutputOptions};

use crate::call::{invocation, values};
use crate::error::from_datafusion;
use crate::runtime::{CORES, PATIENCE};
use crate::source::Source;
use crate::{export, import};

#[pyclass(frozen)]
pub(crate) struct Graph {
    graph: KeptGraph,
    /// A service asks one kind of question many times, and preparing it is a third of a small one's time.
    last: Mutex<Option<Arc<Prepared>>>,
}

/// A function with its options, for arguments of these types.
struct Prepared {
    name: String,
    options: Vec<(String, ScalarValue)>,
    types: Vec<DataType>,
    invocation: Invocation,
    operator: Arc<GraphOperator>,
    arguments: Vec<SchemaRef>,
    result: SchemaRef,
}

impl Graph {
    pub(crate) fn new(graph: KeptGraph) -> Self {
        Self {
            graph,
            last: Mutex::default(),
        }
    }

    fn prepare(
        &self,
        name: &str,
        written: &[ScalarValue],
        options: Vec<(String, ScalarValue)>,
    ) -> PyResult<Arc<Prepared>> {
        let (mut last, types) = (
            self.last.lock().unwrap_or_else(PoisonError::into_inner),
            Vec::from_iter(written.iter().map(ScalarValue::data_type)),
        );
        if let Some(last) = last
            .as_ref()
            .filter(|last| last.name == name && last.options == options && last.types == types)
        {
            return Ok(Arc::clone(last));
        }
        let invocation = invocation(name, &options)?;
        let schema = |data_type: &DataType| {
            Arc::new(Schema::new(vec![Field::new(
                "value",
                data_type.clone(),
                true,
            )]))
        };
        let arguments = Vec::from_iter(types.iter().map(schema));
        let operator: Arc<dyn Any + Send + Sync> = invocation
            .bind(&[&[self.graph.0.schema()], &arguments[..]].concat())
            .map_err(from_datafusion)?;
        let operator: Arc<GraphOperator> = operator
            .downcast()
            .map_err(|_| PyValueError::new_err(format!("{name} is no graph function")))?;
        let (name, result) = (name.to_owned(), export::schema(&operator.schema()));
        Ok(Arc::clone(last.insert(Arc::new(Prepared {
            name,
            options,
            types,
            invocation,
            operator,
            arguments,
            result,
        }))))
    }
}

#[pymethods]
impl Graph {
    fn source(&self) -> Source {
        Source::kept(self.graph.clone())
    }

    /// Calls a graph function whose arguments after `edges` are each one value, which may be a list.
    fn ask(
        &self,
        py: Python,
        name: &str,
        written: Vec<Bound<PyAny>>,
        options: Bound<PyDict>,
    ) -> PyResult<PyTable> {
        let written = written
            .iter()
            .map(import::scalar)
            .collect::<PyResult<Vec<_>>>()?;
        let prepared = self.prepare(name, &written, values(&options)?)?;
        let (
            graph,
            Prepared {
                invocation,
                operator,
                ..
            },
        ) = (&self.graph.0, prepared.as_ref());
        let rows = written
            .iter()
            .zip(&prepared.arguments)
            .map(|(value, schema)| {
                let row = RecordBatch::try_new(Arc::clone(schema), vec![value.to_array()?])?;
                Ok((Arc::clone(schema), vec![row]))
            });
        let arguments = operator.arguments(
            rows.collect::<datafusion::error::Result<Vec<_>>>()
                .map_err(from_datafusion)?,
        );
        let signals = Arc::new(Signals {
            caller: thread::current().id(),
            last_look: Mutex::new(Instant::now()),
            raised: OnceLock::new(),
        });
        let batches = py.detach(|| {
            let monitor = Some(Arc::clone(&signals) as _);
            collect(
                graph.ask(
                    &operator.question,
                    arguments,
                    monitor,
                    OutputOptions::default(),
                )?,
                &signals,
            )
        });
        if let Some(raised) = signals.raised.get() {
            return Err(raised.clone_ref(py));
        }
        let batches = batches.map_err(|error| from_datafusion(invocation.explain(error)))?;
        export::table(py, batches, Arc::clone(&prepared.result))
    }
}

/// Reads the first of `streams` here, and each other on a thread of its own.
fn collect(
    mut streams: Vec<GraphBatches>,
    signals: &Signals,
) -> Result<Vec<RecordBatch>, ArrowError> {
    let read = |stream: GraphBatches| {
        stream
            .map(|batch| signals.check().and(batch))
            .collect::<Result<Vec<_>, _>>()
    };
    let own = streams.swap_remove(0);
    if streams.is_empty() {
        return read(own);
    }
    thread::scope(|scope| {
        let others = Vec::from_iter(
            streams
                .into_iter()
                .map(|stream| scope.spawn(move || read(stream))),
        );
        let mut batches = read(own)?;
        for other in others {
            batches.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            );
        }
        Ok(batches)
    })
}

/// Lends a call all cores, and cancels it when a signal raises an exception, as Ctrl-C does.
#[derive(Debug)]
struct Signals {
    /// Python handles signals only on the thread that called.
    caller: ThreadId,
    last_look: Mutex<Instant>,
    raised: OnceLock<PyErr>,
}

impl Monitor for Signals {
    fn try_grow(&self, _: usize) -> Result<(), ArrowError> {
        Ok(())
    }

    fn shrink(&self, _: usize) {}

    fn threads(&self) -> usize {
        *CORES
    }

    fn check(&self) -> Result<(), ArrowError> {
        if thread::current().id() == self.caller {
            let mut last_look = self
                .last_look
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            if last_look.elapsed() > PATIENCE {
                *last_look = Instant::now();
                if let Err(raised) = Python::attach(|py| py.check_signals()) {
                    self.raised.get_or_init(|| raised);
                }
            }
        }
        match self.raised.get() {
            Some(_) => Err(ArrowError::ComputeError(
                "the call was interrupted".to_owned(),
            )),
            None => Ok(()),
        }
    }
}
