//! Rows of a result in compact form, where a node is only its id.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Decimal128Array, Int64Array};
use arrow_schema::DataType;

use super::nodes::Nodes;
use super::weights::WeightType;
use crate::error::Result;
use crate::layout::build_list;
use crate::monitor::Reservation;

pub(super) type RowStream = Box<dyn Iterator<Item = Result<Rows>> + Send>;

#[derive(Debug)]
pub(super) struct Rows {
    pub(super) len: usize,
    /// In the order of the function's signature.
    pub(super) columns: Vec<Column>,
    _reservation: Reservation,
}

#[derive(Debug)]
pub(super) enum Column {
    /// Each row's own number, which needs no memory.
    Position,
    /// Row `i` holds node `i`.
    EveryNode,
    /// [`NONE`](super::nodes::NONE) is NULL.
    Nodes(Vec<u32>),
    Counts(Vec<u32>),
    Weights(Vec<u64>, WeightType),
    Decimals(Vec<i128>),
    Flags(Vec<bool>),
    /// All paths share one tree, and are written out only when they are read.
    Paths {
        /// Each row's last node.
        ends: Vec<u32>,
        /// Each row's number of edges.
        depths: Vec<u32>,
        /// Each node's parent.
        parents: Vec<u32>,
    },
}

/// Some of the rows, in ascending order.
#[derive(Clone)]
pub(super) enum Selection<'a> {
    Range(Range<usize>),
    Listed(&'a [usize]),
}

impl Selection<'_> {
    pub(super) fn len(&self) -> usize {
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
    pub(super) fn new(len: usize, columns: Vec<Column>, reservation: Reservation) -> Self {
        Self {
            len,
            columns,
            _reservation: reservation,
        }
    }

    /// The result of a function that has computed all of its rows.
    pub(super) fn into_streams(self) -> Vec<RowStream> {
        vec![Box::new(std::iter::once(Ok(self)))]
    }
}

impl Column {
    pub(super) fn to_array(
        &self,
        rows: &Selection,
        nodes: &Nodes,
        data_type: &DataType,
    ) -> Result<ArrayRef> {
        Ok(match self {
            Self::Position => Arc::new(Int64Array::from(rows.map(|row| row as i64))),
            Self::EveryNode => nodes.values(rows.map(|row| row as u32))?,
            Self::Nodes(ids) => nodes.values(rows.pick(ids))?,
            Self::Counts(counts) => Arc::new(Int64Array::from(rows.pick::<_, i64>(counts))),
            Self::Weights(bits, weight_type) => weight_type.array(rows.pick(bits))?,
            Self::Decimals(digits) => {
                let digits = Decimal128Array::from(rows.pick::<_, i128>(digits));
                Arc::new(digits.with_data_type(data_type.clone()))
            }
            Self::Flags(flags) => Arc::new(BooleanArray::from(rows.pick::<_, bool>(flags))),
            Self::Paths {
                ends,
                depths,
                parents,
            } => {
                let paths = rows.map(|row| (ends[row], depths[row] as usize + 1));
                let total = paths.iter().map(|(_, len)| len).sum();
                crate::layout::Lists::check_elements(total, parents.len() + rows.len())?;
                let (mut steps, mut offsets) = (vec![0; total], Vec::with_capacity(paths.len()));
                for (mut node, len) in paths {
                    let start = offsets.last().copied().unwrap_or(0);
                    for step in steps[start..start + len].iter_mut().rev() {
                        (*step, node) = (node, parents[node as usize]);
                    }
                    offsets.push(start + len);
                }
                build_list(
                    "graph",
                    data_type,
                    offsets.into_iter(),
                    nodes.values(steps)?,
                    None,
                )?
            }
        })
    }
}
