//! The scalar functions: each is a [`Function`] value, run by one adapter.

mod adapter;
mod arguments;
mod constants;
pub(crate) mod diff;
pub(crate) mod packed;
pub(crate) mod strings;
mod subqueries;

use std::sync::Arc;

use datafusion::logical_expr::ScalarUDF;

pub(crate) use adapter::Function;

/// Every scalar function, for a registry that [`register_all`](crate::register_all) cannot reach.
pub fn scalar_functions() -> Vec<Arc<ScalarUDF>> {
    let functions = [
        &diff::LIST_DIFF,
        &diff::LIST_DIFF_IDX,
        &diff::LIST_GATHER,
        &strings::STR_PREFIX,
        &strings::STR_SUFFIX,
        &strings::STR_STARTS_WITH,
        &strings::STR_ENDS_WITH,
        &strings::STR_JOIN,
        &packed::STR_PACK,
        &packed::STR_UNPACK,
        &packed::STR_UNPACK_BYTES,
        &packed::PACKED_COUNT,
        &packed::PACKED_GET,
        &packed::PACKED_GET_BYTES,
    ];
    functions.map(|function| Arc::new(function.udf())).into()
}
