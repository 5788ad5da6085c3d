//! A quoted path as a table.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{TableProvider, UrlTableFactory};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::dynamic_file::DynamicListTableFactory;
use datafusion::datasource::file_format::FileFormat;
use datafusion::datasource::file_format::csv::CsvFormat;
use datafusion::datasource::file_format::json::JsonFormat;
use datafusion::datasource::listing::{
    ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl,
};
use datafusion::execution::SessionState;
use datafusion::prelude::SessionContext;
use datafusion_ragged::internal::Call;

use super::names::{compression, extension};
use super::pipes::is_pipe;
use super::source::{EXTENSION, list, locate, location};
use crate::csv::function::{READ_CSV, infer_columns};
use crate::handle::SessionHandle;

/// Reads text formats itself, and leaves the others to DataFusion.
#[derive(Debug)]
pub(crate) struct FileTables {
    session: SessionHandle,
    others: DynamicListTableFactory,
}

impl FileTables {
    pub(crate) fn new(ctx: &SessionContext) -> Self {
        let others = DynamicListTableFactory::default();
        others.session_store().with_state(ctx.state_weak_ref());
        Self {
            session: SessionHandle::new(ctx),
            others,
        }
    }
}

#[async_trait]
impl UrlTableFactory for FileTables {
    async fn try_new(&self, path: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        let state = self.session.state()?;
        if is_pipe(path) {
            return csv_table(path, None, &state).await.map(Some);
        }
        // Every unknown name comes here, that of a table about to be created too.
        let Some((url, first)) = first_file(path, &state).await else {
            return Ok(None);
        };
        let (extension, compressed) = extension(&first);
        let compression = compression(compressed)?;
        let format: Arc<dyn FileFormat> = match extension.as_str() {
            "txt" => {
                return plan_err!(
                    "'{path}' could be a table or a list of lines. Use read_csv('{path}') or read_lines('{path}')"
                );
            }
            "csv" | "tsv"
                if url
                    .strip_prefix(&first.as_str().into())
                    .is_none_or(|mut below| below.all(|part| !part.contains('='))) =>
            {
                return csv_table(path, Some(&extension), &state).await.map(Some);
            }
            // Folders such as `day=1` add columns, which only DataFusion's own reader knows.
            "csv" | "tsv" => Arc::new(
                CsvFormat::default()
                    .with_delimiter(if extension == "tsv" { b'\t' } else { b',' })
                    .with_newlines_in_values(true)
                    .with_schema_infer_max_rec(usize::MAX)
                    .with_file_compression_type(compression),
            ),
            // A key that the first rows lack would be dropped.
            "json" | "jsonl" | "ndjson" => Arc::new(
                JsonFormat::default()
                    .with_schema_infer_max_rec(usize::MAX)
                    .with_file_compression_type(compression),
            ),
            // As a URL, a file's name is no pattern.
            _ if url.get_glob().is_none() => return self.others.try_new(url.as_str()).await,
            _ => return self.others.try_new(path).await,
        };
        let ending = &first[first
            .to_ascii_lowercase()
            .rfind(&format!(".{extension}"))
            .unwrap_or(first.len())..];
        let options = ListingOptions::new(format).with_file_extension(ending);
        let config = ListingTableConfig::new(url).with_listing_options(options);
        let config = config
            .infer_partitions_from_path(&state)
            .await?
            .infer_schema(&state)
            .await?;
        Ok(Some(Arc::new(ListingTable::try_new(config)?)))
    }
}

async fn first_file(path: &str, state: &SessionState) -> Option<(ListingTableUrl, String)> {
    let url = ListingTableUrl::parse(location(path).ok()?).ok()?;
    let store = state.runtime_env().object_store(url.object_store()).ok()?;
    let files = list(&url, store.as_ref()).await.ok()??;
    // Markers such as `_SUCCESS` tell nothing of the format.
    let first = files
        .iter()
        .find(|file| !extension(file.location.as_ref()).0.is_empty())?;
    Some((url, first.location.to_string()))
}

async fn csv_table(
    path: &str,
    extension: Option<&str>,
    state: &SessionState,
) -> Result<Arc<dyn TableProvider>> {
    let delimiter = (extension == Some("tsv")).then(|| "\t".into());
    let header = (!state.config_options().catalog.has_header).then(|| false.into());
    let mut invocation = READ_CSV.invoke([
        ("path", Some(path.into())),
        ("delim", delimiter),
        ("header", header),
        (EXTENSION, extension.map(Into::into)),
    ])?;
    locate(&mut invocation.options, state).await?;
    infer_columns(&mut invocation.options, state).await?;
    Ok(Arc::new(Call::try_new(
        invocation,
        vec![],
        state.config_options(),
    )?))
}
