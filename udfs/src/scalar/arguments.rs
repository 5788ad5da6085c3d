//! A call's arguments in the form that the kernels take.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Datum};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, plan_datafusion_err};
use datafusion::logical_expr::ColumnarValue;
use ragged_kernels::diff::IdxType;
use ragged_kernels::strings::JoinOptions;

use super::constants::ConstantLists;
use crate::error::bad_option;
use crate::help::Help;

/// A call as planning sees it.
pub(super) struct Types {
    pub(super) data: Vec<DataType>,
    pub(super) options: Options,
}

/// A call on one batch.
pub(super) struct Values<'a> {
    pub(super) data: Vec<Argument>,
    pub(super) options: Options,
    pub(super) constants: &'a ConstantLists,
}

pub(super) struct Argument {
    pub(super) array: ArrayRef,
    pub(super) constant: bool,
}

impl Argument {
    pub(super) fn new(value: &ColumnarValue) -> Result<Self> {
        let (array, constant) = match value {
            ColumnarValue::Array(array) => (Arc::clone(array), false),
            ColumnarValue::Scalar(scalar) => (one_row(scalar)?, true),
        };
        Ok(Self { array, constant })
    }
}

/// A list keeps its `Arc`, by which [`ConstantLists`] knows it again.
fn one_row(scalar: &ScalarValue) -> Result<ArrayRef> {
    Ok(match scalar {
        ScalarValue::List(list) => Arc::clone(list) as _,
        ScalarValue::LargeList(list) => Arc::clone(list) as _,
        ScalarValue::FixedSizeList(list) => Arc::clone(list) as _,
        ScalarValue::ListView(list) => Arc::clone(list) as _,
        ScalarValue::LargeListView(list) => Arc::clone(list) as _,
        ScalarValue::Dictionary(_, value) => one_row(value)?,
        other => other.to_array()?,
    })
}

impl Datum for Argument {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array.as_ref(), self.constant)
    }
}

#[derive(Default)]
pub(super) struct Options {
    pub(super) idx_type: IdxType,
    pub(super) join: JoinOptions,
}

impl Options {
    /// `given` are the arguments from position `first` on; `None` for one that is not a literal.
    pub(super) fn parse(
        help: &Help,
        first: usize,
        given: impl Iterator<Item = Option<ScalarValue>>,
    ) -> Result<Self> {
        let (mut options, bad) = (Self::default(), bad_option(help.name));
        for (value, (name, accepted)) in given.zip(&help.parameters[first..]) {
            let wrong = || {
                let got = match &value {
                    Some(value) if value.is_null() => "NULL".to_owned(),
                    Some(value) => format!("{value} of type {}", value.data_type()),
                    None => "an expression".to_owned(),
                };
                plan_datafusion_err!(
                    "{}: `{name}` must be a literal, got {got}. It takes {accepted}",
                    help.name
                )
            };
            let text = || {
                value
                    .as_ref()
                    .and_then(|v| v.try_as_str().flatten())
                    .ok_or_else(wrong)
            };
            let integer = value
                .as_ref()
                .filter(|value| value.data_type().is_integer());
            let integer =
                integer.and_then(|v| i64::try_from(v.cast_to(&DataType::Int64).ok()?).ok());
            match *name {
                "idx_type" => options.idx_type = text()?.parse().map_err(&bad)?,
                "style" => options.join.style = text()?.parse().map_err(&bad)?,
                _ => options.join.axis = integer.ok_or_else(wrong)?.try_into().map_err(&bad)?,
            }
        }
        Ok(options)
    }
}
