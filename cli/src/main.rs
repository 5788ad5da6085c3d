//! The `ragged` command.

use std::process::ExitCode;

use clap::Parser;
use ragged_cli::{ShellArgs, exit_status, local_context, run};
use ragged_engine::MemoryLimit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// DataFusion's SQL with ordered list difference, byte-wise strings, packed strings and graphs.
///
/// With no -c or -f, gives a prompt. DATAFUSION_* variables in the environment change settings.
#[derive(Debug, Parser)]
#[command(name = "ragged", version)]
struct Args {
    #[command(flatten)]
    shell: ShellArgs,

    /// The most memory that queries may hold, as in 512m or 4g
    #[arg(short, long, value_name = "SIZE")]
    memory_limit: Option<MemoryLimit>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let args = Args::parse();
    exit_status(async { run(local_context(args.memory_limit)?, args.shell).await }.await)
}
