//! The process that plans queries and hands out their tasks.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion::common::{Result, config_err};
use tonic::transport::server::TcpIncoming;

use super::watch::{Watch, Watched};
use super::{Executor, Interface, SCHEDULER_PORT, SCHEDULING, config_producer, failed};
use crate::codec::{LogicalCodec, PhysicalCodec};
use crate::key::KeyFile;
use crate::network::{server, with_tls};
use crate::session::{MESSAGE_BYTES, server_state};

/// A busy executor asks for work only every 5 seconds, which is its only sign of life.
const LEAST_TIMEOUT_SECONDS: u64 = 10;

/// How often the scheduler looks for executors that have fallen silent.
const EXPIRY_SECONDS: u64 = 1;

/// The scheduler's settings.
#[derive(Debug, clap::Args)]
pub struct Scheduler {
    #[command(flatten)]
    interface: Interface,

    /// The port for clients and executors
    #[arg(long, default_value_t = SCHEDULER_PORT)]
    port: u16,

    #[command(flatten)]
    key: KeyFile,

    /// Seconds of silence after which an executor counts as lost
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(LEAST_TIMEOUT_SECONDS..))]
    executor_timeout: u64,
}

impl Scheduler {
    /// Makes the key if there is none, and serves until the process ends.
    pub async fn run(&self) -> Result<()> {
        let (address, config) = (
            SocketAddr::new(self.interface.bind, self.port),
            self.config()?,
        );
        self.key.create()?;
        let mut server = server(&self.key)?;
        let failed = |error: &dyn std::fmt::Display| failed("scheduler", address, error);
        let connections = TcpIncoming::bind(address).map_err(|error| failed(&error))?;
        let cluster = BallistaCluster::new_from_config(&config).await;
        let cluster = cluster.map_err(|error| failed(&error))?;
        let scheduler = create_scheduler(cluster, Arc::new(config)).await;
        let watch = Watch {
            scheduler: scheduler.map_err(|error| failed(&error))?,
            patience: Duration::from_secs(self.executor_timeout),
        };
        let service = SchedulerGrpcServer::new(watch.scheduler.clone())
            .max_encoding_message_size(MESSAGE_BYTES as usize)
            .max_decoding_message_size(MESSAGE_BYTES as usize);
        let watch = Arc::new(watch);
        let serving = server
            .add_service(Watched::new(service, Arc::clone(&watch)))
            .serve_with_incoming(connections.with_nodelay(Some(true)));
        tokio::select! {
            outcome = serving => outcome.map_err(|error| failed(&error)),
            () = watch.keep() => Ok(()),
        }
    }

    fn config(&self) -> Result<SchedulerConfig> {
        Ok(SchedulerConfig {
            bind_host: self.interface.bind_host(),
            bind_port: self.port,
            external_host: self.interface.external_host()?,
            task_distribution: TaskDistributionPolicy::RoundRobin,
            executor_timeout_seconds: self.executor_timeout,
            expire_dead_executor_interval_seconds: EXPIRY_SECONDS,
            scheduling_policy: SCHEDULING,
            // The client starts a failed query over, where a task's second try could repeat its writes.
            task_max_failures: 1,
            stage_max_failures: 1,
            grpc_client_max_message_size: MESSAGE_BYTES,
            use_tls: true,
            override_create_grpc_client_endpoint: Some(with_tls(&self.key)),
            override_config_producer: Some(config_producer(&self.key)),
            override_session_builder: Some(Arc::new(server_state)),
            override_logical_codec: Some(Arc::new(LogicalCodec::default())),
            override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
            ..SchedulerConfig::default()
        })
    }

    /// Serves, with `count` executors in this process on the ports above its own, until interrupted.
    pub async fn run_with_executors(&self, count: u16) -> Result<()> {
        let cores = std::thread::available_parallelism()?.get();
        if self.port.checked_add(count).is_none() {
            return config_err!("--port {} leaves no room for {count} executors", self.port);
        }
        let executors = (1..=count).map(async |i| {
            let executor = Executor {
                interface: self.interface.clone(),
                port: self.port + i,
                scheduler_host: self.interface.external_host()?,
                scheduler_port: self.port,
                key: self.key.clone(),
                cores: Some(cores.div_ceil(count.into())),
                memory_limit: None,
                work_dir: None,
            };
            executor.run().await
        });
        tokio::select! {
            biased;
            outcome = self.run() => outcome,
            outcome = futures::future::try_join_all(executors) => outcome.map(drop),
        }
    }
}
