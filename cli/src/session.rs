//! The session that the shell's statements run in.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::prelude::SessionContext;
use datafusion_cli::catalog::DynamicObjectStoreCatalog;
use datafusion_cli::functions::ParquetMetadataFunc;
use ragged_engine::{MemoryLimit, session_config};

/// A session in this process, in which a quoted path or URL is a table.
pub fn local_context(memory_limit: Option<MemoryLimit>) -> Result<SessionContext> {
    let ctx = ragged_engine::local_context(session_config()?, memory_limit)?;
    let catalogs = Arc::clone(ctx.state().catalog_list());
    ctx.register_catalog_list(Arc::new(DynamicObjectStoreCatalog::new(
        catalogs,
        ctx.state_weak_ref(),
    )));
    ctx.register_udtf("parquet_metadata", Arc::new(ParquetMetadataFunc {}));
    Ok(ctx)
}
