//! One call of a graph function: what it declares, how its arguments are checked, and what it is given.

mod argument;
mod binding;
mod input;
mod signature;

pub use argument::{Argument, Role};
pub(crate) use binding::{Binding, node_keys};
pub(crate) use input::{Algorithm, Durations, Input};
pub(crate) use signature::{ColumnType, MustBeNodes, Signature, Sources};
