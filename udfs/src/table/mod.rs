//! Planning and running table functions.
//!
//! The SQL planner or a `DataFrame` form makes a `Call`, which is a table provider that holds the
//! plans of its relations. Scanning it gives a `TableExec` around that function's `Operator`.

// What a table function is.
pub(crate) mod context;
pub(crate) mod function;
pub(crate) mod operator;

pub(crate) mod exec;
pub(crate) mod plan;
pub(crate) mod share;
mod spill;
