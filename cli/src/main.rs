//! The `ragged` command.

use std::process::ExitCode;

use clap::Parser;
use ragged_cli::{ShellArgs, local_context, run, run_main};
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

    /// The most memory that queries may hold, as in 512m or 4g [default: four fifths of what the process may use]
    #[arg(short, long, value_name = "SIZE")]
    memory_limit: Option<MemoryLimit>,
}

fn main() -> ExitCode {
    let args = Args::parse();
    run_main(|| async { run(local_context(args.memory_limit)?, args.shell).await })
}
