//! Walking DataFusion's statements, which wrap the parser's own.

use std::ops::ControlFlow;

use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{VisitMut, VisitorMut};

/// Shows `visitor` the queries and expressions in `statement`. Returns what made it stop, if anything did.
pub(crate) fn visit<V: VisitorMut>(statement: &mut Statement, visitor: &mut V) -> Option<V::Break> {
    let flow = match statement {
        Statement::Statement(inner) => inner.visit(visitor),
        Statement::CopyTo(copy) => match &mut copy.source {
            CopyToSource::Query(query) => query.visit(visitor),
            CopyToSource::Relation(_) => ControlFlow::Continue(()),
        },
        Statement::Explain(explain) => return visit(&mut explain.statement, visitor),
        Statement::CreateExternalTable(_) | Statement::Reset(_) => ControlFlow::Continue(()),
    };
    flow.break_value()
}
