//! The `ragged` shell. This library only lets the wheel and the cluster's client share it, and is no API.
#![doc(hidden)]
#![forbid(unsafe_code)]

mod args;
mod command;
mod completion;
mod connections;
mod help;
mod interrupt;
mod output;
mod printing;
mod progress;
mod prompt;
mod script;
mod session;
mod shell;
mod stores;

pub use args::{ShellArgs, run, run_main};
pub use command::main;
pub use session::{execute, local_context};
