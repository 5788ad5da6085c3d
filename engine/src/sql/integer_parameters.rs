//! A parameter that is text, as all of the shell's are, in a place where only a number can stand.

use std::ops::ControlFlow;

use datafusion::execution::SessionState;
use datafusion::sql::sqlparser::ast::{
    AccessExpr, BinaryOperator, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, LimitClause,
    ObjectName, Query, Subscript, TableFactor, Value, VisitorMut,
};
use datafusion::sql::sqlparser::tokenizer::Span;
use datafusion_ragged::internal::SCALAR_FUNCTIONS;

use crate::read::readers::table_functions;

/// Makes each such parameter an integer, if its text is one.
pub(super) struct IntegerParameters<'a> {
    /// Where the statement has text that came from a parameter.
    pub(super) places: &'a [Span],
    pub(super) state: &'a SessionState,
}

impl IntegerParameters<'_> {
    fn convert(&self, expr: &mut Expr) {
        if let Expr::Value(literal) = expr
            && self.places.contains(&literal.span)
            && let Value::SingleQuotedString(text) = &literal.value
            && let Ok(integer) = text.parse::<i64>()
        {
            literal.value = Value::Number(integer.to_string(), false);
        }
    }

    fn convert_arguments(&self, function: &ObjectName, arguments: &mut [FunctionArg]) {
        let (function, count) = (function.to_string().to_lowercase(), arguments.len());
        for (position, argument) in arguments.iter_mut().enumerate() {
            let (name, argument) = match argument {
                FunctionArg::Named { name, arg, .. } => (Some(name.value.as_str()), arg),
                FunctionArg::ExprNamed { arg, .. } | FunctionArg::Unnamed(arg) => (None, arg),
            };
            if let FunctionArgExpr::Expr(argument @ Expr::Value(_)) = argument
                && self.takes_number(&function, name, position, count)
            {
                self.convert(argument);
            }
        }
    }

    /// Whether the argument of this `name`, or else at `position` among `count`, must be a number.
    fn takes_number(
        &self,
        function: &str,
        name: Option<&str>,
        position: usize,
        count: usize,
    ) -> bool {
        let scalar = SCALAR_FUNCTIONS.iter().map(|function| &function.help);
        let ours = scalar.chain(table_functions().map(|function| &function.help));
        if let Some(help) = { ours }.find(|help| help.name == function) {
            let parameter = match name {
                Some(name) => help
                    .parameters
                    .iter()
                    .find(|p| p.name.eq_ignore_ascii_case(name)),
                None => help.parameters.get(position),
            };
            return parameter.is_some_and(|parameter| parameter.takes_number());
        }
        let signature = (self
            .state
            .scalar_functions()
            .get(function)
            .map(|f| f.signature()))
        .or(self
            .state
            .window_functions()
            .get(function)
            .map(|f| f.signature()));
        let mut forms = signature.map_or(Vec::new(), |s| s.type_signature.get_example_types());
        forms.retain(|types| types.len() == count);
        // These say too little of their arguments.
        let is_known = match function {
            "range" | "generate_series" => true,
            "array_element" | "array_slice" | "array_resize" | "lag" | "lead" | "nth_value" => {
                position == 1 || position > 1 && function == "array_slice"
            }
            _ => false,
        };
        is_known || !forms.is_empty() && forms.iter().all(|types| types[position].is_numeric())
    }
}

impl VisitorMut for IntegerParameters<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        let counts = match &mut query.limit_clause {
            Some(LimitClause::LimitOffset { limit, offset, .. }) => [
                limit.as_mut(),
                offset.as_mut().map(|offset| &mut offset.value),
            ],
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => [Some(limit), Some(offset)],
            None => [None, None],
        };
        counts
            .into_iter()
            .flatten()
            .for_each(|count| self.convert(count));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table {
            name,
            args: Some(call),
            ..
        } = table
        {
            self.convert_arguments(name, &mut call.args);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        use BinaryOperator::{Divide, Minus, Modulo, Multiply, Plus};
        match expr {
            Expr::Function(call) => {
                if let FunctionArguments::List(list) = &mut call.args {
                    self.convert_arguments(&call.name, &mut list.args);
                }
            }
            Expr::BinaryOp {
                left,
                op: Plus | Minus | Multiply | Divide | Modulo,
                right,
            } => {
                self.convert(left);
                self.convert(right);
            }
            Expr::Substring {
                substring_from,
                substring_for,
                ..
            } => {
                substring_from
                    .iter_mut()
                    .chain(substring_for)
                    .for_each(|bound| self.convert(bound));
            }
            Expr::CompoundFieldAccess { access_chain, .. } => {
                for access in access_chain {
                    match access {
                        AccessExpr::Subscript(Subscript::Index { index }) => self.convert(index),
                        AccessExpr::Subscript(Subscript::Slice {
                            lower_bound,
                            upper_bound,
                            ..
                        }) => {
                            lower_bound
                                .iter_mut()
                                .chain(upper_bound)
                                .for_each(|bound| self.convert(bound));
                        }
                        AccessExpr::Dot(_) => {}
                    }
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}
