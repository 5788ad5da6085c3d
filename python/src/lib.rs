//! The native half of `datafusion_ragged`. The Python half puts every argument into one form first.
#![forbid(unsafe_code)]

mod error;
mod scalar;
mod table;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::scalar::{call_scalar, scalar_capsules};
    #[pymodule_export]
    use crate::table::{graph_cycles, graph_dfs, graph_toposort, table_diff};

    /// The DataFusion whose foreign function interface the capsules use.
    #[pymodule_export]
    const DATAFUSION_VERSION: &str = datafusion::DATAFUSION_VERSION;
}
