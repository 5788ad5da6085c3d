//! From SQL text to a statement that has run.

pub(crate) mod chains;
mod graphs;
mod hints;
pub(crate) mod script;
pub(crate) mod statement;
