//! How many elements of `x` one element of `y` removes.

use std::str::FromStr;

use arrow_schema::ArrowError;

use crate::error::{Result, choose};

/// Whether it matters how often `y` holds an element. Parses from `ignore` and `count`, in any
/// letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Repeats {
    /// An element of `y` removes every equal one of `x`.
    #[default]
    Ignore,
    /// An element of `y` cancels one equal element of `x`, the earliest that is left. This is the
    /// difference of multisets.
    Count,
}

impl FromStr for Repeats {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "repeats",
            text,
            &[("ignore", Self::Ignore), ("count", Self::Count)],
        )
    }
}
