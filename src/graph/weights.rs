//! The numbers on edges and nodes: weights, quantities and durations.
//!
//! Each is held as the 64 bits of an `i64` or an `f64`. Bits of either kind that are not negative
//! order as their values do, so a search or a sort need not know which kind it has.

use std::sync::Arc;
use std::time::Duration;

use arrow_array::{Array, ArrayRef, Float64Array, Int64Array};
use arrow_buffer::ScalarBuffer;
use arrow_cast::cast;
use arrow_schema::{DataType, TimeUnit};

use super::node_keys::show;
use crate::equality::value_bytes;
use crate::error::{Result, invalid, wrong_type};
use crate::layout::{decode, logical};

/// A bound on distances, of the same kind as the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distance {
    /// For integer or float weights, or none.
    Integer(i64),
    /// For float or decimal weights.
    Float(f64),
    /// For weights of Arrow's Duration type.
    Duration(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum WeightType {
    Integer,
    Float,
    Duration(TimeUnit),
}

/// How a column of numbers is read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weights {
    /// What errors call one of them.
    pub(super) noun: &'static str,
    pub(super) weight_type: WeightType,
    /// Whether they are factors, which may be negative, rather than lengths.
    pub(super) signed: bool,
}

impl Weights {
    pub(super) fn try_new(
        function: &str,
        noun: &'static str,
        signed: bool,
        data_type: &DataType,
    ) -> Result<Self> {
        let weight_type = match logical(data_type) {
            integer if integer.is_integer() || integer.is_null() => WeightType::Integer,
            float if float.is_floating() || float.is_decimal() => WeightType::Float,
            DataType::Duration(unit) if !signed => WeightType::Duration(*unit),
            _ => {
                let accepted = match signed {
                    true => "a column of numbers",
                    false => "a column of numbers or durations",
                };
                return Err(wrong_type(function, noun, accepted, data_type));
            }
        };
        Ok(Self {
            noun,
            weight_type,
            signed,
        })
    }

    /// The bits of `column`, or else its first bad row and what is wrong there.
    pub(super) fn read(
        self,
        column: &dyn Array,
    ) -> Result<std::result::Result<Vec<u64>, (usize, String)>> {
        let column = decode(column)?;
        // An unsigned integer that does not fit becomes NULL here.
        let numbers = cast(&column, &self.weight_type.data_type())?;
        let mut bits = ScalarBuffer::<u64>::from(value_bytes(&numbers)).to_vec();
        let is_float = self.weight_type == WeightType::Float;
        if is_float {
            // Adding 0.0 turns -0.0 into 0.0 and changes nothing else.
            (bits.iter_mut()).for_each(|bits| *bits = (f64::from_bits(*bits) + 0.0).to_bits());
        }
        let is_infinite = |bits: u64| is_float & !f64::from_bits(bits).is_finite();
        let is_bad = |bits: u64| is_infinite(bits) | (!self.signed & ((bits as i64) < 0));
        if numbers.null_count() == 0 && !bits.iter().fold(false, |any, bits| any | is_bad(*bits)) {
            return Ok(Ok(bits));
        }
        let is_fault = |row: &usize| numbers.is_null(*row) || is_bad(bits[*row]);
        let row = (0..bits.len()).find(is_fault).unwrap_or_default();
        let (noun, value) = (self.noun, show(&column, row));
        let fault = if column
            .logical_nulls()
            .is_some_and(|nulls| nulls.is_null(row))
        {
            format!("has a NULL {noun}")
        } else if numbers.is_null(row) {
            format!("has the {noun} {value}, which overflows Int64")
        } else if is_infinite(bits[row]) {
            format!("has the {noun} {value}, which is not finite")
        } else {
            format!("has the negative {noun} {value}")
        };
        Ok(Err((row, fault)))
    }
}

impl WeightType {
    pub(super) fn data_type(self) -> DataType {
        match self {
            Self::Integer => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Duration(unit) => DataType::Duration(unit),
        }
    }

    pub(super) fn array(self, bits: Vec<u64>) -> Result<ArrayRef> {
        let bits = ScalarBuffer::from(bits).into_inner();
        match self {
            Self::Float => Ok(Arc::new(Float64Array::new(bits.into(), None))),
            _ => cast(&Int64Array::new(bits.into(), None), &self.data_type()),
        }
    }

    /// The sum of two lengths. It is past [`WeightType::greatest`] if it overflows.
    #[inline(always)]
    pub(super) fn add(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
            _ => a + b,
        }
    }

    /// The difference of two lengths, of which `a` is not the smaller.
    #[inline(always)]
    pub(super) fn subtract(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(a) - f64::from_bits(b)).to_bits(),
            _ => a - b,
        }
    }

    /// The greatest length that a result can hold.
    pub(super) fn greatest(self) -> u64 {
        match self {
            Self::Float => f64::MAX.to_bits(),
            _ => i64::MAX as u64,
        }
    }

    /// The greatest length that is within `bound`.
    pub(super) fn within(self, function: &str, bound: Distance) -> Result<u64> {
        let refuse = |fault: String| Err(invalid(function, format!("`max_distance` {fault}")));
        match (self, bound) {
            (Self::Integer, Distance::Integer(n)) if n >= 0 => Ok(n as u64),
            (Self::Float, Distance::Integer(n)) if n >= 0 => Ok((n as f64).to_bits()),
            (Self::Float, Distance::Float(x)) if x >= 0.0 && x.is_finite() => {
                Ok((x + 0.0).to_bits())
            }
            (Self::Duration(unit), Distance::Duration(duration)) => {
                let ticks = match unit {
                    TimeUnit::Second => duration.as_secs().into(),
                    TimeUnit::Millisecond => duration.as_millis(),
                    TimeUnit::Microsecond => duration.as_micros(),
                    TimeUnit::Nanosecond => duration.as_nanos(),
                };
                Ok(ticks.min(self.greatest().into()) as u64)
            }
            (Self::Integer | Self::Float, Distance::Integer(n)) => {
                refuse(format!("must not be negative, got {n}"))
            }
            (Self::Float, Distance::Float(x)) => {
                refuse(format!("must be finite and not negative, got {x}"))
            }
            (Self::Integer, _) => refuse("must be an integer, as the distances are".into()),
            (Self::Float, _) => refuse("must be a number, as the distances are".into()),
            (Self::Duration(_), _) => refuse("must be a duration, as the distances are".into()),
        }
    }
}
