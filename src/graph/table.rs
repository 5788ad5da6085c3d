//! A whole result, held in memory.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use arrow_select::concat::concat_batches;

use super::batches::Projection;
use super::nodes::Nodes;
use super::rows::{RowStream, Rows, Selection};
use crate::error::{Result, invalid};

/// The result of a [`GraphQuery`](super::GraphQuery). Rows stay compact until a batch is asked for.
#[derive(Debug)]
pub struct GraphTable {
    schema: SchemaRef,
    nodes: Arc<Nodes>,
    /// Each with the number of rows before it.
    parts: Vec<(usize, Rows)>,
    len: usize,
}

impl GraphTable {
    pub(super) fn collect(
        streams: Vec<RowStream>,
        nodes: Arc<Nodes>,
        schema: SchemaRef,
        limit: usize,
    ) -> Result<Self> {
        let (mut all, mut parts, mut len) = (streams.into_iter().flatten(), Vec::new(), 0);
        while len < limit
            && let Some(rows) = all.next().transpose()?
        {
            let before = len;
            len += rows.len;
            parts.push((before, rows));
        }
        Ok(Self {
            schema,
            nodes,
            parts,
            len: len.min(limit),
        })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The given `rows`, with all columns or only those at the indices `columns`.
    pub fn batch(&self, rows: Range<usize>, columns: Option<&[usize]>) -> Result<RecordBatch> {
        if rows.start > rows.end || rows.end > self.len {
            let fault = format!("rows {rows:?} are not among the {} of the result", self.len);
            return Err(invalid("graph", fault));
        }
        let projection = Projection::try_new(&self.nodes, &self.schema, columns)?;
        let first = (self.parts).partition_point(|(before, part)| before + part.len <= rows.start);
        let parts = self.parts[first..]
            .iter()
            .take_while(|(before, _)| *before < rows.end);
        let batches = parts.map(|(before, part)| {
            let within = rows.start.saturating_sub(*before)..part.len.min(rows.end - before);
            projection.batch(part, &Selection::Range(within))
        });
        concat_batches(&projection.schema, &batches.collect::<Result<Vec<_>>>()?)
    }
}
