#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod dataframe;
pub mod expr_fn;

mod error;
mod help;
mod packed;
mod pruning;
mod scalar;
mod table;

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::SessionStateBuilder;
use datafusion::prelude::SessionContext;

pub use ragged_kernels::diff::IdxType;
pub use ragged_kernels::graph::{OnCycle, SortStyle};
pub use ragged_kernels::strings::{Axis, JoinOptions, JoinStyle};
pub use scalar::scalar_functions;

/// What this project's shell and cluster need beyond the API. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::from_kernel;
    pub use crate::packed::ReadPacked;
    pub use crate::table::call::{Call, Invocation};
    pub use crate::table::catalogue::table_function_help;
    pub use crate::table::diff::{DiffPlan, load_y};
    pub use crate::table::exec::{Operator, TableExec};
    pub use crate::table::graph::GraphOperator;
    pub use crate::table::ordered::plan_in_order;
    pub use crate::table::work::Work;
}

/// Adds every function, and `COPY ... STORED AS PACKED`, to `ctx`.
///
/// Replaces scalar functions of the same names. Call it before any `PREPARE`: it rebuilds the
/// session's state to add an optimizer rule, and DataFusion then forgets prepared statements.
pub fn register_all(ctx: &SessionContext) -> Result<()> {
    let state = ctx.state_ref();
    let mut state = state.write();
    let rules = state.physical_optimizers();
    if !rules.iter().any(|rule| rule.name() == pruning::NAME) {
        *state = SessionStateBuilder::new_from_existing(state.clone())
            .with_session_id(state.session_id().to_owned())
            .with_physical_optimizer_rule(Arc::new(pruning::PrefixPruning))
            .build();
        table::register(&mut state)?;
    }
    state.register_file_format(Arc::new(packed::PackedFormat), true)?;
    drop(state);
    for function in scalar_functions() {
        ctx.register_udf(Arc::unwrap_or_clone(function));
    }
    Ok(())
}
