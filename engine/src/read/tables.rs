//! A quoted path as a table.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::{
    DynamicFileCatalog, Session, TableProvider, TableProviderFactory, UrlTableFactory,
};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::dynamic_file::DynamicListTableFactory;
use datafusion::datasource::provider::DefaultTableFactory;
use datafusion::execution::SessionState;
use datafusion::logical_expr::CreateExternalTable;
use datafusion::prelude::SessionContext;
use datafusion::sql::sqlparser::tokenizer::Token;
use datafusion_ragged::async_method;
use datafusion_ragged::internal::{Call, Options};

use crate::files::file_set::FileSet;
use crate::files::listing::{has_pattern, list, location, unreadable};
use crate::files::names::{Format, SPREADSHEET, extension};
use crate::files::pipes::is_pipe;
use crate::files::source::{EXTENSION, locate};
use crate::read::csv::columns::infer_columns;
use crate::read::csv::function::READ_CSV;
use crate::read::handle::SessionHandle;

/// Is asked for every name that is no table's, that of a table about to be created too.
#[derive(Debug)]
pub(crate) struct FileTables {
    session: SessionHandle,
    /// For one Parquet or Arrow file, of which it also learns the order.
    one_file: DynamicListTableFactory,
}

impl FileTables {
    pub(crate) fn new(ctx: &SessionContext) -> Self {
        let one_file = DynamicListTableFactory::default();
        one_file.session_store().with_state(ctx.state_weak_ref());
        Self {
            session: SessionHandle::new(ctx),
            one_file,
        }
    }

    async fn table(&self, path: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        if !looks_like_path(path) {
            return Ok(None);
        }
        let state = self.session.state()?;
        if is_pipe(path) {
            return csv_table(path, &state).await.map(Some);
        }
        let location = location(path)?;
        let Some(listing) = list(&location, state.runtime_env()).await? else {
            return Ok(None);
        };
        let names = || listing.files.iter().map(|file| file.meta.location.as_ref());
        let mut known = names().filter_map(|name| Some((Format::of(name)?, name)));
        let Some((format, first)) = known.next() else {
            return match names().any(|name| extension(name).0 == "txt") {
                true => plan_err!(
                    "'{path}' could be a table or a list of lines. Use read_csv('{path}') or read_lines('{path}')"
                ),
                false => Ok(None),
            };
        };
        if let Some((_, other)) = known.find(|(other, _)| *other != format) {
            let fault = format!(
                "'/{first}' and '/{other}' are of different formats. Name one kind with a pattern"
            );
            return Err(unreadable(path, fault));
        }
        match format {
            Format::Spreadsheet => Err(unreadable(path, SPREADSHEET)),
            Format::Csv => csv_table(path, &state).await.map(Some),
            Format::Parquet | Format::Arrow if listing.is_file => {
                self.one_file.try_new(&location).await
            }
            _ => file_set(path, format, None, &state).await.map(Some),
        }
    }
}

/// A name that has none of these is a path only if it was written in quotes.
fn looks_like_path(name: &str) -> bool {
    name.contains(['/', '.', '*', '?', '['])
}

impl UrlTableFactory for FileTables {
    async_method!(FileTables::table as try_new<'path>(path: &'a str) -> Option<Arc<dyn TableProvider>>);
}

async fn csv_table(path: &str, state: &SessionState) -> Result<Arc<dyn TableProvider>> {
    let header = (!state.config_options().catalog.has_header).then(|| false.into());
    let mut invocation = READ_CSV.invoke([
        ("path", Some(path.into())),
        ("header", header),
        (EXTENSION, Some(Format::Csv.extension().into())),
    ])?;
    locate(&mut invocation.options, state).await?;
    infer_columns(&mut invocation.options, state).await?;
    Ok(Arc::new(Call::try_new(
        invocation,
        vec![],
        state.config_options(),
    )?))
}

async fn file_set(
    path: &str,
    format: Format,
    declared: Option<SchemaRef>,
    state: &SessionState,
) -> Result<Arc<dyn TableProvider>> {
    let given = [("path", path), (EXTENSION, format.extension())];
    let mut options = Options(
        given
            .map(|(name, value)| (name.to_owned(), value.into()))
            .into(),
    );
    locate(&mut options, state).await?;
    Ok(Arc::new(FileSet::try_new(options, declared, state).await?))
}

/// Lets `state` take for a path each word among `tokens` that is in quotes and names a folder or a pipe.
pub(crate) fn allow_quoted_words(state: &mut SessionState, tokens: &[Token]) {
    let quoted = tokens.iter().filter_map(|token| match token {
        Token::SingleQuotedString(text) => Some(text),
        Token::Word(word) => word.quote_style.and(Some(&word.value)),
        _ => None,
    });
    let words = Vec::from_iter(
        quoted
            .filter(|word| !looks_like_path(word) && Path::new(word).exists())
            .cloned(),
    );
    if let Some(tables) = state
        .config()
        .get_extension::<FileTables>()
        .filter(|_| !words.is_empty())
    {
        let catalogs = DynamicFileCatalog::new(
            Arc::clone(state.catalog_list()),
            Arc::new(QuotedWords { words, tables }),
        );
        state.register_catalog_list(Arc::new(catalogs));
    }
}

#[derive(Debug)]
struct QuotedWords {
    words: Vec<String>,
    tables: Arc<FileTables>,
}

#[async_trait]
impl UrlTableFactory for QuotedWords {
    async fn try_new(&self, name: &str) -> Result<Option<Arc<dyn TableProvider>>> {
        match self.words.iter().any(|word| word == name) {
            true => self.tables.try_new(&format!("./{name}")).await,
            false => Ok(None),
        }
    }
}

/// Makes `CREATE EXTERNAL TABLE` on a pattern match the files that a quoted pattern does.
#[derive(Debug)]
pub(crate) struct PatternTableFactory(pub(crate) Format);

impl PatternTableFactory {
    async fn table(
        &self,
        session: &dyn Session,
        command: &CreateExternalTable,
    ) -> Result<Arc<dyn TableProvider>> {
        let is_plain = command.options.is_empty()
            && command.table_partition_cols.is_empty()
            && command.order_exprs.is_empty();
        if let ([path], Some(state)) = (&command.locations[..], session.as_any().downcast_ref())
            && is_plain
            && has_pattern(&location(path)?)
            && Format::of(path) == Some(self.0)
        {
            let declared = Some(Arc::clone(command.schema.inner()))
                .filter(|schema| !schema.fields().is_empty());
            return file_set(path, self.0, declared, state).await;
        }
        DefaultTableFactory::new().create(session, command).await
    }
}

impl TableProviderFactory for PatternTableFactory {
    async_method!(create = PatternTableFactory::table);
}
