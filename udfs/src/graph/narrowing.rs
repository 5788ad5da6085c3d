//! Filters that narrow the work of a closure or of quantities, so that a view of a whole one is cheap to ask.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use ragged_kernels::graph::Question;

use crate::options::Options;

/// The option that holds a list of the only sources whose rows are wanted.
pub(super) const SOURCE_FILTER: &str = "_source_filter";

/// Tells whether `filter` is of use, and if so changes `options` to leave out rows that fail it.
pub(super) fn narrow(question: &Question, filter: &Expr, options: &mut Options) -> bool {
    let (option, value) = match (question, sources(filter), max_depth(filter)) {
        (Question::Closure(_) | Question::Quantities(_), Some(sources), _) => {
            let is_mixed = sources
                .iter()
                .any(|source| source.data_type() != sources[0].data_type());
            if sources.is_empty() || is_mixed {
                return false;
            }
            let list = ScalarValue::new_list_nullable(&sources, &sources[0].data_type());
            (SOURCE_FILTER, ScalarValue::List(list))
        }
        (Question::Closure(_), _, Some(depth)) => {
            let least = depth
                .max(0)
                .min(options.integer("max_depth").unwrap_or(i64::MAX));
            ("max_depth", least.into())
        }
        _ => return false,
    };
    options.0.insert(option.to_owned(), value);
    true
}

/// The values of which `filter` says that `source` is one. DataFusion has put each column to the left
/// of its constant, and turned a short `IN` list into `OR`s.
fn sources(filter: &Expr) -> Option<Vec<ScalarValue>> {
    match filter {
        Expr::InList(list) if !list.negated && is_column(&list.expr, "source") => list
            .list
            .iter()
            .map(|value| value.as_literal().cloned())
            .collect(),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
            Operator::Eq if is_column(left, "source") => Some(vec![right.as_literal()?.clone()]),
            Operator::Or => Some([sources(left)?, sources(right)?].concat()),
            _ => None,
        },
        _ => None,
    }
}

fn max_depth(filter: &Expr) -> Option<i64> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = filter else {
        return None;
    };
    match (op, right.as_literal().filter(|_| is_column(left, "depth"))?) {
        (Operator::Eq | Operator::LtEq, ScalarValue::Int64(depth)) => *depth,
        (Operator::Lt, ScalarValue::Int64(depth)) => depth.map(|depth| depth.saturating_sub(1)),
        _ => None,
    }
}

fn is_column(expr: &Expr, name: &str) -> bool {
    expr.try_as_col().is_some_and(|column| column.name == name)
}
