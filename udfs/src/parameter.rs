//! What each parameter of a function takes.

use datafusion::arrow::array::AsArray;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DataFusionError, Result, ScalarValue, plan_datafusion_err};

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Any expression, of a scalar function.
    Data,
    /// As [`Kind::Data`], for integers.
    Integers,
    /// As [`Kind::Data`], for a list that is hashed once if it is constant.
    HashedList,
    /// A query, a name, a path or a call of a table function.
    Relation,
    /// A relation, or a list that stands for one of one column.
    Rows,
    /// A relation, a list or a value.
    Sources,
    /// The path or URL of a file.
    Path,
    /// Any text, such as the name of a column.
    Text,
    /// A list of text.
    ColumnNames,
    /// One of these words, in any letter case. The first is the default.
    Choice(&'static [&'static str]),
    /// An integer from 0 on.
    Integer {
        /// The greatest one.
        most: i64,
    },
    /// An Int64, a Float64, a Decimal128 or a Duration, or whatever converts to one.
    Number,
    /// True or false.
    Boolean,
}

/// One parameter of a function.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// Its name in SQL and Python.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    pub(crate) description: &'static str,
    /// Whether it must be given although an earlier parameter may be left out.
    pub(crate) is_required: bool,
    /// Whether it goes by name although it is a relation.
    pub(crate) is_named: bool,
}

impl Parameter {
    /// A parameter with its help text.
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self {
            name,
            kind,
            description,
            is_required: false,
            is_named: false,
        }
    }

    pub(crate) const fn required(self) -> Self {
        Self {
            is_required: true,
            ..self
        }
    }

    pub(crate) const fn named(self) -> Self {
        Self {
            is_named: true,
            ..self
        }
    }

    /// Whether it takes a constant that is known at planning, rather than rows.
    pub fn is_option(&self) -> bool {
        !matches!(
            self.kind,
            Kind::Data
                | Kind::Integers
                | Kind::HashedList
                | Kind::Relation
                | Kind::Rows
                | Kind::Sources
        )
    }

    /// Whether it takes nothing but numbers.
    pub fn takes_number(&self) -> bool {
        matches!(
            self.kind,
            Kind::Integers | Kind::Integer { .. } | Kind::Number
        )
    }

    /// An option's `value` in the one type that its kind has. `None` is a value that is no constant.
    pub(crate) fn convert(
        &self,
        function: &str,
        value: Option<&ScalarValue>,
    ) -> Result<ScalarValue> {
        let converted = value
            .filter(|value| !value.is_null())
            .and_then(|value| self.cast(value));
        let converted = converted.ok_or_else(|| self.wrong_type(function, value))?;
        let fault = match (self.kind, &converted) {
            (Kind::Choice(words), ScalarValue::Utf8(Some(text)))
                if !words.iter().any(|word| word.eq_ignore_ascii_case(text)) =>
            {
                format!("must be '{}', got '{text}'", words.join("' or '"))
            }
            (Kind::Integer { most }, ScalarValue::Int64(Some(n))) if !(0..=most).contains(n) => {
                match most {
                    1 => format!("must be 0 or 1, got {n}"),
                    i64::MAX => format!("must not be negative, got {n}"),
                    _ => format!("must be from 0 to {most}, got {n}"),
                }
            }
            _ => return Ok(converted),
        };
        Err(self.refuse(function, fault))
    }

    pub(crate) fn refuse(&self, function: &str, fault: impl std::fmt::Display) -> DataFusionError {
        plan_datafusion_err!("{function}: `{}` {fault}", self.name)
    }

    fn cast(&self, value: &ScalarValue) -> Option<ScalarValue> {
        let given = value.data_type();
        match (self.kind, value) {
            (Kind::Path | Kind::Text | Kind::Choice(_), _) => Some(value.try_as_str()??.into()),
            (Kind::ColumnNames, ScalarValue::List(list)) => {
                let names = list.value(0);
                let is_text = names.data_type().is_string() || names.is_empty();
                let names = cast(&names, &DataType::Utf8).ok().filter(|_| is_text)?;
                let names = names
                    .as_string::<i32>()
                    .iter()
                    .collect::<Option<Vec<_>>>()?;
                Some(self::names(&names))
            }
            (Kind::Integer { .. } | Kind::Number, _) if given.is_integer() => {
                value.cast_to(&DataType::Int64).ok()
            }
            (
                Kind::Number,
                ScalarValue::Decimal32(.., scale)
                | ScalarValue::Decimal64(.., scale)
                | ScalarValue::Decimal128(.., scale)
                | ScalarValue::Decimal256(.., scale),
            ) => value.cast_to(&DataType::Decimal128(38, *scale)).ok(),
            (Kind::Number, _) if given.is_numeric() => value.cast_to(&DataType::Float64).ok(),
            (Kind::Number, _) if matches!(given, DataType::Duration(_)) => Some(value.clone()),
            // A month has no fixed length. A day is taken as 24 hours.
            (Kind::Number, ScalarValue::IntervalMonthDayNano(Some(time))) if time.months == 0 => {
                let days = i64::from(time.days).checked_mul(86_400_000_000_000)?;
                Some(ScalarValue::DurationNanosecond(Some(
                    days.checked_add(time.nanoseconds)?,
                )))
            }
            (Kind::Boolean, ScalarValue::Boolean(_)) => Some(value.clone()),
            _ => None,
        }
    }

    fn wrong_type(&self, function: &str, value: Option<&ScalarValue>) -> DataFusionError {
        let expected = match self.kind {
            Kind::ColumnNames => "a list of column names",
            Kind::Integer { .. } => "an integer literal",
            Kind::Number => "a number, or an interval of days or less",
            Kind::Boolean => "true or false",
            _ => "a string literal",
        };
        let got = match value {
            Some(value) if value.is_null() => "NULL".to_owned(),
            Some(value) => format!("{value} of type {}", value.data_type()),
            None => "an expression".to_owned(),
        };
        self.refuse(
            function,
            format_args!(
                "must be {expected}, got {got}. It takes: {}",
                self.description
            ),
        )
    }
}

/// The value of a [`Kind::ColumnNames`].
pub(crate) fn names(names: &[&str]) -> ScalarValue {
    let names = Vec::from_iter(names.iter().map(|name| ScalarValue::from(*name)));
    ScalarValue::List(ScalarValue::new_list_nullable(&names, &DataType::Utf8))
}
