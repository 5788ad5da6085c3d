//! Depth-first and topological traversal, after PaddlePaddle's `graph_traits`.
//!
//! Nodes are integers, text or bytes. They are numbered in ascending order, so no answer depends
//! on the order of the edges. Every algorithm is iterative, and linear in nodes plus edges apart
//! from the sorting that ties need.
//!
//! ```
//! use arrow_array::StringArray;
//! use ragged_kernels::graph::{Graph, OnCycle};
//!
//! let from = StringArray::from(vec!["libc", "zlib", "libc"]);
//! let to = StringArray::from(vec!["zlib", "git", "git"]);
//! let graph = Graph::try_new(&from, &to)?;
//!
//! let sorted = graph.toposort(None, OnCycle::Error)?;
//! let order = sorted.map(|step| Ok(step?.node)).collect::<Result<Vec<_>, arrow_schema::ArrowError>>()?;
//! assert_eq!(graph.values(&order)?.as_ref(), &StringArray::from(vec!["libc", "zlib", "git"]));
//!
//! let zlib = graph.find(&StringArray::from(vec!["zlib"]))?;
//! assert_eq!(graph.dfs(&zlib)?.count(), 2);
//! # Ok::<(), arrow_schema::ArrowError>(())
//! ```

mod adjacency;
mod builder;
mod codes;
mod components;
mod cycles;
mod dfs;
mod node_set;
mod node_type;
mod nodes;
mod numbering;
mod query;
mod sort;
mod string_order;
mod table;
mod toposort;

use arrow_array::{Array, ArrayRef};

pub use builder::GraphBuilder;
pub use cycles::CycleMember;
pub use dfs::{Dfs, Visit};
pub use query::{GraphQuery, SortStyle, Traversal};
pub use table::GraphTable;
pub use toposort::{OnCycle, Sorted, Toposort};

use crate::error::{Result, failed};
use crate::monitor::Lease;
use adjacency::Adjacency;
use nodes::Nodes;

/// What errors call a graph that no SQL function asked for.
const NAME: &str = "graph";

/// A node of one [`Graph`]. Ids order as the nodes' values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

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
    function: &'static str,
    nodes: Nodes,
    edges: Adjacency,
    lease: Lease,
}

impl Graph {
    /// The graph with an edge from each value of `from` to the one beside it in `to`.
    ///
    /// A row with one NULL end declares the other as a node. [`GraphBuilder`] takes many batches.
    pub fn try_new(from: &dyn Array, to: &dyn Array) -> Result<Self> {
        let mut builder = GraphBuilder::try_new(from.data_type(), to.data_type())?;
        builder.add_edges(from, to)?;
        builder.finish()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.edges.node_count()
    }

    /// The nodes with these values, in the same order. NULLs are skipped, and a value that is not
    /// a node is an error.
    pub fn find(&self, values: &dyn Array) -> Result<Vec<NodeId>> {
        self.nodes.find(self.function, values, &self.lease)
    }

    /// The values of these nodes, in the exact common type of the edge columns.
    pub fn values(&self, nodes: &[NodeId]) -> Result<ArrayRef> {
        self.nodes.values(&self.checked(nodes)?, None)
    }

    /// The indices of `nodes`, which could have come from a larger graph.
    fn checked(&self, nodes: &[NodeId]) -> Result<Vec<u32>> {
        if nodes.iter().any(|node| node.index() >= self.node_count()) {
            return Err(failed(self.function, "a node id belongs to another graph"));
        }
        Ok(nodes.iter().map(|node| node.0).collect())
    }
}

/// Stands for no node. No graph is large enough to use it.
const NONE: u32 = u32::MAX;
