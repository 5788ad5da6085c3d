//! Taking batches over the C data interface, without copying their values.
//!
//! The Arrow format allows more than arrow-rs does. Its arrays follow a view that lies under a NULL,
//! and apply the offset of a struct within a struct twice. So imported data is first put into the
//! narrower form.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayData, RecordBatch, RecordBatchOptions, make_array};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::{DataType, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::ffi::{FFI_ArrowArray, from_ffi_and_data_type};
use datafusion::common::ScalarValue;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyCapsule, PyInt, PyString};
use pyo3_arrow::PySchema;

use crate::error::from_datafusion;

/// Work on so many rows stays in cache, and far below the limit on one batch's output.
const BATCH_ROWS: usize = 8192;

/// A `pyarrow.RecordBatch`.
pub(crate) fn batch(batch: &Bound<PyAny>) -> PyResult<RecordBatch> {
    let (schema, array): (Bound<PyCapsule>, Bound<PyCapsule>) =
        batch.call_method0("__arrow_c_array__")?.extract()?;
    let schema: SchemaRef = PySchema::from_arrow_pycapsule(&schema)?.into_inner();
    let pointer = array
        .pointer_checked(Some(c"arrow_array"))?
        .cast::<FFI_ArrowArray>();
    let import = || {
        // SAFETY: a capsule of this name holds an `ArrowArray` of the schema beside it, which the
        // protocol lets us move out. No safe importer gives the data before it has made arrays of it.
        let data = unsafe {
            let array = FFI_ArrowArray::from_raw(pointer.as_ptr());
            from_ffi_and_data_type(array, DataType::Struct(schema.fields().clone()))?
        };
        let data = narrowed(&data, 0, data.len())?;
        let columns = data.child_data().iter().cloned().map(make_array).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(data.len()));
        RecordBatch::try_new_with_options(Arc::clone(&schema), columns, &options)
    };
    match catch_unwind(AssertUnwindSafe(import)) {
        Ok(batch) => batch.map_err(|error| from_datafusion(error.into())),
        Err(_) => Err(PyValueError::new_err(format!(
            "Arrow cannot import this data: {schema}"
        ))),
    }
}

/// A `str`, a `bool`, an `int`, or the only value of a batch of one column.
pub(crate) fn scalar(value: &Bound<PyAny>) -> PyResult<ScalarValue> {
    if value.is_exact_instance_of::<PyString>() {
        return Ok(value.extract::<String>()?.into());
    }
    if value.is_exact_instance_of::<PyBool>() {
        return Ok(value.extract::<bool>()?.into());
    }
    if value.is_exact_instance_of::<PyInt>() {
        return Ok(value.extract::<i64>()?.into());
    }
    match batch(value)?.columns() {
        [column] if column.len() == 1 => {
            ScalarValue::try_from_array(column, 0).map_err(from_datafusion)
        }
        _ => Err(PyValueError::new_err("a constant must be one value")),
    }
}

/// All rows of `batches`, in slices of the size that the kernels like.
pub(crate) fn slices(batches: &[Bound<PyAny>]) -> PyResult<Vec<RecordBatch>> {
    let mut slices = Vec::new();
    for whole in batches {
        let whole = batch(whole)?;
        let starts = (0..whole.num_rows()).step_by(BATCH_ROWS);
        slices.extend(
            starts.map(|start| whole.slice(start, BATCH_ROWS.min(whole.num_rows() - start))),
        );
    }
    Ok(slices)
}

/// `len` rows of `data` from `start` on. Offsets of structs, fixed-size lists and sparse unions go
/// down into their children, and a view under a NULL becomes an empty string's.
fn narrowed(data: &ArrayData, start: usize, len: usize) -> Result<ArrayData, ArrowError> {
    let first = data.offset() + start;
    let nulls = data
        .nulls()
        .map(|nulls| nulls.slice(start, len))
        .filter(|nulls| nulls.null_count() > 0);
    let mut buffers = data.buffers().to_vec();
    let (offset, width) = match (data.data_type(), &nulls) {
        (DataType::Struct(_), _) => (0, Some(1)),
        (DataType::FixedSizeList(_, size), _) => (0, Some(*size as usize)),
        (DataType::Union(..), _) if buffers.len() == 1 => {
            buffers[0] = buffers[0].slice(first);
            (0, Some(1))
        }
        (DataType::Utf8View | DataType::BinaryView, Some(nulls)) => {
            let views = &data.buffer::<u128>(0)[start..start + len];
            let valid = views
                .iter()
                .zip(nulls)
                .map(|(view, is_valid)| if is_valid { *view } else { 0 });
            buffers[0] = Buffer::from_vec(Vec::from_iter(valid));
            (0, None)
        }
        _ => (first, None),
    };
    let children = data.child_data().iter().map(|child| match width {
        Some(width) => narrowed(child, first * width, len * width),
        None => narrowed(child, 0, child.len()),
    });
    let builder = ArrayData::builder(data.data_type().clone())
        .len(len)
        .offset(offset)
        .nulls(nulls)
        .buffers(buffers)
        .child_data(children.collect::<Result<_, _>>()?);
    // SAFETY: these are rows of the exporter's valid data, at the same addresses. Checking every string
    // would take longer than most calls do, and would refuse what the format allows under a NULL.
    let narrowed = unsafe { builder.build_unchecked() };
    debug_assert!(start + len <= data.len());
    Ok(narrowed)
}
