//! Hashing a constant `y` once for all the batches of a query.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::error::ArrowError;
use ragged_kernels::diff::ConstantDiff;

/// DataFusion passes a constant list as the same `Arc` with every batch, so its address names it.
/// An entry lives until the first call after its query has dropped the list.
#[derive(Debug, Default)]
pub(super) struct ConstantLists {
    entries: Mutex<Vec<Arc<Entry>>>,
    #[cfg(test)]
    builds: std::sync::atomic::AtomicUsize,
}

#[derive(Debug)]
struct Entry {
    /// Also keeps the address from being reused.
    y: Weak<dyn Array>,
    x_type: DataType,
    /// A lock of its own, so that only this list's users wait while it is hashed.
    diff: Mutex<Option<Arc<ConstantDiff>>>,
}

impl ConstantLists {
    pub(super) fn get(
        &self,
        x_type: &DataType,
        y: &ArrayRef,
    ) -> Result<Arc<ConstantDiff>, ArrowError> {
        let entry = self.entry(x_type, y);
        let mut diff = entry.diff.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(diff) = &*diff {
            return Ok(Arc::clone(diff));
        }
        #[cfg(test)]
        self.builds
            .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        Ok(Arc::clone(
            diff.insert(Arc::new(ConstantDiff::try_new(x_type, y)?)),
        ))
    }

    fn entry(&self, x_type: &DataType, y: &ArrayRef) -> Arc<Entry> {
        let y = Arc::downgrade(y);
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| entry.y.strong_count() > 0);
        if let Some(entry) = entries
            .iter()
            .find(|e| e.y.ptr_eq(&y) && e.x_type == *x_type)
        {
            return Arc::clone(entry);
        }
        let entry = Arc::new(Entry {
            y,
            x_type: x_type.clone(),
            diff: Mutex::default(),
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
