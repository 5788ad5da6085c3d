//! Rust errors as Python's, with the kernels' own messages.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use datafusion_ragged::internal::from_kernel;
use pyo3::PyErr;
use pyo3::exceptions::{PyTypeError, PyValueError};

pub(crate) fn from_datafusion(error: DataFusionError) -> PyErr {
    match error {
        DataFusionError::Plan(message) => PyTypeError::new_err(message),
        DataFusionError::Execution(message) => PyValueError::new_err(message),
        other => PyValueError::new_err(other.to_string()),
    }
}

pub(crate) fn from_arrow(error: ArrowError) -> PyErr {
    from_datafusion(from_kernel(error))
}

/// In Python a wrong option is a wrong value, not a wrong type.
pub(crate) fn bad_option(error: ArrowError) -> PyErr {
    PyValueError::new_err(from_kernel(error).message().into_owned())
}
