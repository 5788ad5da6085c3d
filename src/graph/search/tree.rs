//! What a search from the nearest source finds.

use std::sync::Arc;

use arrow_array::ArrayRef;

use crate::graph::build::{NONE, View};
use crate::graph::output::{Column, Paths, Steps};

/// The shortest paths, which form a tree under each source.
pub(crate) struct Tree {
    /// The nodes that are reached, by distance and then by node, with each one's distance and depth.
    pub(crate) order: Vec<u32>,
    pub(super) distances: Column,
    pub(super) depths: Vec<u32>,
    /// By node, not in that order. Empty if no column needs them.
    pub(super) parents: Vec<u32>,
}

impl Tree {
    /// The columns of `graph_shortest_paths`: only the first three if it has no parents.
    pub(crate) fn into_columns(self, graph: &View, ids: Option<ArrayRef>) -> Vec<Column> {
        if self.parents.is_empty() && !self.order.is_empty() {
            return vec![
                Column::Nodes(self.order),
                self.distances,
                Column::Counts(self.depths),
            ];
        }
        let parents = Arc::new(self.parents);
        let mut sources = vec![NONE; parents.len()];
        let by_row = self.order.iter().map(|node| {
            // Mostly the parent came earlier, and knows. Across an edge of weight 0 it may not have.
            let mut known = *node as usize;
            while sources[known] == NONE && parents[known] != NONE {
                known = parents[known] as usize;
            }
            let source = if sources[known] == NONE {
                known as u32
            } else {
                sources[known]
            };
            let mut below = *node as usize;
            while below != known {
                (sources[below], below) = (source, parents[below] as usize);
            }
            source
        });
        let sources = by_row.collect();
        let list = |lens, steps| {
            let (ends, parents) = (self.order.clone(), Arc::clone(&parents));
            Column::Paths(Paths {
                ends,
                lens,
                parents,
                steps,
            })
        };
        let edges = ids.map(|ids| {
            let row = |(node, parent): (u32, &u32)| match *parent {
                NONE => NONE,
                parent => graph.edges.all_rows()[graph.edges.first_edge(parent, node)],
            };
            list(
                self.depths.clone(),
                Steps::Edges((0..).zip(parents.iter()).map(row).collect(), ids),
            )
        });
        let mut columns = vec![
            Column::Nodes(self.order.clone()),
            self.distances,
            Column::Counts(self.depths.clone()),
            Column::Nodes(
                self.order
                    .iter()
                    .map(|node| parents[*node as usize])
                    .collect(),
            ),
            Column::Nodes(sources),
            list(
                self.depths.iter().map(|depth| depth + 1).collect(),
                Steps::EveryNode,
            ),
        ];
        columns.extend(edges);
        columns
    }
}
