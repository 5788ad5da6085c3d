//! The native half of `datafusion_ragged`. The Python half puts every argument into one form first.

mod call;
mod error;
mod export;
mod graph;
mod import;
mod overlay;
mod runtime;
mod scalar;
mod session;
mod shell;
mod source;
mod unreadable;

/// The system's allocator returns each large block to the kernel, and then pays to fault it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::graph::Graph;
    #[pymodule_export]
    use crate::runtime::stop_idle_threads;
    #[pymodule_export]
    use crate::scalar::{ScalarCall, scalar_capsules};
    #[pymodule_export]
    use crate::session::{Batches, Engine};
    #[pymodule_export]
    use crate::shell::run_shell;
    #[pymodule_export]
    use crate::source::Source;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The DataFusion whose foreign function interface the capsules use.
    #[pymodule_export]
    const DATAFUSION_VERSION: &str = datafusion::DATAFUSION_VERSION;
}
