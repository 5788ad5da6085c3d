//! The rows of a finished traversal.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions};
use arrow_buffer::NullBuffer;
use arrow_schema::SchemaRef;

use super::nodes::Nodes;
use super::query::Kind;
use super::{Graph, NONE, NodeId};
use crate::error::{Result, invalid};
use crate::monitor::Lease;

/// The result of a [`GraphQuery`](super::GraphQuery). Rows stay compact until a batch is asked for.
#[derive(Debug)]
pub struct GraphTable {
    schema: SchemaRef,
    values: Nodes,
    nodes: Vec<u32>,
    /// Each row's depth or level.
    heights: Vec<u32>,
    /// Each row's parent or component.
    others: Vec<u32>,
    _lease: Lease,
}

impl GraphTable {
    pub(super) fn new(
        graph: Graph,
        kind: &Kind,
        sources: Option<&[NodeId]>,
        limit: Option<usize>,
        schema: SchemaRef,
    ) -> Result<Self> {
        let most = graph.node_count().min(limit.unwrap_or(usize::MAX));
        let lease = graph.lease.another(12 * most)?;
        let [mut nodes, mut heights, mut others] = [(); 3].map(|()| Vec::with_capacity(most));
        let mut push = |node: NodeId, height, other: Option<NodeId>| {
            if nodes.len() == most {
                return Ok(());
            }
            nodes.push(node.0);
            heights.push(height);
            others.push(other.map_or(NONE, |other| other.0));
            lease.check_at(nodes.len())
        };
        let given = sources.unwrap_or_default();
        match kind {
            Kind::Dfs { .. } => {
                for visit in graph.dfs(given)?.take(most) {
                    push(visit.node, visit.depth, visit.parent)?;
                }
            }
            Kind::Cycles => {
                for member in graph.cycles()?.take(most) {
                    push(member.node, 0, Some(member.component))?;
                }
            }
            Kind::Toposort(_) | Kind::Paddle => {
                let sort = match kind {
                    Kind::Toposort(on_cycle) => graph.toposort(sources, *on_cycle)?,
                    _ => graph.toposort_paddle(given)?,
                };
                // To the end whatever the limit, since that is where a cycle shows.
                for sorted in sort {
                    let sorted = sorted?;
                    push(sorted.node, sorted.level, Some(sorted.component))?;
                }
            }
        }
        Ok(Self {
            schema,
            values: graph.nodes,
            nodes,
            heights,
            others,
            _lease: lease,
        })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The given `rows`, with all columns or only those at the indices `columns`.
    pub fn batch(&self, rows: Range<usize>, columns: Option<&[usize]>) -> Result<RecordBatch> {
        let Some(nodes) = self.nodes.get(rows.clone()) else {
            let fault = format!(
                "rows {rows:?} are not among the {} of the result",
                self.len()
            );
            return Err(invalid(super::NAME, fault));
        };
        let schema = match columns {
            Some(columns) => Arc::new(self.schema.project(columns)?),
            None => Arc::clone(&self.schema),
        };
        let (heights, others) = (&self.heights[rows.clone()], &self.others[rows.clone()]);
        let arrays = schema
            .fields()
            .iter()
            .map(|field| match field.name().as_str() {
                "node" => self.values.values(nodes, None),
                "idx" => Ok(integers(rows.start as i64..rows.end as i64)),
                "depth" | "level" => Ok(integers(heights.iter().map(|height| i64::from(*height)))),
                "parent" => {
                    let present =
                        NullBuffer::from_iter(others.iter().map(|parent| *parent != NONE));
                    self.values.values(others, Some(present))
                }
                _ => self.values.values(others, None),
            });
        let arrays = arrays.collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(nodes.len()));
        RecordBatch::try_new_with_options(schema, arrays, &options)
    }
}

fn integers(values: impl Iterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}
