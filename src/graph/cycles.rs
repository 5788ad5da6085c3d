//! `graph_cycles`: the nodes that lie on a cycle.
//!
//! Those are the members of each strongly connected component that has several, or a self-loop.
//! `search/strong_components.rs` finds them in time linear in the edges.

use std::iter::successors;

use super::build::NONE;
use super::call::{Algorithm, ColumnType, Input, Signature};
use super::output::{Column, RowStream, Rows};
use super::search::StrongComponents;
use crate::error::Result;

pub(super) struct Cycles;

impl Algorithm for Cycles {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_cycles",
            columns: vec![("node", ColumnType::Node), ("component", ColumnType::Node)],
            ordering: &["component", "node"],
            ..Signature::default()
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input.graph()?;
        let (most, components) = (
            graph.node_count().min(input.limit),
            StrongComponents::of(&graph)?,
        );
        let reservation = graph.reservation.sibling(8 * most)?;
        let next = |node: &u32| Some(components.next[*node as usize]).filter(|next| *next != NONE);
        let members = (0..graph.node_count() as u32)
            .filter(|node| components.leads_cycle(*node, &graph.edges))
            .flat_map(|leader| successors(Some(leader), next).map(move |node| (node, leader)));
        let mut columns = (Vec::with_capacity(most), Vec::with_capacity(most));
        columns.extend(members.take(most));
        let (len, columns) = (
            columns.0.len(),
            vec![Column::Nodes(columns.0), Column::Nodes(columns.1)],
        );
        Ok(Rows::new(&graph.nodes, len, columns, reservation).into_streams())
    }
}
