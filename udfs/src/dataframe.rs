//! A `DataFrame` form of each table function. They work without [`crate::register_all`].
//!
//! The result belongs to the session of the first argument. A `sources` frame has one column:
//! nodes, which go in ascending order, or one row with a list, which gives the order.

pub use ragged_kernels::graph::{ClosureOptions, ShortestPathsOptions};

pub use crate::diff::difference::{list_diff_by_keys, table_diff as list_diff};
pub use crate::diff::keep::{list_keep_by_keys, table_keep as list_keep};
pub use crate::graph::closure::graph_closure;
pub use crate::graph::components::graph_components;
pub use crate::graph::cycles::graph_cycles;
pub use crate::graph::dfs::{DfsOptions, graph_dfs};
pub use crate::graph::quantities::graph_quantities;
pub use crate::graph::reduction::graph_reduction;
pub use crate::graph::schedule::graph_schedule;
pub use crate::graph::shortest_paths::graph_shortest_paths;
pub use crate::graph::toposort::{ToposortOptions, graph_toposort};
pub use crate::packed::read::{read_packed, read_packed_bytes};
