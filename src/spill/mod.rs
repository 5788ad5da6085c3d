//! Keeping data on disk when memory is short.
//!
//! Whatever spills is appended to a temporary file, and that part of the file is mapped. It then reads
//! like any slice, so no algorithm knows where its data lies, and the operating system decides how much
//! of it stays in memory.

mod array;
mod spool;

pub(crate) use array::EdgeArray;
pub(crate) use spool::Spool;
