#![doc = include_str!("../README.md")]
#![doc(hidden)]
#![forbid(unsafe_code)]

mod csv;
mod even_partitions;
mod files;
mod handle;
mod hints;
mod lines;
mod memory_limit;
mod picture;
mod readers;
mod script;
mod session;
mod statement;
mod wait;

pub use files::pipes::ScriptOnStdin;
pub use files::statistics::DistrustFloatStatistics;
pub use memory_limit::MemoryLimit;
pub use readers::table_functions;
pub use script::{Parameters, Statement, parse, tokenize};
pub use session::{local_context, session_config, with_files};
pub use statement::plan;
