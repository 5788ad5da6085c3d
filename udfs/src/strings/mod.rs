//! The byte-wise string functions, and `str_join`.

pub(crate) mod ends_with;
pub(crate) mod join;
pub(crate) mod prefix;
pub(crate) mod starts_with;
pub(crate) mod suffix;

mod parameters;
