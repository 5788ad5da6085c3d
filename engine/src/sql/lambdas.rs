//! `w -> lower(w)` in DataFusion's default dialect.
//!
//! The dialects that have lambdas differ from it in other ways, and reserve the word `lambda`. The
//! default one reads `->` as an operator that DataFusion cannot run. So the body is put in brackets, for
//! that operator to take it whole, and the operation is then turned into a lambda.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{
    AccessExpr, BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList,
    FunctionArguments, Ident, LambdaFunction, LambdaFunctionParameter, LambdaSyntax,
    OneOrManyWithParens, Subscript, Value, VisitorMut, visit_expressions_mut,
};
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

/// Brackets what follows each `->` in a call, up to the end of that argument.
pub(super) fn bracket_bodies(tokens: Vec<TokenWithSpan>) -> Vec<TokenWithSpan> {
    // The depth of each body that is still open.
    let (mut all, mut bodies, mut depth) = (Vec::with_capacity(tokens.len()), Vec::new(), 0_usize);
    for token in tokens {
        let (span, is_arrow) = (token.span, token.token == Token::Arrow);
        let closes = matches!(token.token, Token::RParen | Token::RBracket | Token::RBrace);
        while (closes || token.token == Token::Comma) && bodies.pop_if(|at| *at == depth).is_some()
        {
            all.push(TokenWithSpan::new(Token::RParen, span));
        }
        match token.token {
            Token::LParen | Token::LBracket | Token::LBrace => depth += 1,
            _ => depth = depth.saturating_sub(closes.into()),
        }
        all.push(token);
        if is_arrow && depth > 0 {
            all.push(TokenWithSpan::new(Token::LParen, span));
            bodies.push(depth);
        }
    }
    all
}

/// Turns each argument of the form `names -> (body)` into a lambda.
pub(super) struct Lambdas;

impl VisitorMut for Lambdas {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::Function(call) = expr
            && let FunctionArguments::List(list) = &mut call.args
        {
            for argument in &mut list.args {
                if let FunctionArg::Unnamed(FunctionArgExpr::Expr(argument)) = argument
                    && let Some(mut lambda) = as_lambda(argument)
                {
                    reach_parameters(&mut lambda);
                    *argument = Expr::Lambda(lambda);
                }
            }
        }
        ControlFlow::Continue(())
    }
}

fn as_lambda(expr: &Expr) -> Option<LambdaFunction> {
    let Expr::BinaryOp {
        left,
        op: BinaryOperator::Arrow,
        right,
    } = expr
    else {
        return None;
    };
    let Expr::Nested(body) = right.as_ref() else {
        return None;
    };
    let parameter = |name: &Expr| match name {
        Expr::Identifier(name) => Some(LambdaFunctionParameter {
            name: name.clone(),
            data_type: None,
        }),
        _ => None,
    };
    let params = match left.as_ref() {
        Expr::Tuple(names) => {
            OneOrManyWithParens::Many(names.iter().map(parameter).collect::<Option<_>>()?)
        }
        Expr::Nested(name) => OneOrManyWithParens::One(parameter(name)?),
        name => OneOrManyWithParens::One(parameter(name)?),
    };
    Some(LambdaFunction {
        params,
        body: body.clone(),
        syntax: LambdaSyntax::Arrow,
    })
}

/// DataFusion does not find a parameter in `[v, 1]` or in `v.field`. It does in `make_array(v, 1)` and
/// in `v['field']`.
fn reach_parameters(lambda: &mut LambdaFunction) {
    let normal = |name: &Ident| match name.quote_style {
        Some(_) => name.value.clone(),
        None => name.value.to_lowercase(),
    };
    let parameters = Vec::from_iter(
        lambda
            .params
            .iter()
            .map(|parameter| normal(&parameter.name)),
    );
    let _ = visit_expressions_mut(&mut lambda.body, |expr| {
        match expr {
            Expr::Array(list) => *expr = make_array(std::mem::take(&mut list.elem)),
            Expr::CompoundIdentifier(names) if parameters.contains(&normal(&names[0])) => {
                let field = |name| {
                    let index = Expr::value(Value::SingleQuotedString(normal(name)));
                    AccessExpr::Subscript(Subscript::Index { index })
                };
                *expr = Expr::CompoundFieldAccess {
                    root: Box::new(Expr::Identifier(names[0].clone())),
                    access_chain: names[1..].iter().map(field).collect(),
                };
            }
            _ => {}
        }
        ControlFlow::<()>::Continue(())
    });
}

fn make_array(elements: Vec<Expr>) -> Expr {
    let arguments = elements
        .into_iter()
        .map(|element| FunctionArg::Unnamed(FunctionArgExpr::Expr(element)));
    Expr::Function(Function {
        name: vec![Ident::new("make_array")].into(),
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args: arguments.collect(),
            clauses: Vec::new(),
        }),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}
