//! `list_diff_idx(x, y, repeats => 'count')`, where DataFusion would ask for the `idx_type` between.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    Expr, FunctionArg, FunctionArgExpr, FunctionArgOperator, FunctionArguments, Value, VisitorMut,
};
use datafusion_ragged::internal::{Kind, SCALAR_FUNCTIONS};

/// Gives its default to each choice that a call of one of our scalar functions skips.
pub(super) struct SkippedOptions;

impl VisitorMut for SkippedOptions {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::Function(call) = expr
            && let FunctionArguments::List(list) = &mut call.args
            && let name = call.name.to_string()
            && let Some(function) = SCALAR_FUNCTIONS
                .iter()
                .find(|f| f.help.name.eq_ignore_ascii_case(&name))
        {
            let named = Vec::from_iter(list.args.iter().filter_map(|argument| match argument {
                FunctionArg::Named { name, .. } => Some(name.value.to_lowercase()),
                _ => None,
            }));
            let is_named = |name: &str| named.iter().any(|given| given == name);
            let parameters = function.help.parameters;
            let last = parameters
                .iter()
                .rposition(|parameter| is_named(parameter.name));
            let between = parameters
                .iter()
                .take(last.unwrap_or(0))
                .skip(list.args.len() - named.len());
            for parameter in between.filter(|parameter| !is_named(parameter.name)) {
                if let Kind::Choice([default, ..]) = parameter.kind {
                    let default = Expr::value(Value::SingleQuotedString((*default).to_owned()));
                    list.args.push(FunctionArg::Named {
                        name: parameter.name.into(),
                        arg: FunctionArgExpr::Expr(default),
                        operator: FunctionArgOperator::RightArrow,
                    });
                }
            }
        }
        ControlFlow::Continue(())
    }
}
