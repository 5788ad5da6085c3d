//! Files that hold one packed buffer.

mod format;
mod location;
mod read;
mod sink;

pub(crate) use format::PackedFormat;
pub use read::ReadPacked;
