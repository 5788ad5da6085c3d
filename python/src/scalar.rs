//! The scalar functions, through the same adapters that SQL uses.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::{Field, FieldRef, Schema};
use datafusion::common::{Result, ScalarValue, plan_datafusion_err};
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion_ffi::udf::FFI_ScalarUDF;
use datafusion_ragged::{Axis, IdxType, JoinStyle, scalar_functions};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::{PyArray, PyChunkedArray, PyTable};

use crate::error::{bad_option, from_datafusion};

/// Calls a function on each batch. An argument is its constant, or else the column named by its position.
#[pyfunction]
#[pyo3(signature = (name, constants, columns, *, idx_type = None, style = None, axis = None))]
pub(crate) fn call_scalar(
    py: Python,
    name: &str,
    constants: Vec<Option<PyArray>>,
    columns: PyTable,
    idx_type: Option<&str>,
    style: Option<&str>,
    axis: Option<i64>,
) -> PyResult<PyChunkedArray> {
    idx_type
        .map(str::parse::<IdxType>)
        .transpose()
        .map_err(bad_option)?;
    style
        .map(str::parse::<JoinStyle>)
        .transpose()
        .map_err(bad_option)?;
    axis.map(Axis::try_from).transpose().map_err(bad_option)?;
    let options = [
        idx_type.map(ScalarValue::from),
        style.map(ScalarValue::from),
        axis.map(ScalarValue::from),
    ];
    let (batches, schema) = columns.into_inner();
    let (chunks, field) = py
        .detach(|| {
            evaluate(
                &call(name, &constants, options.into_iter().flatten(), &schema)?,
                &schema,
                &batches,
            )
        })
        .map_err(from_datafusion)?;
    PyChunkedArray::try_new(chunks, field)
}

fn call(
    name: &str,
    constants: &[Option<PyArray>],
    options: impl Iterator<Item = ScalarValue>,
    schema: &Schema,
) -> Result<ScalarFunctionExpr> {
    let mut arguments: Vec<Arc<dyn PhysicalExpr>> = Vec::new();
    for (position, constant) in constants.iter().enumerate() {
        arguments.push(match constant {
            Some(array) => Arc::new(Literal::new(ScalarValue::try_from_array(array.array(), 0)?)),
            None => Arc::new(Column::new_with_schema(&position.to_string(), schema)?),
        });
    }
    arguments.extend(options.map(|option| Arc::new(Literal::new(option)) as _));
    let function = scalar_functions()
        .into_iter()
        .find(|function| function.name() == name);
    let function = function.ok_or_else(|| plan_datafusion_err!("there is no function {name}"))?;
    ScalarFunctionExpr::try_new(function, arguments, schema, Arc::default())
}

fn evaluate(
    call: &ScalarFunctionExpr,
    schema: &Schema,
    batches: &[RecordBatch],
) -> Result<(Vec<ArrayRef>, FieldRef)> {
    let chunks = batches
        .iter()
        .map(|batch| call.evaluate(batch)?.into_array(batch.num_rows()));
    Ok((
        chunks.collect::<Result<_>>()?,
        Arc::new(Field::new("", call.data_type(schema)?, true)),
    ))
}

/// Each scalar function, as DataFusion's Python package imports one.
#[pyfunction]
pub(crate) fn scalar_capsules(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyCapsule>>> {
    let capsule = |function| {
        PyCapsule::new_with_value(py, FFI_ScalarUDF::from(function), c"datafusion_scalar_udf")
    };
    scalar_functions().into_iter().map(capsule).collect()
}
