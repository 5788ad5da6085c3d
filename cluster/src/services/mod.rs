//! Ballista's scheduler and executor, with our functions and codecs. For the binary alone.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::error::BallistaError;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::start_server;
use datafusion::common::{DataFusionError, Result, config_err};
use datafusion::prelude::SessionConfig;
use ragged_engine::MemoryLimit;

use crate::codec::{LogicalCodec, PhysicalCodec};
use crate::session::{MESSAGE_BYTES, configured, server_state};

/// Executors ask for work. When Ballista 55 pushes work instead, it never gives a surviving executor's
/// cores back after it has rolled a stage back, and the cluster hangs.
const SCHEDULING: TaskSchedulingPolicy = TaskSchedulingPolicy::PullStaged;

/// A busy executor asks only every 5 seconds, which is its only sign of life.
const LEAST_TIMEOUT_SECONDS: u64 = 10;

/// How often the scheduler looks for executors that have fallen silent.
const EXPIRY_SECONDS: u64 = 2;

/// Where a process listens.
#[derive(Clone, Debug, clap::Args)]
pub struct Interface {
    /// The address to listen on. Ballista has no authentication: see docs/cluster.md before changing it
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

/// The scheduler's settings.
#[derive(Debug, clap::Args)]
pub struct Scheduler {
    #[command(flatten)]
    interface: Interface,

    /// The port for clients and executors
    #[arg(long, default_value_t = 50050)]
    port: u16,

    /// Seconds of silence after which an executor's work is given to others
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(LEAST_TIMEOUT_SECONDS..))]
    executor_timeout: u64,
}

/// An executor's settings.
#[derive(Debug, clap::Args)]
pub struct Executor {
    #[command(flatten)]
    interface: Interface,

    /// The port that serves results
    #[arg(long, default_value_t = 50051, value_parser = clap::value_parser!(u16).range(1..65535))]
    port: u16,

    /// The scheduler's host
    #[arg(long, default_value = "127.0.0.1")]
    scheduler_host: String,

    /// The scheduler's port
    #[arg(long, default_value_t = 50050)]
    scheduler_port: u16,

    /// How many partitions to work on at once [default: the number of cores]
    #[arg(long)]
    cores: Option<usize>,

    /// The most memory that tasks may hold, as in 4g, shared equally among the cores
    #[arg(short, long, value_name = "SIZE")]
    memory_limit: Option<MemoryLimit>,

    /// Where to keep the data that passes between stages [default: a temporary folder]
    #[arg(long)]
    work_dir: Option<String>,
}

fn failed(process: &str, address: SocketAddr) -> impl Fn(BallistaError) -> DataFusionError {
    move |error| DataFusionError::Execution(format!("the {process} on {address} failed: {error}"))
}

impl Scheduler {
    /// Serves until the process ends.
    pub async fn run(&self) -> Result<()> {
        let address = SocketAddr::new(self.interface.bind, self.port);
        let config = SchedulerConfig {
            bind_host: self.interface.bind_host(),
            bind_port: self.port,
            external_host: self.interface.external_host()?,
            task_distribution: TaskDistributionPolicy::RoundRobin,
            executor_timeout_seconds: self.executor_timeout,
            expire_dead_executor_interval_seconds: EXPIRY_SECONDS,
            scheduling_policy: SCHEDULING,
            no_executors_grace_period_seconds: self.executor_timeout,
            grpc_server_max_decoding_message_size: MESSAGE_BYTES,
            grpc_server_max_encoding_message_size: MESSAGE_BYTES,
            grpc_client_max_message_size: MESSAGE_BYTES,
            override_config_producer: Some(Arc::new(|| configured(SessionConfig::new()))),
            override_session_builder: Some(Arc::new(server_state)),
            override_logical_codec: Some(Arc::new(LogicalCodec::default())),
            override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
            ..SchedulerConfig::default()
        };
        let failed = failed("scheduler", address);
        let cluster = BallistaCluster::new_from_config(&config)
            .await
            .map_err(&failed)?;
        start_server(cluster, address, Arc::new(config))
            .await
            .map_err(failed)
    }

    /// Serves, with `count` executors in this process on the ports above its own, until interrupted.
    pub async fn run_with_executors(&self, count: u16) -> Result<()> {
        let cores = std::thread::available_parallelism()?
            .get()
            .div_ceil(count.into());
        if u32::from(self.port) + 2 * u32::from(count) > u16::MAX.into() {
            return config_err!("--port {} leaves no room for {count} executors", self.port);
        }
        let executors = (0..count).map(async |i| {
            let executor = Executor {
                interface: self.interface.clone(),
                port: self.port + 1 + 2 * i,
                scheduler_host: self.interface.external_host()?,
                scheduler_port: self.port,
                cores: Some(cores),
                memory_limit: None,
                work_dir: None,
            };
            executor.run().await
        });
        tokio::select! {
            outcome = self.run() => outcome,
            outcome = futures::future::try_join_all(executors) => outcome.map(drop),
        }
    }
}

impl Executor {
    /// Waits for the scheduler, and then serves until interrupted.
    pub async fn run(&self) -> Result<()> {
        let config = ExecutorProcessConfig {
            bind_host: self.interface.bind_host(),
            external_host: Some(self.interface.external_host()?),
            port: self.port,
            grpc_port: self.port + 1,
            scheduler_host: self.scheduler_host.clone(),
            scheduler_port: self.scheduler_port,
            scheduler_connect_timeout_seconds: 60,
            vcores: self.cores.unwrap_or_default(),
            memory_pool_size: self.memory_limit.map(|limit| limit.0 as u64),
            work_dir: self.work_dir.clone(),
            task_scheduling_policy: SCHEDULING,
            grpc_max_decoding_message_size: MESSAGE_BYTES,
            grpc_max_encoding_message_size: MESSAGE_BYTES,
            override_function_registry: Some(Arc::new(
                (&server_state(SessionConfig::new())?).into(),
            )),
            override_config_producer: Some(Arc::new(|| configured(SessionConfig::new()))),
            override_logical_codec: Some(Arc::new(LogicalCodec::default())),
            override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
            ..ExecutorProcessConfig::default()
        };
        let address = SocketAddr::new(self.interface.bind, self.port);
        start_executor_process(Arc::new(config))
            .await
            .map_err(failed("executor", address))
    }
}
