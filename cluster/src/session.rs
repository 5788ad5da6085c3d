//! The settings and functions that the client, the scheduler and the executors agree on.

use std::sync::Arc;

use ballista_core::extension::SessionConfigExt;
use ballista_core::utils::default_session_builder;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::prelude::{SessionConfig, SessionContext};

use crate::codec::{LogicalCodec, PhysicalCodec};

/// The largest message between processes. A plan carries its constant lists, and Ballista's 16 MiB
/// would hold only about a million words.
pub(crate) const MESSAGE_BYTES: u32 = 256 << 20;

pub(crate) fn configured(config: SessionConfig) -> SessionConfig {
    config
        .upgrade_for_ballista()
        .with_ballista_logical_extension_codec(Arc::new(LogicalCodec::default()))
        .with_ballista_physical_extension_codec(Arc::new(PhysicalCodec::default()))
        .with_ballista_grpc_client_max_message_size(MESSAGE_BYTES as usize)
        // The adaptive planner rebuilds plans between stages, and knows nothing of ours.
        .set_bool("ballista.planner.adaptive.enabled", false)
}

/// A session that plans for the cluster, where every scalar subquery has to become a join.
pub(crate) fn server_state(config: SessionConfig) -> Result<SessionState> {
    with_functions(default_session_builder(keeping_subqueries(
        configured(config),
        false,
    ))?)
}

pub(crate) fn keeping_subqueries(mut config: SessionConfig, keep: bool) -> SessionConfig {
    config
        .options_mut()
        .optimizer
        .enable_physical_uncorrelated_scalar_subquery = keep;
    config
}

fn with_functions(state: SessionState) -> Result<SessionState> {
    let ctx = SessionContext::new_with_state(state);
    datafusion_ragged::register_all(&ctx)?;
    Ok(ctx.state())
}
