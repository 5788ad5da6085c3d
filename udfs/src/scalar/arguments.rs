//! A call's arguments in the form that the kernels take.

use std::any::Any;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Datum};
use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::ColumnarValue;

use super::constants::ConstantLists;
use crate::options::Options;

/// A call as planning sees it.
pub(crate) struct Types {
    pub(crate) data: Vec<DataType>,
    pub(crate) options: Options,
}

/// A call on one batch.
pub(crate) struct Values<'a> {
    pub(crate) data: Vec<Argument>,
    pub(crate) options: Options,
    pub(super) constants: &'a ConstantLists,
    /// The result's field, which lives as long as this call's place in its query does.
    pub(super) call_site: &'a FieldRef,
}

impl Values<'_> {
    /// If the second argument is constant, what `hash` makes of it, once for all batches.
    pub(crate) fn hashed<T: Any + Send + Sync>(
        &self,
        hash: impl FnOnce(&DataType, &dyn Array) -> Result<T, ArrowError>,
    ) -> Result<Option<Arc<T>>, ArrowError> {
        let (x_type, y) = (self.data[0].array.data_type(), &self.data[1]);
        let cached = || {
            self.constants
                .get(self.call_site, &y.array, || hash(x_type, &y.array))
        };
        y.constant.then(cached).transpose()
    }
}

pub(crate) struct Argument {
    pub(crate) array: ArrayRef,
    pub(crate) constant: bool,
}

impl Argument {
    pub(crate) fn new(value: &ColumnarValue) -> Result<Self> {
        let (array, constant) = match value {
            ColumnarValue::Array(array) => (Arc::clone(array), false),
            ColumnarValue::Scalar(scalar) => (one_row(scalar)?, true),
        };
        Ok(Self { array, constant })
    }

    /// A constant as a column of `rows`.
    pub(crate) fn repeated(&self, rows: usize) -> Result<ArrayRef> {
        ScalarValue::try_from_array(&self.array, 0)?.to_array_of_size(rows)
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
