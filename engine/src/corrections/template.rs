//! The syntax tree of a fixed query, into which a correction puts the user's own.

use datafusion::sql::sqlparser::ast::Query;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

pub(super) fn parsed(sql: &str) -> Box<Query> {
    let parser = Parser::new(&GenericDialect).try_with_sql(sql);
    (parser.and_then(|mut parser| parser.parse_query())).expect("the text is a fixed query")
}
