//! List difference that keeps order, duplicates and positions, after TensorFlow's
//! [`ListDiff`](https://www.tensorflow.org/api_docs/python/tf/raw_ops/ListDiff).
//!
//! Equality is exact: `x` and `y` may differ in type, but nothing is rounded to compare them.
//! Floats follow IEEE, so the two zeros are equal and NaN is never removed. A NULL element is a
//! value like any other.

mod comparable;
mod elements;
mod exact;
mod filter;
mod gather;
mod list;
mod mask;
mod nested;
mod positions;
mod rows;
mod scan;
mod subtrahend;
mod table;

pub use gather::{list_gather, list_gather_type};
pub use list::{ConstantDiff, list_diff, list_diff_idx, list_diff_idx_type, list_diff_type};
pub use positions::IdxType;
pub use table::TableDiff;
