//! `(VALUES ...)` as an argument.
//!
//! Inside an expression, the parser takes only `SELECT` and `WITH` for the start of a query. It reads
//! `(VALUES (1, 2), (3, 4))` as a tuple of a call of `VALUES` and further tuples.

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Query, SetExpr,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

/// The query that `argument` was meant as, if it is such a tuple.
pub(super) fn as_values(argument: &Expr) -> Option<Box<Query>> {
    let (first, rest) = match argument {
        Expr::Tuple(rows) => rows.split_first()?,
        only => (only, &[][..]),
    };
    let Expr::Function(call) = first else {
        return None;
    };
    let FunctionArguments::List(cells) = &call.args else {
        return None;
    };
    if !call.name.to_string().eq_ignore_ascii_case("values") {
        return None;
    }
    let first = cells.args.iter().map(|cell| match cell {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(cell)) => Some(cell.clone()),
        _ => None,
    });
    let rest = rest.iter().map(|row| match row {
        Expr::Tuple(cells) => Some(cells.clone()),
        Expr::Nested(cell) => Some(vec![cell.as_ref().clone()]),
        _ => None,
    });
    // Parsing a stand-in is shorter than spelling out every field of a query.
    let mut query = Parser::new(&GenericDialect)
        .try_with_sql("VALUES (0)")
        .ok()?
        .parse_query()
        .ok()?;
    let SetExpr::Values(values) = query.body.as_mut() else {
        return None;
    };
    let template = values.rows.pop()?;
    for cells in [first.collect()].into_iter().chain(rest) {
        let mut row = template.clone();
        row.content = cells?;
        values.rows.push(row);
    }
    Some(query)
}
