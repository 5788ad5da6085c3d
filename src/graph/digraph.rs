//! A finished graph.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::adjacency::Adjacency;
use super::node_set::NodeSet;
use super::nodes::Nodes;
use crate::error::{Result, failed};
use crate::monitor::Reservation;

/// A node of one [`Graph`]. Ids order as the nodes' values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

impl NodeId {
    /// The node's rank among all of the graph's nodes, from 0.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A directed graph with at most 2^32 - 2 nodes and as many edges.
#[derive(Debug)]
pub struct Graph {
    /// Names the caller in errors.
    pub(super) function: &'static str,
    pub(super) nodes: Arc<Nodes>,
    pub(super) edges: Adjacency,
    pub(super) reservation: Reservation,
}

impl Graph {
    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.edges.node_count()
    }

    /// The nodes with these values, in the same order. NULLs are skipped, and a value that is not
    /// a node is an error.
    pub fn find(&self, values: &dyn Array) -> Result<Vec<NodeId>> {
        let found = self.nodes.find(values, &self.reservation)?;
        Ok(found.into_iter().map(NodeId).collect())
    }

    /// The values of these nodes, in the exact common type of the edge columns.
    pub fn values(&self, nodes: &[NodeId]) -> Result<ArrayRef> {
        self.nodes.values(self.checked(nodes)?)
    }

    /// The nodes with no incoming edge from another node.
    pub(super) fn roots(&self) -> Result<NodeSet> {
        let (nodes, mut entered) = (0..self.node_count() as u32, NodeSet::new(self.node_count()));
        for node in nodes.clone() {
            self.reservation.check_at(node as usize)?;
            let others = self
                .edges
                .successors(node)
                .iter()
                .filter(|target| **target != node);
            others.for_each(|target| entered.insert(*target));
        }
        Ok(NodeSet::of(
            self.node_count(),
            nodes.filter(|node| !entered.contains(*node)),
        ))
    }

    /// The indices of `nodes`, which could have come from a larger graph.
    pub(super) fn checked(&self, nodes: &[NodeId]) -> Result<Vec<u32>> {
        if nodes.iter().any(|node| node.index() >= self.node_count()) {
            return Err(failed(self.function, "a node id belongs to another graph"));
        }
        Ok(nodes.iter().map(|node| node.0).collect())
    }
}
