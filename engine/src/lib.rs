#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod chains;
mod corrections;
mod csv;
mod even_partitions;
mod files;
mod handle;
mod hints;
mod lines;
mod memory_limit;
mod path_batches;
mod picture;
mod readers;
mod script;
mod session;
mod statement;
mod wait;

pub use corrections::register_corrections;
pub use statement::sql;

// What the shell, the Python package and the cluster need. Any release may change it.
#[doc(hidden)]
pub use {
    chains::STACK_BYTES,
    corrections::{
        execute, register_correction_functions, with_corrected_plans, with_corrected_writes,
    },
    files::{file_set::FileSet, pipes::ScriptOnStdin},
    memory_limit::MemoryLimit,
    readers::table_functions,
    script::{Parameters, Statement, parse, tokenize},
    session::{local_context, session_config, with_files},
    statement::plan,
};
