//! A table function by its name, with options from Python.

use std::collections::BTreeMap;

use datafusion::common::ScalarValue;
use datafusion_ragged::internal::Invocation;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use ragged_engine::table_functions;

use crate::error::bad_option;
use crate::import;

pub(crate) type Named<'py, T> = BTreeMap<String, Bound<'py, T>>;

pub(crate) fn values(options: &Bound<PyDict>) -> PyResult<Vec<(String, ScalarValue)>> {
    options
        .iter()
        .map(|(name, value)| Ok((name.extract()?, import::scalar(&value)?)))
        .collect()
}

pub(crate) fn invocation(name: &str, options: &[(String, ScalarValue)]) -> PyResult<Invocation> {
    let function = table_functions().find(|function| function.help.name == name);
    let function =
        function.ok_or_else(|| PyValueError::new_err(format!("there is no function {name}")))?;
    let options = options
        .iter()
        .map(|(name, value)| (name.as_str(), Some(value.clone())));
    function
        .invoke(options)
        .map_err(|error| bad_option(name, &error))
}
