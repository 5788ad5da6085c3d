//! Packed buffers, and files that hold one.

pub(crate) mod count;
pub(crate) mod get;
pub(crate) mod pack;
pub(crate) mod read;
pub(crate) mod unpack;

mod parameters;
pub(crate) mod sink;
