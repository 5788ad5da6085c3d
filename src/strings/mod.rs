//! String operators that count bytes, after Caffe2's, and joining lists into strings.

mod cut;
mod decimals;
mod general;
mod join;
mod lines;
mod matches;

mod printer;
mod short_cut;

pub use cut::{str_prefix, str_prefix_type, str_suffix, str_suffix_type};
pub use join::{Axis, JoinOptions, JoinStyle, str_join, str_join_type};
pub use matches::{str_ends_with, str_ends_with_type, str_starts_with, str_starts_with_type};

/// The end of a string that an operator works on, as a const parameter of its loop.
const FRONT: bool = true;
const BACK: bool = false;
