//! Kernel errors as DataFusion's.

use datafusion::arrow::error::ArrowError;
use datafusion::common::plan_datafusion_err;
use datafusion::error::DataFusionError;

/// A wrong type becomes a planning error, bad data an execution error, and a refusal from the
/// memory pool itself again.
pub fn from_kernel(error: ArrowError) -> DataFusionError {
    match error {
        ArrowError::InvalidArgumentError(message) => DataFusionError::Plan(message),
        ArrowError::ComputeError(message) => DataFusionError::Execution(message),
        ArrowError::ExternalError(cause) => match cause.downcast() {
            Ok(ours) => *ours,
            Err(other) => DataFusionError::External(other),
        },
        other => other.into(),
    }
}

/// As [`from_kernel`], for the parsing of an option, which does not know its `function`.
pub(crate) fn bad_option(function: &str) -> impl Fn(ArrowError) -> DataFusionError {
    move |error| match error {
        ArrowError::InvalidArgumentError(message) => plan_datafusion_err!("{function}: {message}"),
        other => from_kernel(other),
    }
}
