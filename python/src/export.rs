//! Results in the layouts that all of PyArrow and pandas can work with.
//!
//! Those cannot filter, sort or convert views, nor sort by a dictionary. They would also apply an input's
//! metadata, such as its pandas types, to columns that the query has changed.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, UInt64Array};
use datafusion::arrow::compute::{CastOptions, cast_with_options, take};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use pyo3::prelude::*;
use pyo3_arrow::PyTable;

use crate::runtime::map_batches;

/// A whole result, in the columns that [`schema`] gives for it.
pub(crate) fn table(py: Python, batches: Vec<RecordBatch>, schema: SchemaRef) -> PyResult<PyTable> {
    if batches.iter().all(|batch| *batch.schema_ref() == schema) {
        return PyTable::try_new(batches, schema);
    }
    let to = Arc::clone(&schema);
    PyTable::try_new(
        map_batches(py, batches, move |rows| Ok(batch(rows, &to)?))?,
        schema,
    )
}

/// The columns that a result with this `schema` is given in.
pub(crate) fn schema(schema: &Schema) -> SchemaRef {
    Arc::new(Schema::new(Vec::from_iter(
        schema.fields().iter().map(field),
    )))
}

fn field(field: &FieldRef) -> FieldRef {
    // An extension, such as a UUID, is a part of the type, although it travels as metadata.
    let mut metadata = field.metadata().clone();
    metadata.retain(|key, _| key.starts_with("ARROW:extension:"));
    // A dictionary's values may be NULL where its keys are not.
    let is_nullable = field.is_nullable() || matches!(field.data_type(), DataType::Dictionary(..));
    Arc::new(
        Field::new(field.name(), data_type(field.data_type()), is_nullable).with_metadata(metadata),
    )
}

pub(crate) fn data_type(original: &DataType) -> DataType {
    use DataType::*;
    match original {
        // With 32-bit offsets, PyArrow could not sort a column of over 2 GiB.
        Utf8View => LargeUtf8,
        BinaryView => LargeBinary,
        Dictionary(_, values) => data_type(values),
        RunEndEncoded(_, values) => data_type(values.data_type()),
        List(element) | ListView(element) => List(field(element)),
        LargeList(element) | LargeListView(element) => LargeList(field(element)),
        FixedSizeList(element, size) => FixedSizeList(field(element), *size),
        Map(entry, is_sorted) => Map(field(entry), *is_sorted),
        Struct(fields) => Struct(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}

/// `array` in the type that [`data_type`] gives for it.
pub(crate) fn array(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    if array.data_type() == to {
        return Ok(Arc::clone(array));
    }
    let exact = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    if !is_slice(array) {
        return cast_with_options(array, to, &exact);
    }
    // A cast would convert every element of the array that this one is a slice of.
    let own = take(
        array,
        &UInt64Array::from_iter_values(0..array.len() as u64),
        None,
    )?;
    cast_with_options(&own, to, &exact)
}

/// Whether `array` is nested, and may hold more elements than its rows use.
fn is_slice(array: &ArrayRef) -> bool {
    let is_whole = array.as_list_opt::<i32>().is_some_and(|lists| {
        let offsets = lists.offsets();
        let used = (offsets[offsets.len() - 1] - offsets[0]) as usize;
        used == lists.values().len() && !lists.value_type().is_nested()
    });
    array.data_type().is_nested() && !is_whole
}

/// `batch` with the columns that [`schema`] gives for it.
pub(crate) fn batch(batch: &RecordBatch, to: &SchemaRef) -> Result<RecordBatch, ArrowError> {
    let columns = batch.columns().iter().zip(to.fields());
    let columns = columns.map(|(column, field)| array(column, field.data_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(Arc::clone(to), columns.collect::<Result<_, _>>()?, &options)
}
