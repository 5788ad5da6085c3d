//! The table functions, straight on the kernels.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::error::ArrowError;
use pyo3::prelude::*;
use pyo3_arrow::PyTable;
use ragged_kernels::diff::TableDiff;
use ragged_kernels::graph::{GraphQuery, Traversal};

use crate::error::{bad_option, from_arrow};

/// Rows in a batch of a traversal's result, so that no batch of text overflows its offsets.
const BATCH: usize = 1 << 16;

type Table = (Vec<RecordBatch>, SchemaRef);

fn without_gil(
    py: Python,
    work: impl FnOnce() -> Result<Table, ArrowError> + Send,
) -> PyResult<PyTable> {
    let (batches, schema) = py.detach(work).map_err(from_arrow)?;
    PyTable::try_new(batches, schema)
}

#[pyfunction]
pub(crate) fn table_diff(py: Python, x: PyTable, y: PyTable, idx_type: &str) -> PyResult<PyTable> {
    let (x, y, idx_type) = (
        x.into_inner(),
        y.into_inner(),
        idx_type.parse().map_err(bad_option)?,
    );
    without_gil(py, || {
        let mut diff = TableDiff::try_new(&x.1, &y.1, idx_type)?;
        y.0.iter().try_for_each(|batch| diff.exclude(batch))?;
        let (mut kept, mut rows) = (Vec::new(), 0);
        for batch in &x.0 {
            kept.push(diff.filter(batch, rows)?);
            rows += batch.num_rows();
        }
        Ok((kept, diff.schema()))
    })
}

#[pyfunction]
pub(crate) fn graph_dfs(
    py: Python,
    edges: PyTable,
    sources: PyTable,
    order_by: Option<&str>,
) -> PyResult<PyTable> {
    traverse(py, Traversal::dfs(order_by), edges, Some(sources))
}

#[pyfunction]
pub(crate) fn graph_toposort(
    py: Python,
    edges: PyTable,
    sources: Option<PyTable>,
    on_cycle: Option<&str>,
    style: &str,
) -> PyResult<PyTable> {
    let traversal = || Traversal::toposort(on_cycle.map(str::parse).transpose()?, style.parse()?);
    traverse(py, traversal().map_err(bad_option)?, edges, sources)
}

#[pyfunction]
pub(crate) fn graph_cycles(py: Python, edges: PyTable) -> PyResult<PyTable> {
    traverse(py, Traversal::cycles(), edges, None)
}

fn traverse(
    py: Python,
    traversal: Traversal,
    edges: PyTable,
    sources: Option<PyTable>,
) -> PyResult<PyTable> {
    let (edges, (sources, source_schema)) =
        (edges.into_inner(), sources.map(PyTable::into_inner).unzip());
    without_gil(py, || {
        let mut query = GraphQuery::try_new(traversal, &edges.1, source_schema.as_deref())?;
        edges
            .0
            .iter()
            .try_for_each(|batch| query.add_edges(batch))?;
        sources
            .iter()
            .flatten()
            .try_for_each(|batch| query.add_sources(batch))?;
        let (schema, table) = (query.schema(), query.finish(None)?);
        let starts = (0..table.len()).step_by(BATCH);
        let batches = starts.map(|start| table.batch(start..table.len().min(start + BATCH), None));
        Ok((batches.collect::<Result<_, _>>()?, schema))
    })
}
