//! Exact sets of elements, for list difference and for numbering a graph's nodes.

mod buckets;
mod keys;
mod mixer;
mod set;

pub(crate) use keys::{Keys, LongStrings, Spelling};
pub(crate) use set::KeySet;
