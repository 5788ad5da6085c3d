//! The `ragged` shell. This library only lets the cluster's client share it, and is no API.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod help;
mod printable;
mod prompt;
mod script;
mod session;
mod shell;

pub use session::{MemoryLimit, local_context, session_config};
pub use shell::{ShellArgs, exit_status, run};
