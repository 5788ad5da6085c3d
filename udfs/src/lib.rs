#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod dataframe;
pub mod expr_fn;

// A file for each function, and the list of them all.
mod diff;
mod functions;
mod graph;
mod packed;
mod strings;

// What a function is made of.
mod async_method;
mod error;
mod file;
mod help;
mod lock;
mod options;
mod parameter;
mod pruning;
mod registry;
mod scalar;
mod stored_order;
mod table;

pub use functions::scalar_functions;
pub use ragged_kernels::diff::{IdxType, Repeats};
pub use ragged_kernels::graph::{ComponentKind, Direction, Distance, OnCycle, SortStyle};
pub use ragged_kernels::strings::{Axis, JoinOptions, JoinStyle};
pub use registry::{SessionStateBuilderExt, register_all};
pub use table::plan::kept::register_graph;

/// What this project's other crates need beyond the API. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::diff::operator::DiffOperator;
    pub use crate::error::{advise, from_kernel};
    pub use crate::file::format::WriteOnlyFormat;
    pub use crate::file::location::{Location, follow_links};
    pub use crate::functions::{SCALAR_FUNCTIONS, TABLE_FUNCTIONS};
    pub use crate::graph::operator::GraphOperator;
    pub use crate::help::Help;
    pub use crate::options::Options;
    pub use crate::parameter::{Kind, Parameter};
    pub use crate::pruning::{PRUNING_RULE, pruned_by_prefixes};
    pub use crate::scalar::ScalarFunction;
    pub use crate::table::context::KernelContext;
    pub use crate::table::exec::node::TableExec;
    pub use crate::table::exec::sealed::{seal, unseal};
    pub use crate::table::exec::shared::ShareResults;
    pub use crate::table::function::{Bind, Invocation, TableFunction};
    pub use crate::table::operator::{Demand, Operator};
    pub use crate::table::plan::call::{Call, coalesced};
    pub use crate::table::plan::catalog::{CatalogLookup, LOOKUP};
    pub use crate::table::plan::in_order::{plan_apart, plan_in_order};
    pub use crate::table::plan::kept::{KeptGraph, RunsOnCluster};
    pub use crate::table::plan::planner::{Planner, Resolver};
}
