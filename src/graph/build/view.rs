//! A graph as one call sees it.

use std::sync::Arc;

use super::adjacency::Adjacency;
use super::decimals::Decimals;
use super::direction::Direction;
use super::nodes::Nodes;
use crate::monitor::Reservation;

/// Nodes and edges, which other calls may share, with this call's own memory, threads and cancelling.
#[derive(Debug)]
pub(crate) struct View {
    /// Names the call in errors.
    pub(crate) function: &'static str,
    pub(crate) nodes: Arc<Nodes>,
    pub(crate) edges: Arc<Adjacency>,
    /// How those lie beside the edges that the user gave.
    pub(crate) direction: Direction,
    /// What the edges' values stand for, if they are decimals.
    pub(crate) decimals: Arc<Decimals>,
    pub(crate) reservation: Reservation,
}

impl View {
    pub(crate) fn node_count(&self) -> usize {
        self.edges.node_count()
    }
}
