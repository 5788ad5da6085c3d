//! Finding a table by name while a relation is planned.

use std::sync::Arc;

use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::{Result, TableReference, plan_datafusion_err, plan_err};
use futures::FutureExt;
use futures::future::BoxFuture;

/// The name under which a [`CatalogLookup`] is registered.
pub const LOOKUP: &str = "__ragged_table";

/// What the error says if the catalog has no such table.
pub(super) const NOT_FOUND: &str = "no table is known at once";

type Found = Result<Option<Arc<dyn TableProvider>>>;

/// Finds a table by the parts of its name. A relation planner can reach the session's catalog only
/// through a table function.
#[derive(Debug)]
pub struct CatalogLookup {
    /// Gets the answer of a catalog. Planning is not async, and catalogs are.
    pub wait: fn(BoxFuture<Found>) -> Found,
}

impl Default for CatalogLookup {
    /// An app's runtime may have no thread to spare, so a catalog that has to wait has no table.
    fn default() -> Self {
        Self {
            wait: |answer| answer.now_or_never().unwrap_or(Ok(None)),
        }
    }
}

impl TableFunctionImpl for CatalogLookup {
    fn call_with_args(&self, args: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        let parts = args
            .exprs()
            .iter()
            .map(|part| part.as_literal()?.try_as_str()?);
        let table = match parts.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[table]) => TableReference::bare(table),
            Some(&[schema, table]) => TableReference::partial(schema, table),
            Some(&[catalog, schema, table]) => TableReference::full(catalog, schema, table),
            _ => return plan_err!("{LOOKUP} takes the parts of a table's name"),
        };
        let defaults = &args.session().config_options().catalog;
        let table = table.resolve(&defaults.default_catalog, &defaults.default_schema);
        let catalog = args.session().catalog_list().catalog(&table.catalog);
        let schema = catalog.and_then(|catalog| catalog.schema(&table.schema));
        let found = schema.map(|schema| (self.wait)(schema.table(&table.table)));
        found
            .transpose()?
            .flatten()
            .ok_or_else(|| plan_datafusion_err!("{NOT_FOUND} as '{table}'"))
    }
}
