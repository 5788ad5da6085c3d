//! Splitting a script into SQL and backslash commands.

use datafusion::config::Dialect;
use datafusion::sql::sqlparser::dialect::{GenericDialect, dialect_from_str};
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};

pub(crate) enum Step<'a> {
    /// Statements, after as many line breaks as came before them, so that errors give true lines.
    Sql(String),
    /// What follows the backslash.
    Command(&'a str),
}

/// A line that starts with a backslash is a command, unless it falls inside a statement.
pub(crate) fn steps(script: &str, dialect: Dialect) -> Vec<Step<'_>> {
    let (mut steps, mut sql) = (Vec::new(), String::new());
    for (number, line) in script
        .trim_start_matches('\u{feff}')
        .split_inclusive('\n')
        .enumerate()
    {
        match line.trim_start().strip_prefix('\\') {
            Some(command) if is_complete(&sql, dialect) => {
                steps.push(Step::Sql(std::mem::replace(
                    &mut sql,
                    "\n".repeat(number + 1),
                )));
                steps.push(Step::Command(command));
            }
            _ if number == 0 && line.starts_with("#!") => sql.push('\n'),
            _ => sql.push_str(line),
        }
    }
    steps.push(Step::Sql(sql));
    steps
}

fn is_complete(sql: &str, dialect: Dialect) -> bool {
    let dialect = dialect_from_str(dialect).unwrap_or_else(|| Box::new(GenericDialect));
    Tokenizer::new(dialect.as_ref(), sql)
        .tokenize()
        .is_ok_and(|tokens| {
            let last = tokens
                .iter()
                .rfind(|token| !matches!(token, Token::Whitespace(_)));
            matches!(last, None | Some(Token::SemiColon))
        })
}
