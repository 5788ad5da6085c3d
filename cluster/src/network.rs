//! Connections between the processes, all of which take mutual TLS.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ballista_core::extension::EndpointOverrideFn;
use ballista_core::utils::{
    GrpcClientConfig, GrpcServerConfig, create_grpc_client_endpoint, create_grpc_server,
};
use datafusion::common::{Result, config_datafusion_err, exec_err};
use tonic::transport::{Endpoint, Server};

use crate::key::KeyFile;

/// How often a connection is tested, so that a peer that vanished with its machine is noticed.
const KEEPALIVE_SECONDS: u64 = 10;

/// Ballista's limit for a request is 20 seconds, but a query may wait longer for a first executor.
/// The keepalive bounds the wait for a peer that is gone.
const REQUEST_SECONDS: u64 = 24 * 3600;

pub(crate) fn server(key: &KeyFile) -> Result<Server> {
    let config = GrpcServerConfig {
        timeout_seconds: REQUEST_SECONDS,
        ..GrpcServerConfig::default()
    };
    let server = create_grpc_server(&config).tls_config(key.server_tls()?);
    server.map_err(|_| key.damaged())
}

/// The way to `address`, a host and a port.
fn endpoint(address: &str, key: &KeyFile) -> Result<Endpoint> {
    let config = GrpcClientConfig {
        timeout_seconds: REQUEST_SECONDS,
        http2_keepalive_interval_seconds: KEEPALIVE_SECONDS,
        ..GrpcClientConfig::default()
    };
    create_grpc_client_endpoint(format!("https://{address}"), Some(&config))
        .map_err(|_| config_datafusion_err!("'{address}' is not a host and a port"))?
        .tls_config(key.client_tls()?)
        .map_err(|_| key.damaged())
}

/// What Ballista calls for each connection that it makes. It asks for `http://`, on which tonic would
/// ignore any TLS settings, so the endpoint is made anew.
pub(crate) fn with_tls(key: &KeyFile) -> EndpointOverrideFn {
    let key = key.clone();
    Arc::new(move |plain| {
        let address = plain.uri().authority().ok_or("an address has no host")?;
        Ok(endpoint(address.as_str(), &key)?)
    })
}

/// Waits for a scheduler that may be starting, and may not have made its key yet. Ballista's own
/// errors do not tell one that is absent from one that has another key.
pub(crate) async fn reach_scheduler(
    address: &str,
    key: &KeyFile,
    patience: Duration,
) -> Result<()> {
    let start = Instant::now();
    loop {
        let is_last_try = start.elapsed() >= patience;
        let connection = match is_last_try || key.path()?.exists() {
            true => Some(endpoint(address, key)?.connect().await),
            false => None,
        };
        match connection {
            Some(Ok(_)) => return Ok(()),
            Some(Err(error)) if is_refused_by_tls(&error) => {
                return exec_err!(
                    "the scheduler at {address} does not have the key '{}'. Copy its own key there, \
                     or name that with --key or RAGGED_CLUSTER_KEY",
                    key.path()?.display()
                );
            }
            Some(Err(error)) if is_last_try => {
                let cause = causes(&error).last().unwrap_or(&error);
                return exec_err!(
                    "no scheduler answers at {address}: {cause}. `ragged-cluster local` starts one"
                );
            }
            _ => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// rustls reports each fault of a handshake as invalid data.
fn is_refused_by_tls(error: &tonic::transport::Error) -> bool {
    causes(error)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::InvalidData)
}
