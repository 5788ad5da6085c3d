//! A session whose queries run on the cluster.

use std::path::Path;
use std::sync::Arc;

use ballista::prelude::SessionContextExt;
use ballista_core::extension::SessionConfigExt;
use datafusion::common::{Result, config_datafusion_err};
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use datafusion_ragged::internal::{PRUNING_RULE, RunsOnCluster};
use tonic::transport::Uri;

use crate::key::KeyFile;
use crate::network::with_tls;
use crate::prepare::ClientPlanner;
use crate::retry::{Remote, RetryPlanner};
use crate::services::SCHEDULER_PORT;
use crate::session::{configured, keeping_subqueries, server_state};

/// A session with every ragged function, whose queries go to the scheduler at `url`, as in
/// `df://127.0.0.1:50050`. A quoted path is a table, and must be readable by every process.
///
/// The cluster's key is the file that `RAGGED_CLUSTER_KEY` names, or else `ragged/cluster.key` in the
/// user's configuration folder. Nothing connects before the first query.
pub async fn remote_context(url: &str) -> Result<SessionContext> {
    remote_context_with_config(url, SessionConfig::new()).await
}

/// As [`remote_context`], with settings of your own.
pub async fn remote_context_with_config(
    url: &str,
    config: SessionConfig,
) -> Result<SessionContext> {
    remote_context_with_key(url, config, &KeyFile::default().path()?).await
}

/// As [`remote_context_with_config`], with the cluster's key in the file `key`.
pub async fn remote_context_with_key(
    url: &str,
    config: SessionConfig,
    key: &Path,
) -> Result<SessionContext> {
    let remote = Arc::new(Remote {
        address: address(url)?,
        key: KeyFile::at(key),
    });
    let state = SessionContext::remote_with_state(url, server_state(config)?)
        .await?
        .state();
    let planner = ClientPlanner {
        inner: Arc::clone(state.query_planner()),
        remote: Arc::clone(&remote),
    };
    // Subqueries stay as they are until `ClientPlanner` has seen them.
    let config = keeping_subqueries(configured(state.config().clone()), true)
        .with_ballista_override_create_grpc_client_endpoint(with_tls(&remote.key))
        .with_extension(Arc::new(RunsOnCluster));
    let state = SessionStateBuilder::new_from_existing(state)
        .with_config(config)
        .with_query_planner(Arc::new(planner));
    let state = ragged_engine::with_corrected_writes(state.build());
    let (inner, id) = (Arc::clone(state.query_planner()), state.session_id().into());
    let state = SessionStateBuilder::new_from_existing(state)
        .with_session_id(id)
        .with_query_planner(Arc::new(RetryPlanner { inner, remote }));
    let ctx = SessionContext::new_with_state(state.build());
    // Connecting reset the scalar functions to Ballista's.
    datafusion_ragged::register_all(&ctx)?;
    // The scheduler prunes. The table that this rule makes could not be sent to it.
    ctx.remove_optimizer_rule(PRUNING_RULE);
    ragged_engine::with_files(ctx)
}

fn address(url: &str) -> Result<String> {
    let uri = url.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some());
    let address = uri.and_then(|uri| {
        let port = uri.port_u16().unwrap_or(SCHEDULER_PORT);
        Some(format!("{}:{port}", uri.host()?))
    });
    address
        .ok_or_else(|| config_datafusion_err!("'{url}' is not a URL such as df://127.0.0.1:50050"))
}
