//! The graph functions.

pub(crate) mod closure;
pub(crate) mod components;
pub(crate) mod cycles;
pub(crate) mod dfs;
pub(crate) mod operator;
pub(crate) mod quantities;
pub(crate) mod reduction;
pub(crate) mod schedule;
pub(crate) mod shortest_paths;
pub(crate) mod toposort;

mod parameters;
