//! From SQL text to a statement that has run.

pub(crate) mod chains;
mod graphs;
mod hints;
mod integer_parameters;
mod lambdas;
pub(crate) mod script;
mod skipped_options;
pub(crate) mod statement;
