//! The list of functions, from which planning, help, the cluster and Python all learn of them.

use std::sync::Arc;

use datafusion::logical_expr::ScalarUDF;

use crate::scalar::ScalarFunction;
use crate::table::function::TableFunction;
use crate::{diff, graph, packed, strings};

/// Every scalar function.
pub static SCALAR_FUNCTIONS: &[&ScalarFunction] = &[
    &diff::difference::LIST_DIFF,
    &diff::difference::LIST_DIFF_IDX,
    &diff::keep::LIST_KEEP,
    &diff::keep::LIST_KEEP_IDX,
    &diff::lookup::LIST_LOOKUP,
    &diff::gather::LIST_GATHER,
    &strings::prefix::STR_PREFIX,
    &strings::suffix::STR_SUFFIX,
    &strings::starts_with::STR_STARTS_WITH,
    &strings::ends_with::STR_ENDS_WITH,
    &strings::join::STR_JOIN,
    &packed::pack::STR_PACK,
    &packed::unpack::STR_UNPACK,
    &packed::unpack::STR_UNPACK_BYTES,
    &packed::count::PACKED_COUNT,
    &packed::get::PACKED_GET,
    &packed::get::PACKED_GET_BYTES,
];

/// Every table function.
pub static TABLE_FUNCTIONS: &[&TableFunction] = &[
    &diff::difference::TABLE_DIFF,
    &diff::keep::TABLE_KEEP,
    &graph::dfs::GRAPH_DFS,
    &graph::toposort::GRAPH_TOPOSORT,
    &graph::cycles::GRAPH_CYCLES,
    &graph::components::GRAPH_COMPONENTS,
    &graph::shortest_paths::GRAPH_SHORTEST_PATHS,
    &graph::routes::GRAPH_ROUTES,
    &graph::paths::GRAPH_PATHS,
    &graph::simple_cycles::GRAPH_SIMPLE_CYCLES,
    &graph::dominators::GRAPH_DOMINATORS,
    &graph::closure::GRAPH_CLOSURE,
    &graph::quantities::GRAPH_QUANTITIES,
    &graph::schedule::GRAPH_SCHEDULE,
    &graph::reduction::GRAPH_REDUCTION,
    &packed::read::READ_PACKED,
    &packed::read::READ_PACKED_BYTES,
];

/// Every scalar function, for a registry that [`register_all`](crate::register_all) cannot reach.
pub fn scalar_functions() -> Vec<Arc<ScalarUDF>> {
    SCALAR_FUNCTIONS
        .iter()
        .map(|function| Arc::new(function.udf()))
        .collect()
}
