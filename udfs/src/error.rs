//! Kernel errors as DataFusion's.

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;

/// What to do in SQL about errors that several kernels give. The kernels know no SQL.
const ADVICE: &[(&str, &str)] = &[
    (
        "has no name",
        ". Select the columns that you mean, and name them",
    ),
    ("which the result has already", "; rename it with AS"),
    ("holds more than one list", "; unnest them into one column"),
    (
        "UUIDs as text",
        ". Convert the text with decode(replace(column, '-', ''), 'hex')",
    ),
    ("one batch", ". Lower datafusion.execution.batch_size"),
];

/// A wrong type becomes a planning error, bad data an execution error, and a refusal from the
/// memory pool itself again.
pub fn from_kernel(error: ArrowError) -> DataFusionError {
    let error = match error {
        ArrowError::InvalidArgumentError(message) => DataFusionError::Plan(message),
        ArrowError::ComputeError(message) => DataFusionError::Execution(message),
        ArrowError::ExternalError(cause) => match cause.downcast() {
            Ok(ours) => return *ours,
            Err(other) => DataFusionError::External(other),
        },
        other => other.into(),
    };
    advise(error, ADVICE)
}

/// Appends the advice whose first text the message contains, unless the message has it already.
pub fn advise(mut error: DataFusionError, advice: &[(&str, &str)]) -> DataFusionError {
    if let DataFusionError::Plan(message) | DataFusionError::Execution(message) = &mut error
        && let Some((_, advice)) = advice.iter().find(|(fault, _)| message.contains(fault))
        && !message.ends_with(advice)
    {
        message.push_str(advice);
    }
    error
}
