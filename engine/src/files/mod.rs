//! From a path to the files that it stands for, to read or to write.

mod closable;
pub(crate) mod digits;
pub(crate) mod downloads;
pub(crate) mod draft;
pub(crate) mod file_set;
mod json;
pub(crate) mod kinds;
pub(crate) mod lines_sink;
pub(crate) mod listing;
pub(crate) mod missing;
pub(crate) mod names;
pub(crate) mod pipes;
pub(crate) mod source;
