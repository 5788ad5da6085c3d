//! The graph functions.

pub(crate) mod closure;
pub(crate) mod components;
pub(crate) mod cycles;
pub(crate) mod dfs;
pub(crate) mod dominators;
pub(crate) mod operator;
pub(crate) mod paths;
pub(crate) mod quantities;
pub(crate) mod reduction;
pub(crate) mod routes;
pub(crate) mod schedule;
pub(crate) mod shortest_paths;
pub(crate) mod simple_cycles;
pub(crate) mod toposort;

mod narrowing;
mod parameters;
