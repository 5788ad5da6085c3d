//! Seeded generators of logical values, of every Arrow encoding of them, and naive oracles.
//!
//! [`check_scalar_functions`] runs them against anything that can call a function by name: the
//! kernels, or SQL.

mod cases;
mod decode;
mod encode;
mod oracle;
mod value;

pub use cases::{Argument, Call, check_scalar_functions, comparable_columns, seeds};
pub use decode::decode;
pub use encode::{encode, layout_of};
pub use value::{Kind, Value};
