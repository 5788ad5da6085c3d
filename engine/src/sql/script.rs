//! From SQL text to statements, with their parameters bound.

use std::collections::BTreeMap;

use datafusion::common::{DataFusionError, Result, ScalarValue, plan_datafusion_err};
use datafusion::config::{ConfigOptions, Dialect};
use datafusion::sql::parser::{self, DFParserBuilder};
use datafusion::sql::sqlparser::dialect::{self, GenericDialect, dialect_from_str};
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::parser::ParserError;
use datafusion::sql::sqlparser::tokenizer::{
    Span, Token, TokenWithSpan, Tokenizer, TokenizerError,
};

use super::chains::check_chains;
use super::graphs::as_tables;
use super::lambdas::{Lambdas, bracket_bodies};
use super::skipped_options::SkippedOptions;
use crate::read::readers::table_functions;
use crate::syntax::visit;

/// The value of each `$name`.
pub type Parameters = BTreeMap<String, ScalarValue>;

/// One statement of a script.
#[derive(Debug)]
pub struct Statement {
    /// The statement.
    pub tree: parser::Statement,
    /// The line that it starts on, from 1.
    pub line: u64,
    /// Whether it says `GRAPH` where its tree has `TABLE`.
    pub(crate) is_on_graph: bool,
    /// Its words, for the hints in errors.
    pub(crate) tokens: Vec<Token>,
    /// The parameters that it uses and that no token can hold. Each is called as a function of that name.
    pub(crate) constants: Vec<(String, ScalarValue)>,
    /// Where a parameter has put text.
    pub(crate) texts: Vec<Span>,
}

fn sql_dialect(dialect: Dialect) -> Box<dyn dialect::Dialect> {
    dialect_from_str(dialect).unwrap_or_else(|| Box::new(GenericDialect))
}

/// The tokens of `sql`, without spaces and comments.
pub fn tokenize(sql: &str, dialect: Dialect) -> Result<Vec<TokenWithSpan>, TokenizerError> {
    let mut tokens = Tokenizer::new(sql_dialect(dialect).as_ref(), sql).tokenize_with_location()?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Ok(tokens)
}

/// All statements of `sql`, unless any has a syntax error.
///
/// A parameter takes its placeholder's place as a token, after the text is read. So it can stand
/// wherever a literal can, and nothing in it is ever taken for SQL.
pub fn parse(
    sql: &str,
    parameters: &Parameters,
    options: &ConfigOptions,
) -> Result<Vec<Statement>> {
    let dialect = sql_dialect(options.sql_parser.dialect);
    let written = Tokenizer::new(dialect.as_ref(), sql)
        .tokenize_with_location()
        .map_err(ParserError::from)?;
    check_chains(&written)?;
    let (mut tokens, mut constants, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for TokenWithSpan { token, span } in bracket_bodies(mark_set_operations(written)) {
        let bound = match &token {
            Token::Placeholder(name) => name
                .strip_prefix('$')
                .and_then(|name| parameters.get(name))
                .map(|value| (name, value)),
            _ => None,
        };
        let replacement = match bound {
            None => vec![token],
            Some((_, ScalarValue::Utf8(Some(text)))) => {
                texts.push(span);
                vec![Token::SingleQuotedString(text.clone())]
            }
            Some((_, ScalarValue::Int64(Some(n @ 0..)))) => {
                vec![Token::Number(n.to_string(), false)]
            }
            Some((name, value)) => {
                constants.push((name.clone(), value.clone()));
                vec![
                    Token::make_word(name, Some('"')),
                    Token::LParen,
                    Token::RParen,
                ]
            }
        };
        tokens.extend(
            replacement
                .into_iter()
                .map(|token| TokenWithSpan::new(token, span)),
        );
    }
    let graphs = as_tables(&mut tokens);
    let limit = options.sql_parser.recursion_limit.get();
    let mut parser = DFParserBuilder::new(tokens.clone())
        .with_dialect(dialect.as_ref())
        .with_recursion_limit(limit)
        .build()?;
    let mut statements = Vec::new();
    loop {
        while parser.parser.consume_token(&Token::SemiColon) {}
        let (first, start) = (parser.parser.peek_token(), parser.parser.index());
        if first.token == Token::EOF {
            return Ok(statements);
        }
        let mut tree = parser
            .parse_statement()
            .map_err(|error| name_the_limit(error, limit))?;
        visit(&mut tree, &mut Lambdas);
        visit(&mut tree, &mut SkippedOptions);
        let own = tokens[start..parser.parser.index().min(tokens.len())]
            .iter()
            .map(|token| token.token.clone());
        let tokens = own
            .filter(|token| !matches!(token, Token::Whitespace(_)))
            .collect();
        statements.push(Statement {
            tree,
            line: first.span.start.line,
            is_on_graph: graphs
                .iter()
                .any(|at| (start..parser.parser.index()).contains(at)),
            tokens,
            constants: constants.clone(),
            texts: texts.clone(),
        });
        let next = parser.parser.peek_token();
        if !matches!(next.token, Token::SemiColon | Token::EOF) {
            let fault = format!(
                "Expected: end of statement, found: {next}{}",
                next.span.start
            );
            return Err(ParserError::ParserError(fault).into());
        }
    }
}

fn name_the_limit(error: DataFusionError, limit: usize) -> DataFusionError {
    match error.find_root() {
        DataFusionError::SQL(cause, _) if **cause == ParserError::RecursionLimitExceeded => {
            plan_datafusion_err!(
                "brackets, calls and subqueries nest past the limit of {limit} levels. Name a step \
                 in a WITH, or raise datafusion.sql_parser.recursion_limit with SET"
            )
        }
        _ => error,
    }
}

/// In an expression, the parser takes a parenthesis for a query's only if `SELECT` or `WITH` follows. So
/// an argument such as `((SELECT ...) UNION ALL (SELECT ...))` or `(VALUES ... LIMIT 1)` is given a `WITH`
/// that does nothing.
fn mark_set_operations(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    use Keyword::*;
    let words = Vec::from_iter(
        tokens
            .iter()
            .enumerate()
            .filter(|(_, t)| !matches!(t.token, Token::Whitespace(_))),
    );
    let token = |at: usize| words.get(at).map_or(&Token::EOF, |(_, word)| &word.token);
    let is = |at: usize, keywords: &[Keyword]| matches!(token(at), Token::Word(word) if keywords.contains(&word.keyword));
    let is_call = |at: usize| match at.checked_sub(1).map(token) {
        Some(Token::Word(word)) => {
            table_functions().any(|function| function.help.name.eq_ignore_ascii_case(&word.value))
        }
        _ => false,
    };
    let (mut open, mut marked) = (Vec::new(), std::collections::BTreeSet::new());
    for at in 0..words.len() {
        match token(at) {
            Token::LParen => open.push(at),
            Token::RParen => drop(open.pop()),
            _ => {}
        }
        if let [.., call, argument] = open[..]
            && is_call(call)
            && matches!(
                token(argument - 1),
                Token::LParen | Token::Comma | Token::RArrow
            )
            && (*token(argument + 1) == Token::LParen || is(argument + 1, &[VALUES]))
            && is(
                at,
                &[UNION, EXCEPT, INTERSECT, ORDER, LIMIT, OFFSET, VALUES],
            )
        {
            marked.insert(words[argument].0);
        }
    }
    let mut all = Vec::with_capacity(tokens.len());
    for (at, token) in tokens.into_iter().enumerate() {
        let span = token.span;
        all.push(token);
        if marked.contains(&at) {
            // A CTE may not be named as one around it is.
            let idle = tokenize(
                &format!("WITH __unused_{at} AS (SELECT 1)"),
                Dialect::Generic,
            );
            all.extend(
                idle.into_iter()
                    .flatten()
                    .map(|idle| TokenWithSpan::new(idle.token, span)),
            );
        }
    }
    all
}
