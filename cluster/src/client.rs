//! A session whose queries run on the cluster.

use std::sync::Arc;

use ballista::prelude::SessionContextExt;
use datafusion::common::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_ragged::internal::PRUNING_RULE;

use crate::prepare::ClientPlanner;
use crate::session::{configured, keeping_subqueries, server_state};

/// A session with every ragged function, whose queries go to the scheduler at `url`, as in
/// `df://127.0.0.1:50050`. A quoted path is a table, and must be readable by every process.
pub async fn remote_context(url: &str) -> Result<SessionContext> {
    remote_context_with_config(url, SessionConfig::new()).await
}

/// As [`remote_context`], with settings of your own.
pub async fn remote_context_with_config(
    url: &str,
    config: SessionConfig,
) -> Result<SessionContext> {
    let remote = SessionContext::remote_with_state(url, server_state(config)?)
        .await?
        .state();
    let planner = ClientPlanner(Arc::clone(remote.query_planner()));
    // Subqueries stay as they are until `ClientPlanner` has seen them.
    let config = keeping_subqueries(configured(remote.config().clone()), true);
    let state = SessionStateBuilder::new_from_existing(remote)
        .with_config(config)
        .with_query_planner(Arc::new(planner));
    let ctx = SessionContext::new_with_state(ragged_engine::with_corrected_writes(state.build()));
    // Connecting reset the scalar functions to Ballista's.
    datafusion_ragged::register_all(&ctx)?;
    // The scheduler prunes. The table that this rule makes could not be sent to it.
    ctx.remove_optimizer_rule(PRUNING_RULE);
    ragged_engine::with_files(ctx)
}
