//! The numbers on edges and nodes: weights, quantities and durations.
//!
//! Each is held as the 64 bits of an `i64` or an `f64`. Bits of either kind that are not negative
//! order as their values do, so a search or a sort need not know which kind it has. A decimal
//! needs 128 bits, so it is kept among the graph's [`Decimals`], and held as its place there.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, DurationNanosecondType, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array};
use arrow_buffer::ScalarBuffer;
use arrow_cast::cast;
use arrow_schema::{
    DECIMAL128_MAX_PRECISION, DECIMAL128_MAX_SCALE, DataType, IntervalUnit, TimeUnit,
};

use super::decimals::{Decimals, QUANTITY_SCALE};
use super::node_keys::show;
use crate::equality::value_bytes;
use crate::error::{Result, invalid, wrong_type};
use crate::layout::{decode, logical};
use crate::parallel::lock;

/// A bound on distances, of the same kind as the weights.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distance {
    /// For weights that are numbers of any kind, or none.
    Integer(i64),
    /// For float or decimal weights. With decimals it means the digits that it prints as.
    Float(f64),
    /// For float or decimal weights: `value` divided by 10 to the power of `scale`.
    Decimal {
        /// Its digits.
        value: i128,
        /// How many of them follow the point.
        scale: i8,
    },
    /// For weights of Arrow's Duration type.
    Duration(Duration),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum WeightType {
    #[default]
    Integer,
    Float,
    /// Of this scale.
    Decimal(i8),
    Duration(TimeUnit),
}

/// What a column of numbers stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Measure {
    Weight,
    Duration,
    Lag,
    Quantity,
}

impl Measure {
    /// What errors call one of them, and the option that names their column.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Weight => "weight",
            Self::Duration => "duration",
            Self::Lag => "lag",
            Self::Quantity => "quantity",
        }
    }
}

/// How a column of numbers is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Weights {
    pub(crate) measure: Measure,
    pub(crate) weight_type: WeightType,
}

impl Weights {
    pub(crate) fn try_new(function: &str, measure: Measure, data_type: &DataType) -> Result<Self> {
        let is_factor = measure == Measure::Quantity;
        let weight_type = match logical(data_type) {
            integer if integer.is_integer() || integer.is_null() => WeightType::Integer,
            float if float.is_floating() => WeightType::Float,
            DataType::Decimal32(_, scale)
            | DataType::Decimal64(_, scale)
            | DataType::Decimal128(_, scale)
            | DataType::Decimal256(_, scale @ ..=DECIMAL128_MAX_SCALE) => {
                WeightType::Decimal(*scale)
            }
            DataType::Duration(unit) if !is_factor => WeightType::Duration(*unit),
            DataType::Interval(IntervalUnit::DayTime | IntervalUnit::MonthDayNano)
                if !is_factor =>
            {
                WeightType::Duration(TimeUnit::Nanosecond)
            }
            _ => {
                let accepted = match is_factor {
                    true => "a column of numbers",
                    false => "a column of numbers or durations",
                };
                return Err(wrong_type(function, measure.noun(), accepted, data_type));
            }
        };
        Ok(Self {
            measure,
            weight_type,
        })
    }

    /// The type of what is computed from them.
    pub(crate) fn result_type(self) -> WeightType {
        match self.weight_type {
            WeightType::Decimal(_) if self.measure == Measure::Quantity => {
                WeightType::Decimal(QUANTITY_SCALE)
            }
            other => other,
        }
    }

    /// The bits of `column`, or else its first bad row and what is wrong there.
    pub(crate) fn read(
        self,
        column: &dyn Array,
        decimals: &Mutex<Decimals>,
    ) -> Result<std::result::Result<Vec<u64>, (usize, String)>> {
        let (column, data_type) = (decode(column)?, self.weight_type.data_type());
        // A number that does not fit becomes NULL here.
        let numbers = match column.data_type() {
            DataType::Interval(_) => nanoseconds(&column)?,
            _ => cast(&column, &data_type)?,
        };
        let is_signed = matches!(self.measure, Measure::Lag | Measure::Quantity);
        let is_whole = numbers.null_count() == 0;
        let (row, is_infinite) = if let Some(values) = numbers.as_primitive_opt::<Decimal128Type>()
        {
            let is_bad = |value: i128| !is_signed && value < 0;
            match values.iter().position(|value| value.is_none_or(is_bad)) {
                None => return lock(decimals).push(values).map(Ok),
                Some(row) => (row, false),
            }
        } else {
            let mut bits = ScalarBuffer::<u64>::from(value_bytes(&numbers)).to_vec();
            let is_float = self.weight_type == WeightType::Float;
            if is_float {
                // Adding 0.0 turns -0.0 into 0.0 and changes nothing else.
                (bits.iter_mut()).for_each(|bits| *bits = (f64::from_bits(*bits) + 0.0).to_bits());
            }
            let is_infinite = |bits: u64| is_float & !f64::from_bits(bits).is_finite();
            let is_bad = |bits: u64| is_infinite(bits) | (!is_signed & ((bits as i64) < 0));
            if is_whole && !bits.iter().fold(false, |any, bits| any | is_bad(*bits)) {
                return Ok(Ok(bits));
            }
            let is_fault = |row: &usize| numbers.is_null(*row) || is_bad(bits[*row]);
            let row = (0..bits.len()).find(is_fault).unwrap_or_default();
            (row, is_infinite(bits[row]))
        };
        let (noun, value) = (self.measure.noun(), show(&column, row));
        let fault = if column
            .logical_nulls()
            .is_some_and(|nulls| nulls.is_null(row))
        {
            format!("has a NULL {noun}")
        } else if numbers.is_null(row) && matches!(column.data_type(), DataType::Interval(_)) {
            format!(
                "has the {noun} {value}. A month has no fixed length, and the most is 292 years"
            )
        } else if numbers.is_null(row) {
            format!("has the {noun} {value}, which overflows {data_type}")
        } else if is_infinite {
            format!("has the {noun} {value}, which is not finite")
        } else {
            format!("has the negative {noun} {value}")
        };
        Ok(Err((row, fault)))
    }
}

/// `intervals` as durations, with a day as 24 hours. One that has months, or overflows, becomes NULL.
fn nanoseconds(intervals: &dyn Array) -> Result<ArrayRef> {
    let intervals = cast(intervals, &DataType::Interval(IntervalUnit::MonthDayNano))?;
    let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>();
    Ok(Arc::new(intervals.unary_opt::<_, DurationNanosecondType>(
        |time| {
            let days = i64::from(time.days).checked_mul(86_400_000_000_000)?;
            days.checked_add(time.nanoseconds)
                .filter(|_| time.months == 0)
        },
    )))
}

impl WeightType {
    /// The type in which numbers of both types are added, if there is one.
    pub(crate) fn common(self, other: Self) -> Option<Self> {
        Some(match (self, other) {
            (Self::Duration(a), Self::Duration(b)) => Self::Duration(a.max(b)),
            (Self::Duration(_), _) | (_, Self::Duration(_)) => return None,
            (Self::Float, _) | (_, Self::Float) => Self::Float,
            (Self::Decimal(a), Self::Decimal(b)) => Self::Decimal(a.max(b)),
            (Self::Decimal(scale), _) | (_, Self::Decimal(scale)) => Self::Decimal(scale.max(0)),
            (Self::Integer, Self::Integer) => Self::Integer,
        })
    }

    pub(crate) fn data_type(self) -> DataType {
        match self {
            Self::Integer => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Decimal(scale) => DataType::Decimal128(DECIMAL128_MAX_PRECISION, scale),
            Self::Duration(unit) => DataType::Duration(unit),
        }
    }

    pub(crate) fn array(self, bits: Vec<u64>) -> Result<ArrayRef> {
        let bits = ScalarBuffer::from(bits).into_inner();
        match self {
            Self::Float => Ok(Arc::new(Float64Array::new(bits.into(), None))),
            _ => cast(&Int64Array::new(bits.into(), None), &self.data_type()),
        }
    }

    /// The greatest length that is within `bound`, as bits or as a decimal's digits.
    pub(crate) fn within(self, function: &str, bound: Distance) -> Result<u128> {
        let refuse = |fault: &str| Err(invalid(function, format!("`max_distance` {fault}")));
        // The number as `digits` times 10 to the power of `exponent`.
        let (digits, exponent) = match (self, bound) {
            (Self::Duration(unit), Distance::Duration(duration)) => {
                let ticks = match unit {
                    TimeUnit::Second => duration.as_secs().into(),
                    TimeUnit::Millisecond => duration.as_millis(),
                    TimeUnit::Microsecond => duration.as_micros(),
                    TimeUnit::Nanosecond => duration.as_nanos(),
                };
                return Ok(ticks.min(i64::MAX as u128));
            }
            (Self::Duration(_), _) => return refuse("must be a duration, as the distances are"),
            (_, Distance::Integer(n)) => (n.into(), 0),
            (Self::Integer, _) => return refuse("must be an integer, as the distances are"),
            (_, Distance::Duration(_)) => return refuse("must be a number, as the distances are"),
            (_, Distance::Decimal { value, scale }) => (value, -i32::from(scale)),
            (_, Distance::Float(x)) => match printed_digits(x).filter(|_| x >= 0.0) {
                Some(number) => number,
                None => return refuse(&format!("must be finite and not negative, got {x}")),
            },
        };
        let nearest_float = format!("{digits}e{exponent}").parse().unwrap_or(f64::MAX);
        match self {
            _ if digits < 0 => refuse(&format!("must not be negative, got {nearest_float}")),
            Self::Float => Ok(nearest_float.to_bits().into()),
            Self::Decimal(scale) => Ok(shifted(digits as u128, exponent + i32::from(scale))),
            _ => Ok(digits as u128),
        }
    }
}

/// The fewest digits that read back as `x`, and the power of 10 that multiplies them.
fn printed_digits(x: f64) -> Option<(i128, i32)> {
    let text = format!("{x:e}");
    let (digits, exponent) = text.split_once('e')?;
    let fraction = digits
        .split_once('.')
        .map_or(0, |parts| parts.1.len() as i32);
    Some((
        digits.replace('.', "").parse().ok()?,
        exponent.parse::<i32>().ok()? - fraction,
    ))
}

/// `digits` times 10 to the power of `exponent`, rounded down, and at most what 128 bits hold.
fn shifted(digits: u128, exponent: i32) -> u128 {
    let power = 10_u128.saturating_pow(exponent.unsigned_abs());
    match exponent < 0 {
        true => digits / power,
        false => digits.saturating_mul(power),
    }
}
