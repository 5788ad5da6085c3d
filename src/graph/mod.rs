//! Graph algorithms on columns of edges. The walk and the sort follow PaddlePaddle's `graph_traits`.
//!
//! Nodes are numbered in ascending order of their values, and every tie is broken by that number,
//! so no answer depends on the order of the edges. Every algorithm is iterative.
//!
//! There are two ways in. [`GraphQuery`] runs any [`Traversal`] from record batches to record
//! batches, as SQL and Python do. [`Graph`] is built once and then walked or sorted lazily:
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

// One file for each SQL function.
mod closure;
mod components;
mod cycles;
mod dfs;
mod quantities;
mod reduction;
mod schedule;
mod shortcuts;
mod shortest_paths;
mod toposort;

// From columns to numbered nodes and an adjacency.
mod adjacency;
mod blocks;
mod builder;
mod codes;
mod decimals;
mod digraph;
mod edge_list;
mod node_keys;
mod node_type;
mod nodes;
mod ranks;
mod string_order;
mod weights;

// From a call to its batches.
mod batches;
mod binding;
mod query;
mod rows;
mod signature;
mod table;
mod traversal;

// What several algorithms share.
mod find_cycle;
mod lengths;
mod levels;
mod node_set;
mod per_source;
mod radix_heap;
mod sort;
mod strong_components;
mod waiting;

pub use batches::{GraphBatches, OutputOptions};
pub use builder::GraphBuilder;
pub use closure::ClosureOptions;
pub use components::ComponentKind;
pub use cycles::CycleMember;
pub use dfs::{Dfs, Visit};
pub use digraph::{Graph, NodeId};
pub use edge_list::Direction;
pub use query::GraphQuery;
pub use shortest_paths::ShortestPathsOptions;
pub use table::GraphTable;
pub use toposort::{OnCycle, SortStyle, Sorted, Toposort};
pub use traversal::Traversal;
pub use weights::Distance;
