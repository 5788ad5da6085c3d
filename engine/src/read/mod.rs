//! Files as tables.

pub(crate) mod csv;
mod handle;
mod lines;
pub(crate) mod readers;
pub(crate) mod tables;
pub(crate) mod wait;
