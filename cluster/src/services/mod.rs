//! Ballista's scheduler and executor, with our functions and codecs. For the binary alone.

mod executor;
mod scheduler;
mod watch;

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ballista_core::ConfigProducer;
use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::extension::SessionConfigExt;
use datafusion::common::{DataFusionError, Result, config_err};
use datafusion::prelude::SessionConfig;

pub use crate::key::KeyFile;
use crate::network::with_tls;
use crate::session::configured;
pub use executor::Executor;
pub use scheduler::Scheduler;
pub(crate) use watch::NO_EXECUTOR;

pub(crate) const SCHEDULER_PORT: u16 = 50050;

/// Executors ask for work. When Ballista 55 pushes work instead, it never gives a surviving executor's
/// cores back after it has rolled a stage back, and the cluster hangs.
const SCHEDULING: TaskSchedulingPolicy = TaskSchedulingPolicy::PullStaged;

/// Where a process listens.
#[derive(Clone, Debug, clap::Args)]
struct Interface {
    /// The address to listen on
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,

    /// The host name by which other processes reach this one [default: the --bind address]
    #[arg(long)]
    advertise: Option<String>,
}

impl Interface {
    /// The address as it stands before a port.
    fn bind_host(&self) -> String {
        if self.bind.is_ipv6() {
            format!("[{}]", self.bind)
        } else {
            self.bind.to_string()
        }
    }

    fn external_host(&self) -> Result<String> {
        match &self.advertise {
            Some(host) => Ok(host.clone()),
            None if self.bind.is_unspecified() => {
                config_err!("--bind {} needs --advertise", self.bind)
            }
            None => Ok(self.bind_host()),
        }
    }
}

/// The settings that each job starts from.
fn config_producer(key: &KeyFile) -> ConfigProducer {
    let tls = with_tls(key);
    Arc::new(move || {
        configured(SessionConfig::new())
            .with_ballista_override_create_grpc_client_endpoint(Arc::clone(&tls))
    })
}

fn failed(process: &str, address: SocketAddr, error: impl Display) -> DataFusionError {
    DataFusionError::Execution(format!("the {process} on {address} failed: {error}"))
}
