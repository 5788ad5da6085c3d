//! The `ragged-cluster` command.

use std::process::ExitCode;

use clap::Parser;
use datafusion::common::{Result, config_err};
use ragged_cli::{ShellArgs, run_main};
use ragged_cluster::remote_context_with_key;
use ragged_cluster::services::{Executor, KeyFile, Scheduler};
use ragged_engine::session_config;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An Apache DataFusion Ballista cluster with the ragged functions. RUST_LOG=info shows its work.
#[derive(Debug, Parser)]
#[command(name = "ragged-cluster", version)]
enum Command {
    /// Run a scheduler
    Scheduler(Scheduler),
    /// Run an executor
    Executor(Executor),
    /// Run a scheduler and executors together, on this machine
    Local {
        #[command(flatten)]
        scheduler: Scheduler,
        /// How many executors; each takes a port above the scheduler's
        #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
        executors: u16,
    },
    /// Run SQL on a cluster
    Sql {
        /// The scheduler
        #[arg(long, default_value = "df://127.0.0.1:50050")]
        url: String,
        #[command(flatten)]
        key: KeyFile,
        #[command(flatten)]
        shell: ShellArgs,
    },
    /// Make a key, to copy to each machine of a cluster
    Keygen(KeyFile),
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Scheduler(scheduler) => scheduler.run().await,
        Command::Executor(executor) => executor.run().await,
        Command::Local {
            scheduler,
            executors,
        } => scheduler.run_with_executors(executors).await,
        Command::Sql { url, key, shell } => {
            let ctx = remote_context_with_key(&url, session_config()?, &key.path()?).await?;
            ragged_cli::run(ctx, shell).await
        }
        Command::Keygen(key) => {
            let path = key.path()?;
            if !key.create()? {
                return config_err!("'{}' exists. Remove it to make a new key", path.display());
            }
            println!("{}", path.display());
            Ok(())
        }
    }
}

fn main() -> ExitCode {
    env_logger::init();
    run_main(|| run(Command::parse()))
}
