//! Running a scalar kernel as a DataFusion function.

mod adapter;
mod arguments;
mod constants;
mod subqueries;

pub use adapter::ScalarFunction;
pub(crate) use arguments::Values;
