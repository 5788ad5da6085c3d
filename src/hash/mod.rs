//! Exact sets of elements, for list difference and for numbering a graph's nodes.

mod keys;
mod set;

pub(crate) use keys::Keys;
pub(crate) use set::KeySet;
