//! A table of Parquet, Arrow or JSON files, which DataFusion reads and we list.
//!
//! Its own `ListingTable` would leave out subfolders and other extensions, and take in hidden files.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{DFSchema, DataFusionError, Result, ScalarValue, project_schema};
use datafusion::datasource::file_format::FileFormat;
use datafusion::datasource::file_format::arrow::ArrowFormat;
use datafusion::datasource::file_format::json::JsonFormat;
use datafusion::datasource::file_format::parquet::ParquetFormat;
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::listing::helpers::expr_applicable_for_cols;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::execution::SessionState;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion_datasource::compute_all_files_statistics;
use datafusion_ragged::async_method;
use datafusion_ragged::internal::{Options, pruned_by_prefixes};
use futures::{StreamExt, TryStreamExt, stream};

use super::json;
use super::listing::{partition_fields, unreadable};
use super::names::{compression, extension};
use super::source::{COMPRESSION, EXTENSION, TextFile, list_files};

/// The option that holds how many of the first columns are in the files. Folders name the others.
const WIDTH: &str = "_width";
/// The option that says that each JSON file holds one array.
const ARRAYS: &str = "_arrays";

/// The files are listed anew for each query. These two fields are all that a cluster has to be sent.
#[derive(Debug)]
pub struct FileSet {
    /// The path, its location, the format, and what planning found out.
    pub options: Options,
    /// The columns of the files, and then those of the folders.
    pub schema: SchemaRef,
}

impl FileSet {
    /// `options` has a location and an extension. Without `declared` columns, they are inferred.
    pub(crate) async fn try_new(
        mut options: Options,
        declared: Option<SchemaRef>,
        state: &SessionState,
    ) -> Result<Self> {
        let (path, listing) = (
            options.text("path").unwrap_or_default().to_owned(),
            list_files(&options, state.runtime_env()).await?,
        );
        let mut compressions = listing
            .files
            .iter()
            .map(|file| extension(file.meta.location.as_ref()).1);
        let first = compressions.next().flatten();
        if compressions.any(|other| other != first) {
            return Err(unreadable(
                &path,
                "its files are not all compressed alike. Read each kind by a pattern",
            ));
        }
        options
            .0
            .extend(first.map(|name| (COMPRESSION.to_owned(), name.into())));
        let stored = match declared {
            Some(declared) => declared,
            None if options.text(EXTENSION) == Some("json") => {
                let (schema, are_arrays) =
                    json::infer(&TextFile::list(&options, &state.task_ctx()).await?).await?;
                options.0.insert(ARRAYS.to_owned(), are_arrays.into());
                Arc::new(schema)
            }
            None => {
                let files = Vec::from_iter(listing.files.iter().map(|file| file.meta.clone()));
                let files = Vec::from_iter(files.into_iter().filter(|file| file.size > 0));
                let format = file_format(&options, state)?;
                format
                    .infer_schema(state, &listing.store, &files)
                    .await
                    .map_err(|error| unreadable(&path, error))?
            }
        };
        // A column that only some files have is NULL in the others.
        let is_several = listing.files.len() > 1;
        let own = stored.fields().iter().map(|field| {
            field
                .as_ref()
                .clone()
                .with_nullable(field.is_nullable() || is_several)
        });
        let mut keys = partition_fields(&path, listing.files.iter())?;
        keys.retain(|key| stored.index_of(key.name()).is_err());
        options
            .0
            .insert(WIDTH.to_owned(), (stored.fields().len() as i64).into());
        let schema = Arc::new(Schema::new_with_metadata(
            Vec::from_iter(own.chain(keys)),
            stored.metadata().clone(),
        ));
        Ok(Self { options, schema })
    }

    fn width(&self) -> usize {
        self.options.integer(WIDTH).unwrap_or(0) as usize
    }

    async fn plan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let listing = list_files(&self.options, state.runtime_env()).await?;
        let stored = Arc::new(self.schema.project(&Vec::from_iter(0..self.width()))?);
        let keys = &self.schema.fields()[self.width()..];
        let mut files = Vec::new();
        for listed in listing.files.iter().filter(|file| file.meta.size > 0) {
            let mut file = PartitionedFile::from(listed.meta.clone());
            file.partition_values = keys
                .iter()
                .map(|key| listed.partition_value(key))
                .collect::<Result<_>>()?;
            files.push(file);
        }
        prune(&mut files, Schema::new(keys), filters, state)?;
        if files.is_empty() {
            return Ok(Arc::new(EmptyExec::new(project_schema(
                &self.schema,
                projection,
            )?)));
        }

        let (format, options) = (
            file_format(&self.options, state)?,
            &state.config_options().execution,
        );
        if options.collect_statistics {
            let with_statistics = |file: PartitionedFile| async {
                let found = format.infer_stats(
                    state,
                    &listing.store,
                    Arc::clone(&stored),
                    &file.object_meta,
                );
                let found = Arc::new(found.await?);
                Ok::<_, DataFusionError>(file.with_statistics(found))
            };
            let found = stream::iter(files).map(with_statistics);
            files = found
                .buffered(options.meta_fetch_concurrency.into())
                .try_collect()
                .await?;
        }
        let groups = FileGroup::new(files).split_files(state.config().target_partitions());
        let (groups, statistics) =
            compute_all_files_statistics(groups, self.schema(), options.collect_statistics, false)?;
        let source = format.file_source(
            TableSchema::builder(stored)
                .with_table_partition_cols(keys.to_vec())
                .build(),
        );
        let scan = FileScanConfigBuilder::new(listing.store_url, source)
            .with_file_groups(groups)
            .with_statistics(statistics)
            .with_projection_indices(projection.cloned())?
            .with_limit(limit);
        let plan = format.create_physical_plan(state, scan.build()).await?;
        pruned_by_prefixes(plan, filters, self.schema(), state)
    }
}

fn file_format(options: &Options, state: &dyn Session) -> Result<Arc<dyn FileFormat>> {
    Ok(match options.text(EXTENSION) {
        Some("json") => Arc::new(
            JsonFormat::default()
                .with_file_compression_type(compression(options.text(COMPRESSION))?)
                .with_newline_delimited(options.boolean(ARRAYS) != Some(true)),
        ),
        Some("arrow") => Arc::new(ArrowFormat),
        _ => Arc::new(ParquetFormat::new().with_options(state.default_table_options().parquet)),
    })
}

/// Leaves out the files whose folders fail those `filters` that look at nothing else.
fn prune(
    files: &mut Vec<PartitionedFile>,
    keys: Schema,
    filters: &[Expr],
    state: &dyn Session,
) -> Result<()> {
    let names = Vec::from_iter(keys.fields().iter().map(|key| key.name().as_str()));
    let on_keys = filters
        .iter()
        .filter(|filter| expr_applicable_for_cols(&names, filter));
    let Some(filter) = conjunction(on_keys.cloned()).filter(|_| !files.is_empty()) else {
        return Ok(());
    };
    let filter = state.create_physical_expr(filter, &DFSchema::try_from(keys.clone())?)?;
    let column = |key: usize| {
        ScalarValue::iter_to_array(files.iter().map(|file| file.partition_values[key].clone()))
    };
    let columns = (0..names.len()).map(column).collect::<Result<_>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(files.len()));
    let folders = RecordBatch::try_new_with_options(Arc::new(keys), columns, &options)?;
    let passes = filter.evaluate(&folders)?.into_array(files.len())?;
    let mut passes = passes.as_boolean().iter();
    files.retain(|_| passes.next() == Some(Some(true)));
    Ok(())
}

impl TableProvider for FileSet {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        Ok(vec![TableProviderFilterPushDown::Inexact; filters.len()])
    }

    async_method!(scan = FileSet::plan);
}
