//! The `ragged-cluster` command.

use std::process::ExitCode;

use clap::Parser;
use datafusion::error::Result;
use ragged_cli::{ShellArgs, run_main};
use ragged_cluster::remote_context_with_config;
use ragged_cluster::services::{Executor, Scheduler};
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
        /// How many executors; each takes two ports above the scheduler's
        #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
        executors: u16,
    },
    /// Run SQL on a cluster
    Sql {
        /// The scheduler
        #[arg(long, default_value = "df://127.0.0.1:50050")]
        url: String,
        #[command(flatten)]
        shell: ShellArgs,
    },
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Scheduler(scheduler) => scheduler.run().await,
        Command::Executor(executor) => executor.run().await,
        Command::Local {
            scheduler,
            executors,
        } => scheduler.run_with_executors(executors).await,
        Command::Sql { url, shell } => {
            ragged_cli::run(
                remote_context_with_config(&url, session_config()?).await?,
                shell,
            )
            .await
        }
    }
}

fn main() -> ExitCode {
    env_logger::init();
    run_main(|| run(Command::parse()))
}
