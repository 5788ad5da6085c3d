//! `CREATE EXTERNAL TABLE ... STORED AS CSV`, read as `read_csv` reads.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider, TableProviderFactory};
use datafusion::common::{Constraints, DFSchema, Result, ScalarValue};
use datafusion::datasource::ViewTable;
use datafusion::datasource::listing::ListingTable;
use datafusion::datasource::provider::DefaultTableFactory;
use datafusion::execution::SessionState;
use datafusion::logical_expr::dml::InsertOp;
use datafusion::logical_expr::{CreateExternalTable, Expr, LogicalPlan, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion_ragged::async_method;
use datafusion_ragged::internal::{Call, Invocation};

use super::columns::{columns, infer_columns, set_columns};
use super::function::READ_CSV;
use super::options::NULL_PATTERN;
use crate::files::listing::partition_fields;
use crate::files::source::{COMPRESSION, EXTENSION, list_files, locate};

#[derive(Debug)]
pub(crate) struct CsvTableFactory;

impl CsvTableFactory {
    async fn table(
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
        let options = &mut invocation.options;
        locate(options, state).await?;
        let is_declared = !command.schema.fields().is_empty();
        if !is_declared {
            infer_columns(options, state).await?;
        }
        let (fields, width) = columns(options).unwrap_or((command.schema.fields().clone(), 0));
        if !is_declared {
            command.table_partition_cols = fields[width..]
                .iter()
                .map(|key| key.name().clone())
                .collect();
        } else if command.table_partition_cols.is_empty() {
            // Declared columns that folders name are partitions, whether or not that was said.
            let listing = list_files(options, state.runtime_env()).await;
            let keys = partition_fields("", listing.iter().flat_map(|listing| &listing.files))?;
            let names = keys.iter().map(|key| key.name().clone());
            command.table_partition_cols =
                names.filter(|name| fields.find(name).is_some()).collect();
        }
        command.schema = Arc::new(DFSchema::try_from(Schema::new(fields))?);
        // This puts the columns that folders name last, and adds any that were not declared.
        let files = DefaultTableFactory::new().create(session, &command).await?;
        let keys = files
            .downcast_ref::<ListingTable>()
            .map_or(0, |table| table.options().table_partition_cols.len());
        let fields = files.schema().fields().clone();
        set_columns(options, fields.clone(), fields.len() - keys);
        let call = Call::try_new(invocation, vec![], state.config_options())?;
        Ok(Arc::new(CsvTable {
            rows: call.into_plan()?,
            files,
        }))
    }
}

impl TableProviderFactory for CsvTableFactory {
    async_method!(create = CsvTableFactory::table);
}

/// `None` if the table needs something that only DataFusion's own reader has.
fn as_call(command: &CreateExternalTable, session: &dyn Session) -> Option<Invocation> {
    let [path] = &command.locations[..] else {
        return None;
    };
    if command.unbounded {
        return None;
    }
    let is_folder = path.ends_with('/') || std::path::Path::new(path).is_dir();
    let mut options: Vec<(&str, Option<ScalarValue>)> = vec![
        ("path", Some(path.as_str().into())),
        (
            "header",
            (!session.config_options().catalog.has_header).then(|| false.into()),
        ),
        (
            EXTENSION,
            (command.schema.fields().is_empty() && is_folder).then(|| "csv".into()),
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

impl CsvTable {
    async fn plan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let view = ViewTable::new(self.rows.clone(), None);
        view.scan(state, projection, filters, limit).await
    }

    async fn plan_insert(
        &self,
        state: &dyn Session,
        input: Arc<dyn ExecutionPlan>,
        operation: InsertOp,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.files.insert_into(state, input, operation).await
    }
}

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

    async_method!(scan = CsvTable::plan);

    async_method!(CsvTable::plan_insert as insert_into<'state>(
        state: &'a dyn Session,
        input: Arc<dyn ExecutionPlan>,
        operation: InsertOp
    ) -> Arc<dyn ExecutionPlan>);
}
