//! The `ragged` shell. This library only lets the cluster's client share it, and is no API.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod args;
mod completion;
mod help;
mod output;
mod progress;
mod prompt;
mod script;
mod session;
mod shell;
mod stores;

pub use args::{ShellArgs, exit_status, run};
pub use session::local_context;
