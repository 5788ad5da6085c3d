//! Connecting to the object store that a statement names, such as an S3 bucket, with its options.
//!
//! `datafusion-cli` knows how, but does it only as a step of running a statement. So it is given a
//! statement with the same location and options, in a session that runs nothing.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::error::Result;
use datafusion::execution::{SessionState, TaskContext};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, LogicalPlanBuilder};
use datafusion::object_store::ObjectStore;
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion_cli::cli_context::CliSessionContext;
use datafusion_cli::exec::exec_from_commands;
use datafusion_cli::print_options::PrintOptions;

pub(crate) async fn connect(
    ctx: &SessionContext,
    plan: &LogicalPlan,
    printing: &PrintOptions,
) -> Result<()> {
    let (locations, format, options): (_, _, &HashMap<_, _>) = match plan {
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => (
            table.locations.clone(),
            table.file_type.clone(),
            &table.options,
        ),
        LogicalPlan::Copy(copy) => (
            vec![copy.output_url.clone()],
            copy.file_type.get_ext(),
            &copy.options,
        ),
        _ => return Ok(()),
    };
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let pairs = Vec::from_iter(
        options
            .iter()
            .map(|(name, value)| format!("{} {}", quoted(name), quoted(value))),
    );
    let options = if pairs.is_empty() {
        String::new()
    } else {
        format!("OPTIONS ({})", pairs.join(", "))
    };
    let is_remote = |url: &&String| {
        url.split_once("://")
            .is_some_and(|(scheme, _)| !["file", "pipe"].contains(&scheme))
    };
    let statements = (locations.iter().filter(is_remote)).map(|url| {
        format!(
            "CREATE EXTERNAL TABLE __unused STORED AS {format} LOCATION {} {options}",
            quoted(url)
        )
    });
    let quiet = PrintOptions {
        quiet: true,
        ..printing.clone()
    };
    exec_from_commands(&OnlyConnecting(ctx), statements.collect(), &quiet).await
}

struct OnlyConnecting<'a>(&'a SessionContext);

#[async_trait]
impl CliSessionContext for OnlyConnecting<'_> {
    fn task_ctx(&self) -> Arc<TaskContext> {
        self.0.task_ctx()
    }

    fn session_state(&self) -> SessionState {
        self.0.state()
    }

    fn register_object_store(
        &self,
        url: &url::Url,
        store: Arc<dyn ObjectStore>,
    ) -> Option<Arc<dyn ObjectStore>> {
        self.0.register_object_store(url, store)
    }

    fn register_table_options_extension_from_scheme(&self, scheme: &str) {
        self.0.register_table_options_extension_from_scheme(scheme);
    }

    async fn execute_logical_plan(&self, _: LogicalPlan) -> Result<DataFrame> {
        Ok(DataFrame::new(
            SessionContext::new().state(),
            LogicalPlanBuilder::empty(false).build()?,
        ))
    }
}
