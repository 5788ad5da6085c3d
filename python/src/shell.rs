//! The `ragged` command, from the library that the wheel holds anyway.

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the shell, and gives its exit status. It takes over the process's signals, and may end it.
#[pyfunction]
pub(crate) fn run_shell(py: Python, arguments: Vec<OsString>) -> i32 {
    i32::from(py.detach(|| ragged_cli::main(arguments)) != ExitCode::SUCCESS)
}
