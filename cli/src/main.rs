//! The `ragged` command.

use std::process::ExitCode;

use clap::Parser;
use ragged_cli::{ShellArgs, local_context, run, run_main};
use ragged_engine::MemoryLimit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Huge pages that are partly used add about 50 MiB to the process, so under a limit like this it does without.
#[cfg(target_os = "linux")]
const SMALL_LIMIT: usize = 1 << 30;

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
    #[cfg(target_os = "linux")]
    if args
        .memory_limit
        .is_some_and(|limit| limit.0 <= SMALL_LIMIT)
    {
        // SAFETY: this only sets a flag of the process, and touches no memory.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_usize, 0_usize, 0_usize, 0_usize) };
    }
    run_main(|| async { run(local_context(args.memory_limit)?, args.shell).await })
}
