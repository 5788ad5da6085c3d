//! Rust errors as Python's, with the kernels' own messages.

use datafusion::error::DataFusionError;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::{PyErr, Python};

pub(crate) fn from_datafusion(error: DataFusionError) -> PyErr {
    match error.find_root() {
        // What a Python stream raised while it was read.
        DataFusionError::External(cause) if let Some(raised) = cause.downcast_ref::<PyErr>() => {
            Python::attach(|py| raised.clone_ref(py))
        }
        DataFusionError::ResourcesExhausted(message) => PyMemoryError::new_err(message.clone()),
        DataFusionError::Plan(message) => PyTypeError::new_err(message.clone()),
        DataFusionError::Execution(message) => PyValueError::new_err(message.clone()),
        DataFusionError::Internal(_) | DataFusionError::ExecutionJoin(_) => {
            PyRuntimeError::new_err(error.to_string())
        }
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// In Python a wrong option is a wrong value, not a wrong type.
pub(crate) fn bad_option(function: &str, error: &DataFusionError) -> PyErr {
    let message = error.message();
    let own = message
        .strip_prefix(function)
        .and_then(|rest| rest.strip_prefix(": "));
    PyValueError::new_err(own.unwrap_or(&message).to_owned())
}
