//! Starting a cluster, and the data that it and a local session both read.

use std::fs::File;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use datafusion::error::Result;
use datafusion::prelude::{SessionConfig, SessionContext};
use ragged_cluster::remote_context_with_config;
use tempfile::TempDir;

/// Longer than anything here takes, so that a hang fails rather than waits.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Process(Child);

impl Process {
    pub fn start(args: &[&str]) -> Self {
        Self(binary().args(args).stdout(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub fn binary() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ragged-cluster"))
}

/// The first of five free ports, below those that the system hands to outgoing connections.
pub fn free_ports() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(21000);
    let is_free = |first: &u16| {
        (*first..first + 5).all(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
    };
    (0..200)
        .map(|_| NEXT.fetch_add(5, Ordering::Relaxed))
        .find(is_free)
        .unwrap()
}

pub async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap();
}

/// Waits for a scheduler on `port`, and two executors on ports above it.
pub async fn listening(port: u16) {
    until(|| {
        [port, port + 1, port + 3]
            .iter()
            .all(|port| TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).is_ok())
    })
    .await;
}

pub async fn table(ctx: &SessionContext, sql: &str) -> Result<String> {
    let run = async { ctx.sql(sql).await?.to_string().await };
    tokio::time::timeout(PATIENCE, run)
        .await
        .unwrap_or_else(|_| panic!("{sql} hangs"))
}

pub struct Cluster {
    pub remote: SessionContext,
    pub local: SessionContext,
    pub url: String,
    pub executors: Vec<Process>,
    _scheduler: Process,
    pub folder: TempDir,
}

impl Cluster {
    /// With a table `t` of four Parquet files.
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_ports());
        let scheduler = Process::start(&[
            "scheduler",
            "--port",
            &port.to_string(),
            "--executor-timeout",
            "10",
        ]);
        let executors = [0, 1].map(|i| {
            let mut executor = binary();
            executor
                .args(["executor", "--cores", "1"])
                .args(["--scheduler-port", &port.to_string()])
                .args(["--port", &(port + 1 + 2 * i).to_string()])
                .args([
                    "--work-dir".as_ref(),
                    folder.path().join(format!("{i}")).as_os_str(),
                ])
                .env("RUST_LOG", "ballista_executor::execution_loop=info")
                .stderr(File::create(folder.path().join(format!("{i}.log"))).unwrap());
            Process(executor.stdout(Stdio::null()).spawn().unwrap())
        });

        let config = SessionConfig::new().with_target_partitions(4);
        let url = format!("df://127.0.0.1:{port}");
        let remote = remote_context_with_config(&url, config.clone())
            .await
            .unwrap();
        let local = SessionContext::new_with_config(config);
        datafusion_ragged::register_all(&local).unwrap();
        let data = folder.path().join("t").display().to_string();
        for part in 0..4 {
            let rows = format!(
                "SELECT value AS id, value * 7919 % 1500 AS a, value * 104729 % 1499 AS b, 'é' || value || '.json' AS s, \
                 CASE WHEN value % 9 > 0 THEN ['w' || (value % 7), 'a longer word ' || (value % 5), 'w1'] END AS words \
                 FROM range({}, {})",
                500 * part,
                500 * part + 500
            );
            table(&local, &format!("COPY ({rows}) TO '{data}/{part}.parquet' OPTIONS ('format.max_row_group_size' 100)")).await.unwrap();
        }
        for ctx in [&local, &remote] {
            ctx.sql(&format!(
                "CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION '{data}/'"
            ))
            .await
            .unwrap();
        }
        listening(port).await;
        Self {
            remote,
            local,
            url,
            executors: executors.into(),
            _scheduler: scheduler,
            folder,
        }
    }

    /// A session of its own.
    pub async fn connect(&self) -> SessionContext {
        let config = SessionConfig::new().with_target_partitions(4);
        remote_context_with_config(&self.url, config).await.unwrap()
    }

    /// `ragged-cluster sql`, in the cluster's folder.
    pub fn shell(&self) -> Command {
        let mut shell = binary();
        shell
            .args(["sql", "--url", &self.url])
            .current_dir(&self.folder);
        shell
    }

    /// The job and stage of each task that an executor has finished, from its log.
    pub fn finished(&self, executor: usize) -> Vec<String> {
        let log = std::fs::read_to_string(self.folder.path().join(format!("{executor}.log")));
        let stage = |task: &str| Some(task.split_once('.')?.0.to_owned());
        let tasks = log.as_ref().unwrap().split("Finished task : [TID ").skip(1);
        tasks.filter_map(stage).collect()
    }
}
