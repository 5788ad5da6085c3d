//! Which way edges lead.

use std::str::FromStr;

use arrow_schema::ArrowError;

use crate::error::{Result, choose, invalid};

/// Which way edges lead. Parses from `forward`, `backward` and `both`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// From the first column to the second.
    #[default]
    Forward,
    /// From the second column to the first.
    Backward,
    /// Either way.
    Both,
}

impl Direction {
    /// For a function that would take each edge that leads both ways for a cycle.
    pub(crate) fn check_is_one_way(self, function: &str) -> Result<()> {
        match self {
            Self::Both => Err(invalid(
                function,
                "`direction` must be 'forward' or 'backward', got 'both'",
            )),
            _ => Ok(()),
        }
    }
}

impl FromStr for Direction {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("forward", Self::Forward),
            ("backward", Self::Backward),
            ("both", Self::Both),
        ];
        choose("direction", text, &choices)
    }
}
