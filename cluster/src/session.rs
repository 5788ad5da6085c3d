//! The settings and functions that the client, the scheduler and the executors agree on.

use std::sync::Arc;

use ballista_core::extension::SessionConfigExt;
use ballista_core::utils::default_session_builder;
use datafusion::error::Result;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::prelude::SessionConfig;
use datafusion_ragged::SessionStateBuilderExt;
use ragged_engine::{register_correction_functions, with_corrected_plans};

use crate::codec::{LogicalCodec, PhysicalCodec};
use crate::stages::ReadyForStages;
use crate::wire::RestoreOffsets;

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
    let state = default_session_builder(keeping_subqueries(configured(config), false))?;
    let mut state = with_corrected_plans(state)?;
    register_correction_functions(&mut state)?;
    let mut rules = state.physical_optimizers().to_vec();
    rules.push(Arc::new(ReadyForStages));
    // A cached listing would hide a file that was written since.
    let runtime =
        RuntimeEnvBuilder::from_runtime_env(state.runtime_env()).with_object_list_cache_limit(0);
    let cache = runtime.cache_manager.clone().with_list_files_cache(None);
    let builder = SessionStateBuilder::new_from_existing(state)
        .with_runtime_env(runtime.with_cache_manager(cache).build_arc()?)
        .with_analyzer_rule(Arc::new(RestoreOffsets))
        .with_physical_optimizer_rules(rules);
    Ok(builder.with_ragged().build())
}

pub(crate) fn keeping_subqueries(mut config: SessionConfig, keep: bool) -> SessionConfig {
    config
        .options_mut()
        .optimizer
        .enable_physical_uncorrelated_scalar_subquery = keep;
    config
}
