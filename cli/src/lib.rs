//! The `ragged` shell. This library only lets the cluster's client share it, and is no API.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod args;
mod completion;
mod help;
mod interrupt;
mod output;
mod progress;
mod prompt;
mod script;
mod session;
mod shell;
mod stores;

pub use args::{ShellArgs, run, run_main};
pub use session::local_context;
