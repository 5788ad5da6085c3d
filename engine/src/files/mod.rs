//! Finding and opening the files that a query names.

pub(crate) mod draft;
pub(crate) mod missing;
pub(crate) mod names;
pub(crate) mod pipes;
pub(crate) mod source;
pub(crate) mod tables;
