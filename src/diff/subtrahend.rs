//! One `y` that is hashed once, as a set or as a multiset.

use arrow_array::Array;
use arrow_schema::DataType;

use super::element_set::{ElementSet, element_set};
use super::mask::Mask;
use super::multiset::Multiset;
use super::repeats::Repeats;
use crate::error::Result;
use crate::layout::Lists;
use crate::monitor::Reservation;

#[derive(Debug)]
pub(super) enum Subtrahend {
    Set(Box<dyn ElementSet>),
    Multiset(Multiset),
}

impl Subtrahend {
    /// An empty one, to subtract from elements of `x_type`.
    pub(super) fn new(x_type: &DataType, repeats: Repeats, reservation: Reservation) -> Self {
        match repeats {
            Repeats::Ignore => Self::Set(element_set(x_type, reservation)),
            Repeats::Count => Self::Multiset(Multiset::new(x_type, reservation)),
        }
    }

    /// Adds the elements of `y`. Any number of threads may do so at once.
    pub(super) fn extend(&self, y: &dyn Array) -> Result<()> {
        match self {
            Self::Set(set) => set.extend(y),
            Self::Multiset(multiset) => multiset.extend(y),
        }
    }

    /// Which elements of `x`, which is dense, stay if this is subtracted from each row.
    pub(super) fn absent_by_row(&self, x: &Lists) -> Result<Mask> {
        match self {
            Self::Set(set) => set.absent(&x.elements),
            Self::Multiset(multiset) => multiset.absent_by_row(x),
        }
    }
}
