//! Hashing a constant list once for all the batches of a query.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::{Field, FieldRef};
use datafusion::arrow::error::ArrowError;

use crate::lock::lock;

/// An entry for each place in a running query that calls the function. It lives until the first
/// call after that query has ended.
#[derive(Debug, Default)]
pub(super) struct ConstantLists {
    entries: Mutex<Vec<Arc<Entry>>>,
    #[cfg(test)]
    builds: std::sync::atomic::AtomicUsize,
}

#[derive(Debug)]
struct Entry {
    /// DataFusion passes the same `Arc` with every batch, so its address names the place.
    call_site: Weak<Field>,
    /// The last list, and what was made of it. Only this place's callers wait while it is hashed.
    hashed: Mutex<Option<(ArrayRef, Arc<dyn Any + Send + Sync>)>>,
}

impl ConstantLists {
    pub(super) fn get<T: Any + Send + Sync>(
        &self,
        call_site: &FieldRef,
        list: &ArrayRef,
        hash: impl FnOnce() -> Result<T, ArrowError>,
    ) -> Result<Arc<T>, ArrowError> {
        let entry = self.entry(call_site);
        let mut hashed = lock(&entry.hashed);
        // A list that is computed anew for each batch has a new address, but the same contents.
        if let Some((known, set)) = &*hashed
            && (Arc::ptr_eq(known, list) || known == list)
            && let Ok(set) = Arc::clone(set).downcast()
        {
            return Ok(set);
        }
        #[cfg(test)]
        self.builds
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let set = Arc::new(hash()?);
        *hashed = Some((Arc::clone(list), Arc::clone(&set) as _));
        Ok(set)
    }

    fn entry(&self, call_site: &FieldRef) -> Arc<Entry> {
        let call_site = Arc::downgrade(call_site);
        let mut entries = lock(&self.entries);
        entries.retain(|entry| entry.call_site.strong_count() > 0);
        if let Some(entry) = entries
            .iter()
            .find(|entry| entry.call_site.ptr_eq(&call_site))
        {
            return Arc::clone(entry);
        }
        let entry = Arc::new(Entry {
            call_site,
            hashed: Mutex::default(),
        });
        entries.push(Arc::clone(&entry));
        entry
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use datafusion::execution::FunctionRegistry;
    use datafusion::prelude::{SessionConfig, SessionContext};

    use crate::scalar::adapter::Adapter;

    #[tokio::test]
    async fn a_constant_is_hashed_once_a_query() {
        let config = SessionConfig::new()
            .with_batch_size(100)
            .with_target_partitions(4);
        let ctx = SessionContext::new_with_config(config);
        crate::register_all(&ctx).unwrap();
        let function = ctx.udf("list_diff").unwrap();
        let constants = &function
            .inner()
            .downcast_ref::<Adapter>()
            .unwrap()
            .constants;

        for (x, y) in [
            ("value", "[1, 2, 3]"),
            ("value::INT", "range(100)"),
            ("value", "(SELECT array_agg(value) FROM range(100))"),
            (
                "value",
                "coalesce((SELECT array_agg(value) FROM range(100)), [])",
            ),
            (
                "value",
                "coalesce((SELECT array_agg(value) FROM range(0)), [])",
            ),
            (
                "'a' || value",
                "coalesce((SELECT array_agg(value::VARCHAR) FROM range(100)), [])",
            ),
            (
                "value",
                "array_append((SELECT array_agg(value) FROM range(100)), 7)",
            ),
            ("value", "(SELECT array_agg(value) FROM range(100))::INT[]"),
            ("value", "[(SELECT max(value) FROM range(100)), 7]"),
            ("value", "arrow_cast([1, 2], 'LargeListView(Int32)')"),
        ] {
            let sql = format!("SELECT list_diff([{x}], {y}) FROM range(2000)");
            ctx.sql(&sql).await.unwrap().collect().await.unwrap();
            assert_eq!(constants.builds.swap(0, Ordering::Relaxed), 1, "{sql}");
            assert_eq!(constants.entries.lock().unwrap().len(), 1, "{sql}");
        }
    }
}
