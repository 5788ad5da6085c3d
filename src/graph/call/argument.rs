//! The relations that a question takes beside its edges.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, make_array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{Field, SchemaRef};

use crate::error::Result;

/// What an [`Argument`] is to its question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// One column. If that holds nodes, they go in ascending order. If it holds a list, it has one row, and
    /// the list gives the order.
    Sources,
    /// Written as the sources are.
    Targets,
    /// A source and a target in its first two columns.
    Pairs,
    /// Two columns: a node and its duration.
    Durations,
    /// One column of nodes. Of a closure or of quantities, only the rows of these sources are wanted.
    SourceFilter,
}

impl Role {
    /// What errors call it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sources | Self::SourceFilter => "sources",
            Self::Targets => "targets",
            Self::Pairs => "pairs",
            Self::Durations => "durations",
        }
    }
}

/// A relation that a [`Question`](crate::graph::Question) takes beside its edges.
///
/// A source, an end of a pair or a task that is in no edge is a lone node.
#[derive(Clone, Debug)]
pub struct Argument {
    pub(crate) role: Role,
    pub(crate) schema: SchemaRef,
    pub(crate) batches: Vec<RecordBatch>,
    pub(crate) is_written: bool,
}

impl Argument {
    /// The `batches`, which have this `schema`, in their `role`.
    pub fn new(role: Role, schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        Self {
            role,
            schema,
            batches,
            is_written: false,
        }
    }

    /// Sources or targets in this order, [`written`](Argument::written) out.
    pub fn list(role: Role, nodes: &dyn Array) -> Result<Self> {
        let item = Arc::new(Field::new_list_field(nodes.data_type().clone(), true));
        let offsets = OffsetBuffer::from_lengths([nodes.len()]);
        let list: ArrayRef = Arc::new(ListArray::try_new(
            item,
            offsets,
            make_array(nodes.to_data()),
            None,
        )?);
        Ok(Self::of(role, &RecordBatch::try_from_iter([("value", list)])?).written())
    }

    pub(crate) fn of(role: Role, batch: &RecordBatch) -> Self {
        Self::new(role, batch.schema(), vec![batch.clone()])
    }

    /// Says that a person wrote these sources or targets out, so that one which is no node is a typing
    /// mistake, and an error. PaddlePaddle's sort, and a walk from a list, still take it, as PaddlePaddle does.
    pub fn written(self) -> Self {
        Self {
            is_written: true,
            ..self
        }
    }
}
