//! Tables that only one query sees.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{CatalogProvider, CatalogProviderList, SchemaProvider, TableProvider};
use datafusion::common::Result;
use datafusion::execution::SessionState;

pub(crate) type Tables = BTreeMap<String, Arc<dyn TableProvider>>;

/// A copy of a session's state to plan with, in which `tables` come before the session's own.
pub(crate) fn with_tables(mut state: SessionState, tables: Tables) -> SessionState {
    let (inner, tables) = (Arc::clone(state.catalog_list()), Arc::new(tables));
    state.register_catalog_list(Arc::new(Overlay { inner, tables }));
    state
}

/// One of a catalog's three levels.
#[derive(Debug)]
struct Overlay<T: ?Sized> {
    inner: Arc<T>,
    tables: Arc<Tables>,
}

impl<T: ?Sized> Overlay<T> {
    fn over<U: ?Sized>(&self, inner: Arc<U>) -> Arc<Overlay<U>> {
        Arc::new(Overlay {
            inner,
            tables: Arc::clone(&self.tables),
        })
    }

    /// SQL turns a name that is not quoted into lower case.
    fn own(&self, name: &str) -> Option<&Arc<dyn TableProvider>> {
        let in_any_case = || {
            self.tables
                .iter()
                .find(|(own, _)| own.to_lowercase() == name)
                .map(|(_, table)| table)
        };
        self.tables.get(name).or_else(in_any_case)
    }
}

impl CatalogProviderList for Overlay<dyn CatalogProviderList> {
    fn register_catalog(
        &self,
        name: String,
        catalog: Arc<dyn CatalogProvider>,
    ) -> Option<Arc<dyn CatalogProvider>> {
        self.inner.register_catalog(name, catalog)
    }

    fn catalog_names(&self) -> Vec<String> {
        self.inner.catalog_names()
    }

    fn catalog(&self, name: &str) -> Option<Arc<dyn CatalogProvider>> {
        Some(self.over(self.inner.catalog(name)?))
    }
}

impl CatalogProvider for Overlay<dyn CatalogProvider> {
    fn schema_names(&self) -> Vec<String> {
        self.inner.schema_names()
    }

    fn schema(&self, name: &str) -> Option<Arc<dyn SchemaProvider>> {
        let schema = self.inner.schema(name)?;
        Some(if name == "public" {
            self.over(schema)
        } else {
            schema
        })
    }
}

#[async_trait]
impl SchemaProvider for Overlay<dyn SchemaProvider> {
    fn table_names(&self) -> Vec<String> {
        let hidden = |name: &String| self.tables.contains_key(name);
        let others = self
            .inner
            .table_names()
            .into_iter()
            .filter(|name| !hidden(name));
        self.tables.keys().cloned().chain(others).collect()
    }

    async fn table(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        match self.own(name) {
            Some(table) => Ok(Some(Arc::clone(table))),
            None => self.inner.table(name).await,
        }
    }

    fn table_exist(&self, name: &str) -> bool {
        self.own(name).is_some() || self.inner.table_exist(name)
    }
}
