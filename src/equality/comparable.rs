//! Which element types compare exactly.

use arrow_schema::{DataType, IntervalUnit};

use crate::error::{Result, invalid};
use crate::layout::{element_field, is_string, logical};

/// How deep lists and structs may nest in an element. Comparing them recurses.
pub(crate) const MAX_NESTING: usize = 64;

/// Types whose values can equal each other's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    Null,
    Boolean,
    Integer,
    Decimal,
    Float,
    String,
    Date,
    Time,
    Duration,
    Timestamp { zoned: bool },
    Interval(IntervalUnit),
    List,
    Struct,
}

impl Family {
    pub(crate) fn of(data_type: &DataType) -> Option<Self> {
        Some(match logical(data_type) {
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Date32 | DataType::Date64 => Self::Date,
            DataType::Time32(_) | DataType::Time64(_) => Self::Time,
            DataType::Duration(_) => Self::Duration,
            DataType::Timestamp(_, zone) => Self::Timestamp {
                zoned: zone.is_some(),
            },
            DataType::Interval(unit) => Self::Interval(*unit),
            DataType::Struct(_) => Self::Struct,
            other if other.is_integer() => Self::Integer,
            other if other.is_decimal() => Self::Decimal,
            other if other.is_floating() => Self::Float,
            other if is_string(other) => Self::String,
            other => element_field(other).map(|_| Self::List)?,
        })
    }
}

/// `y` comes with the name of its argument.
pub(crate) fn check_comparable(function: &str, x: &DataType, y: (&str, &DataType)) -> Result<()> {
    compare(x, y, 0).map_err(|fault| invalid(function, fault))
}

fn compare(
    x: &DataType,
    (name, y): (&str, &DataType),
    depth: usize,
) -> std::result::Result<(), String> {
    use Family::*;
    if depth > MAX_NESTING {
        return Err(format!(
            "elements nest past the limit of {MAX_NESTING} levels"
        ));
    }
    let family = |argument, data_type| {
        Family::of(data_type).ok_or_else(|| {
            format!(
                "`{argument}` must hold numbers, booleans, dates, times, text, bytes, or lists or \
                 structs of them, got {data_type}"
            )
        })
    };
    let (x_family, y_family) = (family("x", x)?, family(name, y)?);
    if let (DataType::Struct(xs), DataType::Struct(ys)) = (logical(x), logical(y)) {
        for field in xs {
            let mut namesakes = ys.iter().filter(|other| other.name() == field.name());
            let (Some(other), None) = (namesakes.next(), namesakes.next()) else {
                return Err(different_fields(x, name, y));
            };
            compare(field.data_type(), (name, other.data_type()), depth + 1)?;
        }
        let covered = ys.iter().all(|field| xs.find(field.name()).is_some());
        return (covered && xs.len() == ys.len())
            .then_some(())
            .ok_or_else(|| different_fields(x, name, y));
    }
    match (x_family, y_family, element_field(x), element_field(y)) {
        (List, List, Some(x), Some(y)) => compare(x.data_type(), (name, y.data_type()), depth + 1),
        (Null, Null, ..) | (Integer, Decimal | Float, ..) | (Decimal | Float, Integer, ..) => {
            Ok(())
        }
        (Null, ..) => compare(y, (name, y), depth),
        (_, Null, ..) => compare(x, (name, x), depth),
        _ if x_family == y_family => Ok(()),
        _ => Err(format!(
            "`x` holds {x} and `{name}` holds {y}, which have no exact comparison; cast one to the \
             other's type"
        )),
    }
}

fn different_fields(x: &DataType, name: &str, y: &DataType) -> String {
    format!("structs in `x` and `{name}` must have the same distinct field names, got {x} and {y}")
}
