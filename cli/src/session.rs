//! The session that the shell's statements run in.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::prelude::SessionContext;
use ragged_engine::{MemoryLimit, session_config};

use crate::stores::ConnectOnDemand;

/// A session in this process, in which a quoted path or URL is a table.
pub(crate) fn local_context(memory_limit: Option<MemoryLimit>) -> Result<SessionContext> {
    let ctx = ragged_engine::local_context(session_config()?, memory_limit)?;
    let mut runtime = RuntimeEnv::clone(&ctx.runtime_env());
    runtime.object_store_registry = Arc::new(ConnectOnDemand(runtime.object_store_registry));
    let state = SessionStateBuilder::new_from_existing(ctx.state())
        .with_session_id(ctx.session_id())
        .with_runtime_env(Arc::new(runtime));
    *ctx.state_ref().write() = state.build();
    Ok(ctx)
}
