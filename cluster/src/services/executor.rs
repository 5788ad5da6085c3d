//! The process that runs tasks, and serves their results.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::error::BallistaError;
use ballista_executor::ArrowFlightServerProvider;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_executor::flight_service::BallistaFlightService;
use datafusion::common::Result;
use datafusion::prelude::SessionConfig;
use ragged_engine::MemoryLimit;
use tempfile::TempDir;
use tonic::transport::server::TcpIncoming;

use super::{Interface, SCHEDULER_PORT, SCHEDULING, config_producer, failed};
use crate::codec::{LogicalCodec, PhysicalCodec};
use crate::key::KeyFile;
use crate::network::{reach_scheduler, server, with_tls};
use crate::session::{MESSAGE_BYTES, server_state};

/// How long an executor waits for a scheduler that is started after it.
const STARTUP: Duration = Duration::from_secs(60);

/// An executor's settings.
#[derive(Debug, clap::Args)]
pub struct Executor {
    #[command(flatten)]
    pub(super) interface: Interface,

    /// The port that serves results
    #[arg(long, default_value_t = 50051, value_parser = clap::value_parser!(u16).range(1..))]
    pub(super) port: u16,

    /// The scheduler's host
    #[arg(long, default_value = "127.0.0.1")]
    pub(super) scheduler_host: String,

    /// The scheduler's port
    #[arg(long, default_value_t = SCHEDULER_PORT)]
    pub(super) scheduler_port: u16,

    #[command(flatten)]
    pub(super) key: KeyFile,

    /// How many partitions to work on at once [default: the number of cores]
    #[arg(long)]
    pub(super) cores: Option<usize>,

    /// The most memory that tasks may hold, as in 4g, shared equally among the cores
    #[arg(short, long, value_name = "SIZE")]
    pub(super) memory_limit: Option<MemoryLimit>,

    /// Where to keep the data that passes between stages [default: the temporary folder]
    #[arg(long)]
    pub(super) work_dir: Option<PathBuf>,
}

impl Executor {
    /// Waits for the scheduler, and then serves until interrupted.
    pub async fn run(&self) -> Result<()> {
        let address = SocketAddr::new(self.interface.bind, self.port);
        let external_host = Some(self.interface.external_host()?);
        let scheduler = format!("{}:{}", self.scheduler_host, self.scheduler_port);
        reach_scheduler(&scheduler, &self.key, STARTUP).await?;
        let work_dir =
            (self.private_folder()).map_err(|error| failed("executor", address, error))?;
        let functions = (&server_state(SessionConfig::new())?).into();
        let config = ExecutorProcessConfig {
            bind_host: self.interface.bind_host(),
            external_host,
            port: self.port,
            // An executor that pulls its work has no second port. The scheduler still calls this one.
            grpc_port: self.port,
            scheduler_host: self.scheduler_host.clone(),
            scheduler_port: self.scheduler_port,
            vcores: self.cores.unwrap_or_default(),
            memory_pool_size: self.memory_limit.map(|limit| limit.0 as u64),
            work_dir: Some(work_dir.path().display().to_string()),
            task_scheduling_policy: SCHEDULING,
            grpc_max_decoding_message_size: MESSAGE_BYTES,
            grpc_max_encoding_message_size: MESSAGE_BYTES,
            override_function_registry: Some(Arc::new(functions)),
            override_config_producer: Some(config_producer(&self.key)),
            override_logical_codec: Some(Arc::new(LogicalCodec::default())),
            override_physical_codec: Some(Arc::new(PhysicalCodec::default())),
            override_arrow_flight_service: Some(self.result_server(address)?),
            override_create_grpc_client_endpoint: Some(with_tls(&self.key)),
            ..ExecutorProcessConfig::default()
        };
        (start_executor_process(Arc::new(config)).await)
            .map_err(|error| failed("executor", address, error))
    }

    /// A folder that other users of the machine cannot read, as it holds the rows of queries.
    fn private_folder(&self) -> std::io::Result<TempDir> {
        let parent = self.work_dir.clone().unwrap_or_else(std::env::temp_dir);
        std::fs::create_dir_all(&parent)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix("ragged-executor-").tempdir_in(parent)
    }

    /// Ballista's own service, behind TLS. It listens from now on, so that a port that is taken is an
    /// error before any task is.
    fn result_server(&self, address: SocketAddr) -> Result<Arc<ArrowFlightServerProvider>> {
        let connections = TcpIncoming::bind(address).map_err(|e| failed("executor", address, e))?;
        let parts = Mutex::new(Some((server(&self.key)?, connections)));
        Ok(Arc::new(move |work_dir, _, mut shutdown, _| {
            let parts = parts.lock().unwrap_or_else(PoisonError::into_inner).take();
            let service = FlightServiceServer::new(BallistaFlightService::new(work_dir))
                .max_decoding_message_size(MESSAGE_BYTES as usize)
                .max_encoding_message_size(MESSAGE_BYTES as usize);
            tokio::spawn(async move {
                let started_twice = || BallistaError::Internal("started twice".to_owned());
                let (mut server, connections) = parts.ok_or_else(started_twice)?;
                let connections = connections.with_nodelay(Some(true));
                let server = server.add_service(service);
                Ok(server
                    .serve_with_incoming_shutdown(connections, shutdown.recv())
                    .await?)
            })
        }))
    }
}
