//! From rows of ids to record batches.

mod batches;
mod paths;
mod rows;

pub(crate) use batches::Projection;
pub use batches::{GraphBatches, OutputOptions};
pub(crate) use paths::{PathTree, Paths, Steps};
pub(crate) use rows::{Column, RowStream, Rows};
