//! List difference that keeps order, duplicates and positions, after TensorFlow's
//! [`ListDiff`](https://www.tensorflow.org/api_docs/python/tf/raw_ops/ListDiff).
//!
//! Equality is exact: `x` and `y` may differ in type, but nothing is rounded to compare them.
//! Floats follow IEEE, so the two zeros are equal and NaN is never removed. A NULL element is a
//! value like any other.
//!
//! [`list_keep`] gives what the difference removes, and [`list_lookup`] where each element is found.
//! With [`Repeats::Count`], each element of `y` cancels only one of `x`.

// One file for each SQL function.
mod difference;
mod gather;
mod keep;
mod lookup;
mod table;

mod counted_rows;
mod element_set;
mod filter;
mod fingerprints;
mod mask;
mod multiset;
mod output;
mod partition;
mod positions;
mod relation;
mod repeats;
mod rows;
mod scan;
mod spilling;
mod subtrahend;

pub use difference::{
    list_diff, list_diff_idx, list_diff_idx_type, list_diff_idx_with_repeats, list_diff_type,
    list_diff_with_repeats,
};
pub use gather::{list_gather, list_gather_type};
pub use keep::{
    list_keep, list_keep_idx, list_keep_idx_type, list_keep_idx_with_repeats, list_keep_type,
    list_keep_with_repeats,
};
pub use lookup::{Vocabulary, list_lookup, list_lookup_type};
pub use partition::ConstantDiff;
pub use positions::IdxType;
pub use repeats::Repeats;
pub use table::{Deferred, Probed, TableDiff, TableDiffOptions};
