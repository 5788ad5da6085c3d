//! From rows of ids to record batches.

mod batches;
mod paths;
mod rows;

pub use batches::{GraphBatches, OutputOptions};
pub(crate) use batches::{Projection, Share};
pub(crate) use paths::{PathTree, Paths, Steps};
pub(crate) use rows::{Column, RowStream, Rows};
