//! Rows of a result in compact form, where a node is only its id.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Decimal128Array, Int64Array};
use arrow_schema::DataType;
use arrow_select::nullif::nullif;

use super::paths::Paths;
use crate::error::Result;
use crate::graph::build::{Nodes, WeightType};
use crate::monitor::Reservation;

pub(crate) type RowStream = Box<dyn Iterator<Item = Result<Rows>> + Send>;

#[derive(Debug)]
pub(crate) struct Rows {
    pub(crate) len: usize,
    /// In the order of the function's signature.
    pub(crate) columns: Vec<Column>,
    /// What the ids in them stand for.
    pub(super) nodes: Arc<Nodes>,
    _reservation: Reservation,
}

#[derive(Debug)]
pub(crate) enum Column {
    /// Each row's own number, counted from this one, which needs no memory.
    PositionFrom(usize),
    /// Row `i` holds node `i`.
    EveryNode,
    /// [`NONE`](crate::graph::build::NONE) is NULL.
    Nodes(Vec<u32>),
    Counts(Vec<u32>),
    Weights(Vec<u64>, WeightType),
    Decimals(Vec<i128>),
    Flags(Vec<bool>),
    Paths(Paths),
    /// Another column, but NULL in the rows that are marked.
    NullIf(Box<Column>, Vec<bool>),
}

/// Some of the rows, in ascending order.
#[derive(Clone)]
pub(crate) enum Selection<'a> {
    Range(Range<usize>),
    Listed(&'a [usize]),
}

impl Selection<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Range(rows) => rows.len(),
            Self::Listed(rows) => rows.len(),
        }
    }

    fn map<T>(&self, value: impl Fn(usize) -> T) -> Vec<T> {
        match self {
            Self::Range(rows) => rows.clone().map(value).collect(),
            Self::Listed(rows) => rows.iter().map(|row| value(*row)).collect(),
        }
    }

    fn pick<T: Copy, U: From<T>>(&self, values: &[T]) -> Vec<U> {
        match self {
            Self::Range(rows) => values[rows.clone()].iter().map(|v| U::from(*v)).collect(),
            Self::Listed(_) => self.map(|row| values[row].into()),
        }
    }
}

impl Rows {
    /// `reservation` covers the columns.
    pub(crate) fn new(
        nodes: &Arc<Nodes>,
        len: usize,
        columns: Vec<Column>,
        reservation: Reservation,
    ) -> Self {
        Self {
            len,
            columns,
            nodes: Arc::clone(nodes),
            _reservation: reservation,
        }
    }

    /// The result of a function that has computed all of its rows.
    pub(crate) fn into_streams(self) -> Vec<RowStream> {
        vec![Box::new(std::iter::once(Ok(self)))]
    }
}

impl Column {
    pub(crate) fn to_array(
        &self,
        rows: &Selection,
        nodes: &Nodes,
        data_type: &DataType,
    ) -> Result<ArrayRef> {
        Ok(match self {
            Self::PositionFrom(first) => {
                Arc::new(Int64Array::from(rows.map(|row| (first + row) as i64)))
            }
            Self::EveryNode => nodes.values(rows.map(|row| row as u32))?,
            Self::Nodes(ids) => nodes.values(rows.pick(ids))?,
            Self::Counts(counts) => Arc::new(Int64Array::from(rows.pick::<_, i64>(counts))),
            Self::Weights(bits, weight_type) => weight_type.array(rows.pick(bits))?,
            Self::Decimals(digits) => {
                let digits = Decimal128Array::from(rows.pick::<_, i128>(digits));
                Arc::new(digits.with_data_type(data_type.clone()))
            }
            Self::Flags(flags) => Arc::new(BooleanArray::from(rows.pick::<_, bool>(flags))),
            Self::Paths(paths) => paths.to_array(&rows.map(|row| row), nodes, data_type)?,
            Self::NullIf(column, is_null) => {
                let is_null = BooleanArray::from(rows.pick::<_, bool>(is_null));
                nullif(&column.to_array(rows, nodes, data_type)?, &is_null)?
            }
        })
    }
}
