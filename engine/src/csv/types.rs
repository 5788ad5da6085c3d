//! The type of a column, from all of its values.
//!
//! The rules are those of Arrow's own inference, but for values that a number would merge with others:
//! `007` stays text, and so does an integer among floats that a float cannot hold.

use datafusion::arrow::array::timezone::Tz;
use datafusion::arrow::compute::kernels::cast_utils::{Parser, string_to_datetime};
use datafusion::arrow::datatypes::{DataType, Date32Type, TimeUnit};

/// The kinds of value that were seen, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Seen(u16);

const BOOLEAN: u16 = 1;
const INTEGER: u16 = 1 << 1;
const LARGE_INTEGER: u16 = 1 << 2;
const FLOAT: u16 = 1 << 3;
/// Digits that stay text, which no header is made of.
const CODE: u16 = 1 << 4;
const TEXT: u16 = 1 << 5;
const DATE: u16 = 1 << 6;
/// Followed by a bit for each finer unit.
const SECONDS: u16 = 1 << 7;

const NUMBERS: u16 = INTEGER | LARGE_INTEGER | FLOAT | CODE;

impl Seen {
    pub(super) fn of<'a>(values: impl Iterator<Item = &'a str>) -> Self {
        let mut seen = 0;
        for value in values {
            seen |= kind(value);
            if seen & TEXT != 0 {
                break;
            }
        }
        Self(seen)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether all values are whole numbers, with leading zeros or without.
    pub(super) fn is_digits(self) -> bool {
        !self.is_empty() && self.0 & !(INTEGER | LARGE_INTEGER | CODE) == 0
    }

    /// Whether all values are numbers, all are booleans, or all are dates and times.
    pub(super) fn is_uniform(self) -> bool {
        self.0 & !NUMBERS == 0 || self.0 == BOOLEAN || self.0.is_multiple_of(DATE)
    }

    pub(super) fn data_type(self) -> DataType {
        use TimeUnit::*;
        match self.0 {
            0 => DataType::Null,
            BOOLEAN => DataType::Boolean,
            seen if seen & !(INTEGER | LARGE_INTEGER) == 0 => DataType::Int64,
            seen if seen & !(INTEGER | FLOAT) == 0 => DataType::Float64,
            DATE => DataType::Date32,
            seen if seen % DATE == 0 => {
                let finest = (seen / SECONDS).ilog2() as usize;
                DataType::Timestamp([Second, Millisecond, Microsecond, Nanosecond][finest], None)
            }
            _ => DataType::Utf8,
        }
    }
}

fn kind(value: &str) -> u16 {
    let unsigned = value.strip_prefix('-').unwrap_or(value).as_bytes();
    let digits = unsigned
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let has_leading_zero = digits > 1 && unsigned[0] == b'0';
    if digits > 0 && digits == unsigned.len() {
        return match value.parse::<i64>() {
            _ if has_leading_zero => CODE,
            Ok(n) if n.unsigned_abs() <= 1 << 53 => INTEGER,
            Ok(_) => LARGE_INTEGER,
            Err(_) => CODE,
        };
    }
    if (digits > 0 || unsigned.first() == Some(&b'.')) && value.parse().is_ok_and(f64::is_finite) {
        return if has_leading_zero { CODE } else { FLOAT };
    }
    match value {
        "NaN" | "nan" | "inf" | "-inf" => FLOAT,
        _ if value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false") => BOOLEAN,
        _ => time_kind(value).unwrap_or(TEXT),
    }
}

fn time_kind(value: &str) -> Option<u16> {
    match value.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _] => Date32Type::parse(value).map(|_| DATE),
        [
            _,
            _,
            _,
            _,
            b'-',
            _,
            _,
            b'-',
            _,
            _,
            b'T' | b' ',
            _,
            _,
            b':',
            _,
            _,
            b':',
            _,
            _,
            rest @ ..,
        ] => {
            string_to_datetime(&"+00:00".parse::<Tz>().ok()?, value).ok()?;
            let fraction = rest.strip_prefix(b".").unwrap_or_default();
            let digits = fraction
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            (digits <= 9).then(|| SECONDS << digits.div_ceil(3))
        }
        _ => None,
    }
}
