//! From a call in SQL or on frames to its execution plan.

pub(crate) mod call;
pub(crate) mod catalog;
pub(crate) mod in_order;
pub(crate) mod kept;
pub(crate) mod planner;

mod argument;
mod numerals;
mod values;
