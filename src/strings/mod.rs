//! String operators that count bytes, after Caffe2's, and joining lists into strings.

// One file for each SQL function.
mod ends_with;
mod join;
mod prefix;
mod starts_with;
mod suffix;

mod cut;
mod decimals;
mod general;
mod lines;
mod matches;
mod printer;
mod short_cut;

pub use ends_with::{str_ends_with, str_ends_with_type};
pub use join::{Axis, JoinOptions, str_join, str_join_type};
pub use lines::JoinStyle;
pub use prefix::{str_prefix, str_prefix_type};
pub use starts_with::{str_starts_with, str_starts_with_type};
pub use suffix::{str_suffix, str_suffix_type};

/// The end of a string that an operator works on, as a const parameter of its loop.
const FRONT: bool = true;
const BACK: bool = false;
