//! The wording of errors: each names its function, its argument and the fault.

use std::fmt::Display;

use arrow_schema::{ArrowError, DataType, FieldRef, Schema};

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

/// Columns are taken by position, so a header that is no header would silently give a wrong answer.
/// A spreadsheet pads a title with empty cells, and pandas leaves its index column unnamed.
pub(crate) fn check_named(function: &str, argument: &str, columns: &[FieldRef]) -> Result<()> {
    match columns.iter().position(|column| column.name().is_empty()) {
        Some(nameless) if columns.len() > 1 => {
            let fault = format!("column {} of `{argument}` has no name", nameless + 1);
            Err(invalid(function, fault))
        }
        _ => Ok(()),
    }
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

/// The index of the one column of `relation` that `option` calls `name`.
pub(crate) fn find_column(
    function: &str,
    option: &str,
    relation: &str,
    schema: &Schema,
    name: &str,
) -> Result<usize> {
    let names = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
    let mut matching = (0..names.len()).filter(|index| names[*index] == name);
    match (matching.next(), matching.next()) {
        (Some(index), None) => Ok(index),
        _ => {
            let names = names.join(", ");
            let fault =
                format!("`{option}` must name one column of `{relation}` ({names}), got '{name}'");
            Err(invalid(function, fault))
        }
    }
}
