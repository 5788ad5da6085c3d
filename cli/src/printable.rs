//! Letting CSV output show lists, which Arrow's CSV writer refuses.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{Array, ArrayRef, LargeStringArray, RecordBatch};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::error::Result;
use datafusion::execution::{SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::object_store::ObjectStore;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use datafusion_cli::cli_context::CliSessionContext;

/// A session whose nested result columns become text, if `flatten` is set.
pub(crate) struct Printable<'a> {
    pub(crate) ctx: &'a SessionContext,
    pub(crate) flatten: bool,
}

#[async_trait]
impl CliSessionContext for Printable<'_> {
    fn task_ctx(&self) -> Arc<TaskContext> {
        self.ctx.task_ctx()
    }

    fn session_state(&self) -> SessionState {
        self.ctx.state()
    }

    fn register_object_store(
        &self,
        url: &url::Url,
        store: Arc<dyn ObjectStore>,
    ) -> Option<Arc<dyn ObjectStore>> {
        self.ctx.register_object_store(url, store)
    }

    fn register_table_options_extension_from_scheme(&self, scheme: &str) {
        self.ctx
            .register_table_options_extension_from_scheme(scheme);
    }

    async fn execute_logical_plan(&self, plan: LogicalPlan) -> Result<DataFrame> {
        let frame = self.ctx.execute_logical_plan(plan).await?;
        if !self.flatten
            || !frame
                .schema()
                .fields()
                .iter()
                .any(|field| field.data_type().is_nested())
        {
            return Ok(frame);
        }
        // One partition in a plain local session, so that nothing reorders the rows.
        let batches = frame.collect().await?;
        let local = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(1));
        local.read_batches(batches.iter().map(flatten).collect::<Result<Vec<_>>>()?)
    }
}

fn flatten(batch: &RecordBatch) -> Result<RecordBatch> {
    let schema = batch.schema();
    let columns = schema
        .fields()
        .iter()
        .zip(batch.columns())
        .map(|(field, column)| {
            let column = if column.data_type().is_nested() {
                as_text(column)?
            } else {
                Arc::clone(column)
            };
            Ok((field.name(), column, true))
        });
    Ok(RecordBatch::try_from_iter_with_nullable(
        columns.collect::<Result<Vec<_>>>()?,
    )?)
}

fn as_text(column: &ArrayRef) -> Result<ArrayRef> {
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::new().with_null("NULL"))?;
    let text = |row| {
        column
            .is_valid(row)
            .then(|| formatter.value(row).try_to_string())
            .transpose()
    };
    Ok(Arc::new(
        (0..column.len())
            .map(text)
            .collect::<Result<LargeStringArray, _>>()?,
    ))
}
