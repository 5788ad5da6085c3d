#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod corrections;
mod default_pool;
mod files;
mod memory_limit;
mod picture;
mod read;
mod rules;
mod session;
mod sql;
mod syntax;

pub use corrections::register_corrections;
pub use rules::register_tuning;
pub use sql::statement::sql;

// What the shell, the Python package and the cluster need. Any release may change it.
#[doc(hidden)]
pub use {
    corrections::{register_correction_functions, with_corrected_plans, with_corrected_writes},
    files::{file_set::FileSet, pipes::ScriptOnStdin},
    memory_limit::MemoryLimit,
    read::readers::table_functions,
    session::{local_context, local_runtime, session_config, with_files},
    sql::chains::STACK_BYTES,
    sql::script::{Parameters, Statement, parse, tokenize},
    sql::statement::{Plan, execute, plan},
};
