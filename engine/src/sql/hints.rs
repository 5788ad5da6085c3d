//! Naming the real cause where DataFusion's planning error points elsewhere.

use std::path::Path;

use datafusion::common::utils::datafusion_strsim::levenshtein;
use datafusion::common::{DataFusionError, plan_datafusion_err};
use datafusion::execution::SessionState;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::Token;
use datafusion_ragged::internal::advise;

use crate::files::listing::unreadable;
use crate::read::readers::table_functions;

/// What a function's complaint about its columns means if they came from a CSV file.
const CSV_ADVICE: &[(&str, &str)] = &[
    (
        "has no name",
        ". If a CSV file has a title above its header, skip it with read_csv(path, skip => 1)",
    ),
    ("from and to, got none", ". Is the file empty?"),
    (
        "from and to, got only",
        ". If a CSV file arrived as one column, name its delimiter: read_csv(path, delim => ';')",
    ),
];

/// `error`, or a better one if the statement's `tokens` show what caused it.
pub(crate) fn with_hint(
    error: DataFusionError,
    tokens: &[Token],
    state: &SessionState,
) -> DataFusionError {
    let message = error.to_string();
    let hint = tokens.iter().enumerate().find_map(|(at, token)| match token {
        Token::SingleQuotedString(path) => missing_file(path, &message),
        Token::Word(word) if tokens.get(at + 1) == Some(&Token::LParen) => {
            let follows_from = |before: &Token| matches!(before, Token::Word(word) if [Keyword::FROM, Keyword::JOIN].contains(&word.keyword));
            let is_relation = tokens[..at].last().is_some_and(follows_from);
            misplaced_function(&word.value.to_lowercase(), is_relation, &message, state)
        }
        _ => None,
    });
    hint.unwrap_or_else(|| advise(error, CSV_ADVICE))
}

fn missing_file(path: &str, message: &str) -> Option<DataFusionError> {
    let is_unknown = message.contains(&format!(".{path}' not found"))
        || message.contains(&format!("names '{path}',"));
    is_unknown.then(|| match Path::new(path) {
        file if file.is_dir() => unreadable(path, "it holds no file of a known format"),
        file if file.exists() => unreadable(
            path,
            "its name tells no format. Use read_csv(path) or read_lines(path)",
        ),
        _ => unreadable(path, "no such file"),
    })
}

fn misplaced_function(
    name: &str,
    is_relation: bool,
    message: &str,
    state: &SessionState,
) -> Option<DataFusionError> {
    let is_scalar = state.scalar_functions().contains_key(name);
    if table_functions().any(|function| function.help.name == name) {
        let is_blamed = message.contains(&format!("Invalid function '{name}'"));
        return (is_blamed && !is_scalar && !is_relation).then(|| {
            plan_datafusion_err!(
                "{name} gives a table, so use it in FROM: SELECT * FROM {name}(...)"
            )
        });
    }
    if is_scalar || state.table_functions().contains_key(name) {
        return None;
    }
    let distances = table_functions()
        .map(|function| (levenshtein(name, function.help.name), function.help.name));
    let (_, near) = distances
        .min()
        .filter(|(distance, _)| *distance <= if is_relation { 3 } else { 2 })?;
    (is_relation || message.contains(name))
        .then(|| plan_datafusion_err!("there is no table function {name}. Did you mean {near}?"))
}
