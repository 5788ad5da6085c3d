//! A `DataFrame` form of each table function. They work without [`crate::register_all`].
//!
//! The result belongs to the session of the first argument. A `sources` frame has one column:
//! nodes, which go in ascending order, or one row with a list, which gives the order.

pub use ragged_kernels::graph::{
    ClosureOptions, DfsOptions, DominatorsOptions, PathsOptions, QuantitiesOptions, RoutesOptions,
    ScheduleOptions, ShortestPathsOptions, SimpleCyclesOptions, ToposortOptions,
};

pub use crate::diff::difference::table_diff as list_diff;
pub use crate::diff::keep::table_keep as list_keep;
pub use crate::diff::operator::DiffOptions;
pub use crate::graph::closure::graph_closure;
pub use crate::graph::components::graph_components;
pub use crate::graph::cycles::graph_cycles;
pub use crate::graph::dfs::graph_dfs;
pub use crate::graph::dominators::graph_dominators;
pub use crate::graph::paths::graph_paths;
pub use crate::graph::quantities::graph_quantities;
pub use crate::graph::reduction::graph_reduction;
pub use crate::graph::routes::graph_routes;
pub use crate::graph::schedule::graph_schedule;
pub use crate::graph::shortest_paths::graph_shortest_paths;
pub use crate::graph::simple_cycles::graph_simple_cycles;
pub use crate::graph::toposort::graph_toposort;
pub use crate::packed::read::{read_packed, read_packed_bytes};
