//! The type of a column, from all of its values.
//!
//! The rules are those of Arrow's own inference, but no value may lose a digit or merge with another.
//! `007` stays text, and so does an integer among floats that a float cannot hold. A column of fractions
//! of which one has more digits than a float holds is decimal.

use datafusion::arrow::array::timezone::Tz;
use datafusion::arrow::compute::kernels::cast_utils::{Parser, string_to_datetime};
use datafusion::arrow::datatypes::{DECIMAL128_MAX_PRECISION, DataType, Date32Type, TimeUnit};

use super::digits::short_integer;

/// The kinds of value that a column has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kinds {
    /// A bit for each.
    bits: u16,
    /// The most digits that a number has before its point, and after it.
    whole_digits: usize,
    scale: usize,
}

const BOOLEAN: u16 = 1;
const INTEGER: u16 = 1 << 1;
/// One that a float cannot hold.
const LARGE_INTEGER: u16 = 1 << 2;
const FRACTION: u16 = 1 << 3;
const LONG_FRACTION: u16 = 1 << 4;
/// A number with an exponent, or NaN or infinity.
const FLOAT: u16 = 1 << 5;
/// Digits that stay text.
const CODE: u16 = 1 << 6;
const TEXT: u16 = 1 << 7;
const DATE: u16 = 1 << 8;
/// Followed by a bit for each finer unit.
const SECONDS: u16 = 1 << 9;

const NUMBERS: u16 = INTEGER | LARGE_INTEGER | FRACTION | LONG_FRACTION | FLOAT | CODE;

/// Any number of so many digits reads back from a float as it was.
const FLOAT_DIGITS: usize = f64::DIGITS as usize;

impl Kinds {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let mut kinds = Self::default();
        for value in values {
            if value.len() <= FLOAT_DIGITS
                && !value.starts_with('0')
                && short_integer(value).is_some()
            {
                kinds.bits |= INTEGER;
                kinds.whole_digits = kinds.whole_digits.max(value.len());
                continue;
            }
            kinds = kinds.union(Self::of_one(value));
            if kinds.has_text() {
                break;
            }
        }
        kinds
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            bits: self.bits | other.bits,
            whole_digits: self.whole_digits.max(other.whole_digits),
            scale: self.scale.max(other.scale),
        }
    }

    /// Whether there are values, and all are of these `kinds`.
    fn are(self, kinds: u16) -> bool {
        self.bits != 0 && self.bits & !kinds == 0
    }

    pub(crate) fn has_text(self) -> bool {
        self.bits & TEXT != 0
    }

    /// Whether all values are whole numbers, with leading zeros or without.
    pub(crate) fn are_digits(self) -> bool {
        self.are(INTEGER | LARGE_INTEGER | CODE)
    }

    pub(crate) fn are_numbers(self) -> bool {
        self.are(NUMBERS)
    }

    /// Whether all values are numbers, all are booleans, or all are dates and times.
    pub(crate) fn are_typed(self) -> bool {
        self.are(NUMBERS) || self.are(BOOLEAN) || self.are(!(DATE - 1))
    }

    pub(crate) fn data_type(self) -> DataType {
        use TimeUnit::*;
        let fits_decimal = self.whole_digits + self.scale <= DECIMAL128_MAX_PRECISION.into();
        match self.bits {
            0 => DataType::Null,
            BOOLEAN => DataType::Boolean,
            _ if self.are(INTEGER | LARGE_INTEGER) => DataType::Int64,
            _ if self.are(INTEGER | FRACTION | FLOAT) => DataType::Float64,
            bits if bits & LONG_FRACTION != 0
                && self.are(NUMBERS & !FLOAT & !CODE)
                && fits_decimal =>
            {
                DataType::Decimal128(DECIMAL128_MAX_PRECISION, self.scale as i8)
            }
            DATE => DataType::Date32,
            bits if self.are(!(DATE - 1)) => {
                let finest = (bits / SECONDS).ilog2() as usize;
                DataType::Timestamp([Second, Millisecond, Microsecond, Nanosecond][finest], None)
            }
            _ => DataType::Utf8,
        }
    }

    #[inline]
    fn of_one(value: &str) -> Self {
        let digits = |bytes: &[u8]| {
            bytes
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count()
        };
        let unsigned = value.strip_prefix('-').unwrap_or(value).as_bytes();
        let (whole, rest) = unsigned.split_at(digits(unsigned));
        let scale = rest.strip_prefix(b".").map_or(0, digits);
        let is_plain = whole.len() + scale > 0 && rest.len() == scale + usize::from(scale > 0);
        let bits = match whole {
            [b'0', _, ..] if is_plain || is_float(value) => CODE,
            _ if !is_plain => other_kind(value),
            _ if whole.len() + scale <= FLOAT_DIGITS => {
                if scale == 0 {
                    INTEGER
                } else {
                    FRACTION
                }
            }
            _ if scale > 0 => {
                if survives_as_float(value, scale) {
                    FRACTION
                } else {
                    LONG_FRACTION
                }
            }
            _ => match value.parse::<i64>() {
                Ok(n) if n.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => INTEGER,
                Ok(_) => LARGE_INTEGER,
                Err(_) => CODE,
            },
        };
        let whole_digits = whole.len();
        Self {
            bits,
            whole_digits,
            scale,
        }
    }
}

fn is_float(value: &str) -> bool {
    value.parse().is_ok_and(f64::is_finite) && !value.starts_with('+')
}

/// Whether `value` is what a program prints for a float: with the fewest digits, or with `scale` of them.
fn survives_as_float(value: &str, scale: usize) -> bool {
    let digits = |text: &'_ str| {
        text.trim_end_matches('0')
            .trim_matches(['-', '.'])
            .trim_start_matches('0')
            .to_owned()
    };
    let Ok(float) = value.parse::<f64>() else {
        return false;
    };
    let shortest = float.to_string();
    shortest == value || digits(&shortest) == digits(value) || format!("{float:.scale$}") == value
}

fn other_kind(value: &str) -> u16 {
    match value {
        "NaN" | "nan" | "inf" | "-inf" => FLOAT,
        _ if is_float(value) => FLOAT,
        _ if value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false") => BOOLEAN,
        _ => time_kind(value).unwrap_or(TEXT),
    }
}

fn time_kind(value: &str) -> Option<u16> {
    let (date, time) = value.as_bytes().split_at_checked(10)?;
    match (date, time) {
        ([_, _, _, _, b'-', _, _, b'-', _, _], []) => Date32Type::parse(value).map(|_| DATE),
        ([.., b'-', _, _], [b'T' | b' ', _, _, b':', _, _, b':', _, _, rest @ ..]) => {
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
