//! The table functions.
//!
//! The SQL `planner` or a `DataFrame` form makes a `Call`, which is a table provider that holds the
//! plans of its relations. Scanning it gives a `TableExec` around that function's `Operator`.

pub(crate) mod call;
pub(crate) mod catalogue;
pub(crate) mod diff;
pub(crate) mod exec;
pub(crate) mod graph;
pub(crate) mod ordered;
mod planner;
mod relation;
pub(crate) mod work;

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::SessionState;

pub(crate) fn register(state: &mut SessionState) -> Result<()> {
    state.register_udtf(relation::LOOKUP, Arc::new(relation::CatalogLookup));
    state.register_relation_planner(Arc::new(planner::Planner))
}
