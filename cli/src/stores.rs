//! Connecting to the object store that a statement names, such as an S3 bucket, with its options.
//!
//! `datafusion-cli` knows how, but does it only as a step of running a statement. So it is given a
//! statement with the same location and options, in a session that runs nothing.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::error::Result;
use datafusion::execution::{SessionState, TaskContext};
use datafusion::logical_expr::{DdlStatement, LogicalPlan, LogicalPlanBuilder};
use datafusion::object_store::ObjectStore;
use datafusion::prelude::{DataFrame, SessionContext};
use datafusion_cli::cli_context::CliSessionContext;
use datafusion_cli::exec::exec_from_commands;
use datafusion_cli::print_options::PrintOptions;
use ragged_engine::Statement;

/// For the paths that `statement` gives to a reader, which needs their stores at planning.
pub(crate) async fn connect_readers(
    ctx: &SessionContext,
    statement: &Statement,
    printing: &PrintOptions,
) -> Result<()> {
    let is_new = |path: &&str| {
        ListingTableUrl::parse(path).is_ok_and(|url| ctx.runtime_env().object_store(url).is_err())
    };
    let locations = Vec::from_iter(statement.paths_read().filter(is_new).map(str::to_owned));
    connect(ctx, &locations, "CSV", &HashMap::new(), printing).await
}

/// For a table that `plan` creates, or a file that it writes.
pub(crate) async fn connect_target(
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
    connect(ctx, &locations, &format, options, printing).await
}

async fn connect(
    ctx: &SessionContext,
    locations: &[String],
    format: &str,
    options: &HashMap<String, String>,
    printing: &PrintOptions,
) -> Result<()> {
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
