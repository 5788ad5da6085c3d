//! Reading delimited text.
//!
//! A file is read twice. Planning reads all of it to find each column's type, so that no value is lost
//! because the first rows looked different. Execution reads it for the rows. Both cut the file into
//! blocks of whole records on one thread, and let Arrow parse the blocks on all of them.

mod blocks;
mod dialect;
pub(crate) mod external;
mod file;
pub(crate) mod function;
mod types;
