//! Asking a kept graph on the caller's own thread. Planning a query, or waking another thread, takes
//! several times as long as a small question does.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Instant;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::error::ArrowError;
use datafusion_ragged::internal::{GraphOperator, KeptGraph, Operator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3_arrow::PyTable;
use ragged_kernels::Monitor;
use ragged_kernels::graph::{GraphBatches, OutputOptions};

use crate::call::{Named, invocation};
use crate::error::from_datafusion;
use crate::runtime::{CORES, PATIENCE};
use crate::source::Source;
use crate::{export, import};

#[pyclass(frozen)]
pub(crate) struct Graph(pub(crate) KeptGraph);

#[pymethods]
impl Graph {
    fn source(&self) -> Source {
        Source::kept(self.0.clone())
    }

    /// Calls a graph function whose arguments after `edges` are each one value, which may be a list.
    fn ask(
        &self,
        py: Python,
        name: &str,
        written: Vec<Bound<PyAny>>,
        options: Named<PyAny>,
    ) -> PyResult<PyTable> {
        let (graph, invocation) = (&self.0.0, invocation(name, options)?);
        let rows = written.iter().map(|value| {
            let column = import::scalar(value)?.to_array().map_err(from_datafusion)?;
            RecordBatch::try_from_iter([("value", column)])
                .map_err(|error| from_datafusion(error.into()))
        });
        let rows = rows.collect::<PyResult<Vec<_>>>()?;
        let schemas = Vec::from_iter(
            [graph.schema()]
                .into_iter()
                .chain(rows.iter().map(RecordBatch::schema)),
        );
        let operator = invocation.bind(&schemas).map_err(from_datafusion)?;
        let Some(operator) = (operator.as_ref() as &dyn Any).downcast_ref::<GraphOperator>() else {
            return Err(PyValueError::new_err(format!(
                "{name} is no graph function"
            )));
        };
        let arguments = operator.arguments(rows.into_iter().map(|row| (row.schema(), vec![row])));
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
        export::table(py, batches, &operator.schema())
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
