//! What Tab offers at the prompt.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::prelude::SessionContext;
use datafusion_ragged::internal::{Help, SCALAR_FUNCTIONS};
use ragged_engine::table_functions;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

/// The names that a session knows.
pub(crate) struct Completions {
    /// The earlier lines of the statement that is being typed.
    earlier: String,
    functions: BTreeSet<String>,
    /// Each table with its columns.
    tables: BTreeMap<String, Vec<String>>,
}

impl Completions {
    pub(crate) async fn new(ctx: &SessionContext, earlier: &str) -> Self {
        let state = ctx.state();
        let functions = (state
            .scalar_functions()
            .keys()
            .chain(state.aggregate_functions().keys()))
        .chain(
            state
                .window_functions()
                .keys()
                .chain(state.table_functions().keys()),
        )
        .map(String::as_str)
        .chain(table_functions().map(|function| function.help.name));
        let functions = functions
            .filter(|name| !name.starts_with("__"))
            .map(str::to_owned)
            .collect();
        let (mut tables, defaults) = (BTreeMap::new(), &state.config_options().catalog);
        if let Some(schema) = ctx
            .catalog(&defaults.default_catalog)
            .and_then(|c| c.schema(&defaults.default_schema))
        {
            for name in schema.table_names() {
                let columns = schema
                    .table(&name)
                    .await
                    .ok()
                    .flatten()
                    .map(|table| table.schema());
                tables.insert(
                    name,
                    columns
                        .iter()
                        .flat_map(|c| c.fields().iter())
                        .map(|f| f.name().clone())
                        .collect(),
                );
            }
        }
        Self {
            earlier: earlier.to_owned(),
            functions,
            tables,
        }
    }

    /// The candidates for the word that starts at the end of `before`.
    fn names(&self, before: &str) -> Vec<(&str, &'static str)> {
        let qualifier = before
            .strip_suffix('.')
            .map(|rest| rest[word_start(rest)..].to_lowercase());
        let columns = self.tables.iter().filter(|(table, _)| match &qualifier {
            // An alias could stand for any table.
            Some(qualifier) => *table == qualifier || !self.tables.contains_key(qualifier),
            None => true,
        });
        let mut names = Vec::from_iter(
            columns
                .flat_map(|(_, columns)| columns)
                .map(|name| (name.as_str(), "")),
        );
        if qualifier.is_none() {
            let parameters = enclosing_call(before).flat_map(|help| help.parameters);
            names.extend(parameters.map(|parameter| (parameter.name, " => ")));
            names.extend(self.tables.keys().map(|name| (name.as_str(), "")));
            names.extend(self.functions.iter().map(|name| (name.as_str(), "(")));
        }
        names
    }
}

fn word_start(text: &str) -> usize {
    text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_')
        .len()
}

/// Our functions with the name before the innermost open parenthesis, if an argument starts here.
fn enclosing_call(before: &str) -> impl Iterator<Item = &'static Help> {
    let mut open = Vec::new();
    for (at, bracket) in before.match_indices(['(', ')']) {
        match bracket {
            "(" => open.push(at),
            _ => drop(open.pop()),
        }
    }
    let call = open.pop().filter(|_| before.trim_end().ends_with(','));
    let name = call.map(|at| before[word_start(&before[..at])..at].to_lowercase());
    let all = table_functions()
        .map(|function| &function.help)
        .chain(SCALAR_FUNCTIONS.iter().map(|function| &function.help));
    all.filter(move |help| name.as_deref() == Some(help.name))
}

impl Completer for Completions {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..position];
        if let Some(quote) = typed
            .rfind('\'')
            .filter(|_| typed.matches('\'').count() % 2 == 1)
        {
            let (start, paths) =
                FilenameCompleter::new().complete_path(&typed[quote..], position - quote)?;
            return Ok((quote + start, paths));
        }
        let start = word_start(typed);
        let word = typed[start..].to_lowercase();
        let mut names = self.names(&format!("{}{}", self.earlier, &typed[..start]));
        names.retain(|(name, _)| {
            name.to_lowercase().starts_with(&word) && (!word.is_empty() || typed.ends_with('.'))
        });
        let pairs = BTreeSet::from_iter(names)
            .into_iter()
            .map(|(name, suffix)| Pair {
                display: format!("{name}{}", suffix.trim_end()),
                replacement: format!(
                    "{}{suffix}",
                    datafusion::common::utils::quote_identifier(name)
                ),
            });
        Ok((start, pairs.collect()))
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}
