//! Planning and running table functions.
//!
//! The SQL `planner` or a `DataFrame` form makes a `Call`, which is a table provider that holds the
//! plans of its relations. Scanning it gives a `TableExec` around that function's `Operator`.

pub(crate) mod call;
pub(crate) mod catalog;
pub(crate) mod context;
pub(crate) mod exec;
pub(crate) mod function;
pub(crate) mod in_order;
pub(crate) mod operator;
pub(crate) mod planner;
pub(crate) mod sealed;
pub(crate) mod share;

mod argument;
mod numerals;
mod ordered_input;
mod values;
