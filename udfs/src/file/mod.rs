//! Reading and writing one whole file.

pub(crate) mod format;
pub(crate) mod location;
