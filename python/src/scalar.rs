//! The scalar functions, through the same adapters that SQL uses.

use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::datatypes::{Field, SchemaRef};
use datafusion::common::{Result, ScalarValue};
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion_ffi::udf::FFI_ScalarUDF;
use datafusion_ragged::internal::{SCALAR_FUNCTIONS, ScalarFunction};
use datafusion_ragged::scalar_functions;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pyo3_arrow::{PyChunkedArray, PySchema};

use crate::error::{bad_option, from_datafusion};
use crate::runtime::map_batches;
use crate::{export, import};

/// A function with its constants, for any number of columns. A constant list is hashed once for all.
#[pyclass(frozen)]
pub(crate) struct ScalarCall {
    function: &'static ScalarFunction,
    /// `None` stands for the next column.
    arguments: Vec<Option<ScalarValue>>,
    /// The expression for the last columns that came, which keeps what was hashed.
    planned: Mutex<Option<(SchemaRef, Arc<ScalarFunctionExpr>)>>,
}

#[pymethods]
impl ScalarCall {
    #[new]
    fn new(name: &str, arguments: Vec<Option<Bound<PyAny>>>) -> PyResult<Self> {
        let function = SCALAR_FUNCTIONS
            .iter()
            .find(|function| function.help.name == name);
        let function = function
            .ok_or_else(|| PyValueError::new_err(format!("there is no function {name}")))?;
        let arguments = arguments
            .iter()
            .map(|constant| constant.as_ref().map(import::scalar).transpose());
        let arguments = arguments.collect::<PyResult<Vec<_>>>()?;
        let options = arguments.iter().skip(function.data()).cloned();
        function
            .options(options)
            .map_err(|error| bad_option(name, &error))?;
        Ok(Self {
            function,
            arguments,
            planned: Mutex::default(),
        })
    }

    /// Polars has views of its own, so a result `for_polars` is left as it is.
    fn evaluate(
        &self,
        py: Python,
        schema: PySchema,
        batches: Vec<Bound<PyAny>>,
        for_polars: bool,
    ) -> PyResult<PyChunkedArray> {
        let (call, batches) = (
            self.plan(schema.into_inner()).map_err(from_datafusion)?,
            import::slices(&batches)?,
        );
        let data_type = match for_polars {
            true => call.return_type().clone(),
            false => export::data_type(call.return_type()),
        };
        let field = Arc::new(Field::new("", data_type.clone(), true));
        let chunks = map_batches(py, batches, move |batch| {
            let result = call.evaluate(batch)?.into_array(batch.num_rows())?;
            Ok(export::array(&result, &data_type)?)
        });
        PyChunkedArray::try_new(chunks?, field)
    }
}

impl ScalarCall {
    fn plan(&self, schema: SchemaRef) -> Result<Arc<ScalarFunctionExpr>> {
        let mut planned = self.planned.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, call)) = planned.as_ref().filter(|(known, _)| *known == schema) {
            return Ok(Arc::clone(call));
        }
        let arguments = self
            .arguments
            .iter()
            .enumerate()
            .map(|(position, constant)| {
                Ok(match constant {
                    Some(value) => Arc::new(Literal::new(value.clone())) as Arc<dyn PhysicalExpr>,
                    None => Arc::new(Column::new_with_schema(&position.to_string(), &schema)?),
                })
            });
        let (udf, arguments) = (
            Arc::new(self.function.udf()),
            arguments.collect::<Result<_>>()?,
        );
        let call = Arc::new(ScalarFunctionExpr::try_new(
            udf,
            arguments,
            &schema,
            Arc::default(),
        )?);
        *planned = Some((schema, Arc::clone(&call)));
        Ok(call)
    }
}

/// Each scalar function, as DataFusion's Python package imports one.
#[pyfunction]
pub(crate) fn scalar_capsules(py: Python<'_>) -> PyResult<Vec<Bound<'_, PyCapsule>>> {
    let capsule = |function| {
        PyCapsule::new_with_value(py, FFI_ScalarUDF::from(function), c"datafusion_scalar_udf")
    };
    scalar_functions().into_iter().map(capsule).collect()
}
