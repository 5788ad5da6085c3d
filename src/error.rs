//! The wording of errors: each names its function, its argument and the fault.

use std::fmt::Display;

use arrow_schema::{ArrowError, DataType};

pub(crate) type Result<T> = std::result::Result<T, ArrowError>;

/// A fault that types and options alone reveal.
pub(crate) fn invalid(function: &str, fault: impl Display) -> ArrowError {
    ArrowError::InvalidArgumentError(format!("{function}: {fault}"))
}

/// A fault in the data.
pub(crate) fn failed(function: &str, fault: impl Display) -> ArrowError {
    ArrowError::ComputeError(format!("{function}: {fault}"))
}

pub(crate) fn wrong_type(
    function: &str,
    argument: &str,
    accepted: &str,
    got: &DataType,
) -> ArrowError {
    invalid(
        function,
        format_args!("`{argument}` must be {accepted}, got {got}"),
    )
}

/// Looks `text` up among an option's `choices`, in any letter case.
pub(crate) fn choose<T: Copy>(option: &str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    if let Some((_, choice)) = choices.iter().find(|c| c.0.eq_ignore_ascii_case(text)) {
        return Ok(*choice);
    }
    let names: Vec<String> = choices.iter().map(|c| format!("'{}'", c.0)).collect();
    Err(ArrowError::InvalidArgumentError(format!(
        "`{option}` must be {}, got '{text}'",
        names.join(" or ")
    )))
}
