//! Splitting a script into SQL and backslash commands.

use datafusion::config::Dialect;
use datafusion::sql::sqlparser::tokenizer::Token;
use ragged_engine::tokenize;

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

/// Whether `sql` ends where a statement may begin.
pub(crate) fn is_complete(sql: &str, dialect: Dialect) -> bool {
    tokenize(sql, dialect).is_ok_and(|tokens| {
        tokens
            .last()
            .is_none_or(|last| last.token == Token::SemiColon)
    })
}
