//! The constant arguments of a call.

use std::collections::BTreeMap;
use std::str::FromStr;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::error::ArrowError;
use datafusion::common::ScalarValue;

/// The options that a call was given, each already in the type of its parameter's kind.
///
/// A name that starts with an underscore is no parameter: it holds what planning found out.
#[derive(Clone, Debug, Default)]
pub struct Options(pub BTreeMap<String, ScalarValue>);

impl Options {
    /// The value of any option.
    pub fn value(&self, name: &str) -> Option<&ScalarValue> {
        self.0.get(name)
    }

    /// The value of an option that takes text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.try_as_str()?
    }

    /// The value of an option that takes a choice, as the kernel's own type.
    pub fn choice<T: FromStr<Err = ArrowError>>(
        &self,
        name: &str,
    ) -> Result<Option<T>, ArrowError> {
        self.text(name).map(str::parse).transpose()
    }

    /// The value of an option that takes an integer.
    pub fn integer(&self, name: &str) -> Option<i64> {
        self.value(name)?.clone().try_into().ok()
    }

    pub(crate) fn column(&self, name: &str) -> Option<String> {
        self.text(name).map(str::to_owned)
    }

    pub(crate) fn count(&self, name: &str) -> Option<u64> {
        self.integer(name).map(i64::unsigned_abs)
    }

    /// The value of an option that takes true or false.
    pub fn boolean(&self, name: &str) -> Option<bool> {
        self.value(name)?.clone().try_into().ok()
    }

    /// Whether this relation is known to be left out, as it must be if a later one is given.
    pub(crate) fn is_omitted(&self, relation: &str) -> bool {
        self.0.contains_key(&format!("_omitted_{relation}"))
    }

    /// Whether this relation was written out, as a value or a list.
    pub(crate) fn is_written(&self, relation: &str) -> bool {
        self.0.contains_key(&format!("_written_{relation}"))
    }

    pub(crate) fn column_names(&self, name: &str) -> Option<Vec<String>> {
        let ScalarValue::List(list) = self.value(name)? else {
            return None;
        };
        Some(
            list.value(0)
                .as_string_opt::<i32>()?
                .iter()
                .flatten()
                .map(str::to_owned)
                .collect(),
        )
    }
}

/// An option's value as SQL spells it. Options parse from their variants' names, in any case.
pub(crate) fn option_text(option: impl std::fmt::Debug) -> String {
    format!("{option:?}").to_lowercase()
}

/// The same, as the argument of a `DataFrame` form.
pub(crate) fn choice(option: impl std::fmt::Debug) -> Option<ScalarValue> {
    Some(option_text(option).into())
}

/// The name of a column, as the argument of a `DataFrame` form.
pub(crate) fn column(name: Option<String>) -> Option<ScalarValue> {
    name.map(Into::into)
}

/// A bound on a number of edges, as the argument of a `DataFrame` form.
pub(crate) fn count(most: Option<u64>) -> Option<ScalarValue> {
    most.map(|most| i64::try_from(most).unwrap_or(i64::MAX).into())
}
