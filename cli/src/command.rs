//! The `ragged` command, for the binary and for the wheel.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use ragged_engine::{MemoryLimit, session_config};

use crate::args::{ShellArgs, run, run_main};
use crate::session::local_context;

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

/// Runs the command, whose own name is the first of `arguments`.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let args = Args::parse_from(arguments);
    #[cfg(target_os = "linux")]
    if args
        .memory_limit
        .is_some_and(|limit| limit.0 <= SMALL_LIMIT)
    {
        // Where the kernel refuses, the process is only a little larger.
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
    run_main(|| async {
        let ctx = local_context(session_config()?, args.memory_limit)?;
        run(ctx, args.shell).await
    })
}
