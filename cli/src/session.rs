//! The engine with remote stores, as the shell and Python run it.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use ragged_engine::{MemoryLimit, Plan, local_runtime};

use crate::stores::{ConnectOnDemand, apply_options};

/// A session in this process, in which a quoted path or URL is a table.
pub fn local_context(
    config: SessionConfig,
    memory_limit: Option<MemoryLimit>,
) -> Result<SessionContext> {
    let stores = Arc::new(ConnectOnDemand::default());
    let runtime = local_runtime(memory_limit).with_object_store_registry(stores);
    ragged_engine::local_context(config, runtime)
}

/// As [`ragged_engine::execute`], for a statement that may have options for a bucket.
pub async fn execute(ctx: &SessionContext, mut plan: Plan) -> Result<DataFrame> {
    apply_options(ctx, &mut plan.logical)?;
    ragged_engine::execute(ctx, plan).await
}
