//! Starting a cluster, and the data that it and a local session both read.

use std::collections::HashSet;
use std::fs::File;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use datafusion::error::Result;
use datafusion::prelude::{SessionConfig, SessionContext};
use ragged_cluster::remote_context_with_key;
use tempfile::TempDir;

/// It ends a hang, and measures nothing. On a crowded machine, the slowest queries take over a minute.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.stdout(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

/// `ragged-cluster`, for a user whose home and working folder are `home`.
pub fn binary(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragged-cluster"));
    command
        .current_dir(home)
        .env("HOME", home)
        .env("TMPDIR", home);
    command
        .env_remove("XDG_CONFIG_HOME")
        .env_remove("RAGGED_CLUSTER_KEY");
    command
}

/// Standard output on success, and otherwise standard error.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

/// The first of three free ports, below those that the system hands to outgoing connections.
pub fn free_ports() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(21000);
    let is_free = |first: &u16| {
        (*first..first + 3).all(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
    };
    (0..200)
        .map(|_| NEXT.fetch_add(3, Ordering::Relaxed))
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
        [port, port + 1, port + 2]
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

/// Of each executor.
pub const MEMORY: usize = 48 << 20;

const KEY: &str = "cluster.key";

fn executor(folder: &Path, scheduler: u16, i: usize) -> Process {
    Process::start(
        binary(folder)
            .args([
                "executor",
                "--key",
                KEY,
                "--cores",
                "1",
                "--memory-limit",
                &MEMORY.to_string(),
            ])
            .args(["--scheduler-port", &scheduler.to_string()])
            .args(["--port", &(usize::from(scheduler) + 1 + i).to_string()])
            .env("RUST_LOG", "ballista_executor::execution_loop=info")
            .stderr(File::create(folder.join(format!("{i}.log"))).unwrap()),
    )
}

pub struct Cluster {
    pub remote: SessionContext,
    pub local: SessionContext,
    pub url: String,
    pub port: u16,
    pub executors: Vec<Process>,
    pub scheduler: Option<Process>,
    pub folder: TempDir,
}

impl Cluster {
    /// With a table `t` of four Parquet files.
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_ports());
        let scheduler = Process::start(
            binary(folder.path())
                .args(["scheduler", "--key", KEY, "--executor-timeout", "10"])
                .args(["--port", &port.to_string()]),
        );
        let executors = [0, 1].map(|i| executor(folder.path(), port, i));

        let config = SessionConfig::new().with_target_partitions(4);
        let url = format!("df://127.0.0.1:{port}");
        let remote = remote_context_with_key(&url, config.clone(), &folder.path().join(KEY))
            .await
            .unwrap();
        let local = SessionContext::new_with_config(config).enable_url_table();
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
            port,
            scheduler: Some(scheduler),
            folder,
        }
    }

    /// A session of its own.
    pub async fn connect(&self) -> SessionContext {
        let config = SessionConfig::new().with_target_partitions(4);
        remote_context_with_key(&self.url, config, &self.key())
            .await
            .unwrap()
    }

    pub fn key(&self) -> PathBuf {
        self.folder.path().join(KEY)
    }

    /// Kills an executor outright, and starts another on its port.
    pub fn replace(&mut self, i: usize) {
        drop(self.executors.remove(i));
        self.executors
            .insert(i, executor(self.folder.path(), self.port, i));
    }

    /// `ragged-cluster sql`, in the cluster's folder.
    pub fn shell(&self) -> Command {
        let mut shell = binary(self.folder.path());
        shell
            .args(["sql", "--url", &self.url])
            .env("RAGGED_CLUSTER_KEY", KEY);
        shell
    }

    /// The job and stage of each task that an executor has finished, from its log.
    pub fn finished(&self, executor: usize) -> Vec<String> {
        let log = std::fs::read_to_string(self.folder.path().join(format!("{executor}.log")));
        let stage = |task: &str| Some(task.split_once('.')?.0.to_owned());
        let tasks = log.as_ref().unwrap().split("Finished task : [TID ").skip(1);
        tasks.filter_map(stage).collect()
    }

    /// The answer to `sql`, and what each executor finished for it. An executor logs a task before it
    /// reports it, so the logs are whole once the answer is here.
    pub async fn run(&self, sql: &str) -> (String, Tasks) {
        let before = [0, 1].map(|i| self.finished(i).len());
        let answer = table(&self.remote, sql).await;
        let answer = answer.unwrap_or_else(|error| panic!("{sql}: {error}"));
        let tasks = [0, 1].map(|i| self.finished(i).split_off(before[i]));
        (answer, Tasks(tasks))
    }

    /// Checks that the cluster answers as a single machine does.
    pub async fn same_answer(&self, sql: &str) -> Tasks {
        let (answer, tasks) = self.run(sql).await;
        assert_eq!(answer, table(&self.local, sql).await.unwrap(), "{sql}");
        tasks
    }
}

/// The job and stage of each task of a query, by executor.
pub struct Tasks([Vec<String>; 2]);

impl Tasks {
    /// Whether a stage ran as several tasks, which the plan alone decides.
    pub fn divide_a_stage(&self) -> bool {
        let all = self.0.concat();
        HashSet::<_>::from_iter(&all).len() < all.len()
    }

    /// Whether both executors had tasks of one stage. This is up to chance in any one query: an idle
    /// executor asks for work every 50 ms, and meanwhile the other may finish all of it.
    pub fn share_a_stage(&self) -> bool {
        let [first, second] = &self.0;
        first.iter().any(|stage| second.contains(stage))
    }
}
