//! `CREATE EXTERNAL TABLE ... STORED AS CSV`, read as `read_csv` reads.

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{Session, TableProvider, TableProviderFactory};
use datafusion::common::{Constraints, DFSchema, Result, ScalarValue};
use datafusion::datasource::provider::DefaultTableFactory;
use datafusion::execution::SessionState;
use datafusion::logical_expr::dml::InsertOp;
use datafusion::logical_expr::{CreateExternalTable, Expr, LogicalPlan, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_ragged::internal::{Call, Invocation};

use super::dialect::NULL_PATTERN;
use super::function::{READ_CSV, infer_columns, set_columns};
use crate::files::source::{COMPRESSION, EXTENSION, locate};

#[derive(Debug)]
pub(crate) struct CsvTableFactory;

#[async_trait]
impl TableProviderFactory for CsvTableFactory {
    async fn create(
        &self,
        session: &dyn Session,
        command: &CreateExternalTable,
    ) -> Result<Arc<dyn TableProvider>> {
        let mut command = command.clone();
        let state = session.as_any().downcast_ref::<SessionState>();
        let (Some(state), Some(mut invocation)) = (state, as_call(&command, session)) else {
            // Otherwise a large file is cut at line breaks, even those inside quotes.
            command
                .options
                .entry("format.newlines_in_values".into())
                .or_insert("true".into());
            return DefaultTableFactory::new().create(session, &command).await;
        };
        locate(&mut invocation.options, state).await?;
        match command.schema.fields().is_empty() {
            true => infer_columns(&mut invocation.options, state).await?,
            false => set_columns(&mut invocation.options, command.schema.fields().clone()),
        }
        let call = Call::try_new(invocation, vec![], state.config_options())?;
        command.schema = Arc::new(DFSchema::try_from(call.schema())?);
        let files = DefaultTableFactory::new().create(session, &command).await?;
        Ok(Arc::new(CsvTable {
            rows: call.into_plan()?,
            files,
        }))
    }
}

/// `None` if the table needs something that only DataFusion's own reader has.
fn as_call(command: &CreateExternalTable, session: &dyn Session) -> Option<Invocation> {
    let [path] = &command.locations[..] else {
        return None;
    };
    let has_partition_folders = || {
        let entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        entries
            .into_iter()
            .any(|entry| entry.file_name().to_string_lossy().contains('='))
    };
    let is_remote_folder = path.contains("://") && path.ends_with('/');
    if command.unbounded
        || !command.table_partition_cols.is_empty()
        || !command.order_exprs.is_empty()
        || is_remote_folder
        || has_partition_folders()
    {
        return None;
    }
    let mut options: Vec<(&str, Option<ScalarValue>)> = vec![
        ("path", Some(path.as_str().into())),
        (
            "header",
            (!session.config_options().catalog.has_header).then(|| false.into()),
        ),
        (
            EXTENSION,
            (command.schema.fields().is_empty() && std::path::Path::new(path).is_dir())
                .then(|| "csv".into()),
        ),
    ];
    for (name, text) in &command.options {
        // DataFusion also takes a character by its number.
        let character = || {
            text.parse::<u8>()
                .map_or(text.clone(), |code| char::from(code).into())
                .into()
        };
        let (option, value) = match name.strip_prefix("format.") {
            Some("delimiter") => ("delim", character()),
            Some("quote") => ("quote", character()),
            Some("comment") => ("comment", character()),
            Some("has_header") => ("header", text.to_lowercase().parse::<bool>().ok()?.into()),
            Some("null_value") => ("nullstr", text.as_str().into()),
            Some("null_regex") => (NULL_PATTERN, text.as_str().into()),
            Some("compression") => (COMPRESSION, text.as_str().into()),
            Some("schema_infer_max_rec") => ("all_varchar", (text == "0").into()),
            Some("newlines_in_values") | None => continue,
            Some(_) => return None,
        };
        options.push((option, Some(value)));
    }
    READ_CSV.invoke(options).ok()
}

/// The table that `INSERT INTO table` writes to.
pub(crate) fn stored_files(table: Arc<dyn TableProvider>) -> Arc<dyn TableProvider> {
    match table.downcast_ref::<CsvTable>() {
        Some(csv) => Arc::clone(&csv.files),
        None => table,
    }
}

/// Is read as a view of `rows` is, and leaves all else to DataFusion's table of the same `files`.
#[derive(Debug)]
struct CsvTable {
    rows: LogicalPlan,
    files: Arc<dyn TableProvider>,
}

#[async_trait]
impl TableProvider for CsvTable {
    fn schema(&self) -> SchemaRef {
        self.files.schema()
    }

    fn constraints(&self) -> Option<&Constraints> {
        self.files.constraints()
    }

    fn table_type(&self) -> TableType {
        self.files.table_type()
    }

    fn get_table_definition(&self) -> Option<&str> {
        self.files.get_table_definition()
    }

    fn get_column_default(&self, column: &str) -> Option<&Expr> {
        self.files.get_column_default(column)
    }

    fn get_logical_plan(&self) -> Option<Cow<'_, LogicalPlan>> {
        Some(Cow::Borrowed(&self.rows))
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let view = datafusion::datasource::ViewTable::new(self.rows.clone(), None);
        view.scan(state, projection, filters, limit).await
    }

    async fn insert_into(
        &self,
        state: &dyn Session,
        input: Arc<dyn ExecutionPlan>,
        operation: InsertOp,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.files.insert_into(state, input, operation).await
    }
}
