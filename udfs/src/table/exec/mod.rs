//! The nodes of a call's execution plan.

pub(crate) mod node;
pub(crate) mod ordered_input;
pub(crate) mod sealed;
pub(crate) mod shared;
