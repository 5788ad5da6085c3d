//! Matching the arguments of a table function in SQL to its parameters.

use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::sql::sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, TableFactor};

use super::call::{Call, Invocation};
use super::catalogue::{Kind, TableFunction};
use super::relation::Parameter;

/// DataFusion's own table functions take neither relations nor named arguments.
#[derive(Debug)]
pub(super) struct Planner;

impl RelationPlanner for Planner {
    fn plan_relation(
        &self,
        relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        let (name, arguments, alias, with_ordinality) = match &relation {
            TableFactor::Table {
                name,
                args: Some(args),
                alias,
                with_ordinality,
                ..
            } => (name, &args.args, alias, with_ordinality),
            TableFactor::Function {
                name,
                args,
                alias,
                with_ordinality,
                ..
            } => (name, args, alias, with_ordinality),
            _ => return Ok(RelationPlanning::Original(Box::new(relation))),
        };
        let name = match &name.0[..] {
            [name] => name
                .as_ident()
                .map(|name| context.normalize_ident(name.clone())),
            _ => None,
        };
        let Some(function) = name.as_deref().and_then(TableFunction::named) else {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        };
        if *with_ordinality {
            return plan_err!(
                "{}: WITH ORDINALITY is not supported; use row_number()",
                function.help.name
            );
        }
        let plan = plan_call(function, arguments, context)?.into_plan()?;
        Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(
            plan,
            alias.clone(),
        ))))
    }
}

fn plan_call(
    function: &TableFunction,
    arguments: &[FunctionArg],
    context: &mut dyn RelationPlannerContext,
) -> Result<Call> {
    let bound = bind(function, arguments).map_err(|fault| {
        plan_datafusion_err!(
            "{}: {fault}. The call is {}",
            function.help.name,
            function.syntax()
        )
    })?;
    let mut invocation = Invocation {
        name: function.help.name.to_owned(),
        ..Invocation::default()
    };
    let mut inputs = Vec::new();
    for (i, (name, argument)) in function
        .help
        .parameter_names()
        .into_iter()
        .zip(bound)
        .enumerate()
    {
        let Some(argument) = argument else { continue };
        let parameter = Parameter {
            function: function.help.name,
            name,
            kind: function.positional.get(i).copied().unwrap_or(Kind::Text),
        };
        if parameter.kind == Kind::Text {
            invocation
                .options
                .insert(name.to_owned(), parameter.text(argument)?);
        } else {
            inputs.push(parameter.plan(argument, context)?);
        }
    }
    Call::try_new(invocation, inputs, context.context_provider().options())
}

/// For each parameter, its argument if it has one.
fn bind<'a>(
    function: &TableFunction,
    arguments: &'a [FunctionArg],
) -> Result<Vec<Option<&'a Expr>>, String> {
    let names = function.help.parameter_names();
    let mut bound = vec![None; names.len()];
    let mut after_named = false;
    for (position, argument) in arguments.iter().enumerate() {
        let (name, value) = match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => (None, value),
            FunctionArg::Named {
                name,
                arg: FunctionArgExpr::Expr(value),
                ..
            }
            | FunctionArg::ExprNamed {
                name: Expr::Identifier(name),
                arg: FunctionArgExpr::Expr(value),
                ..
            } => (Some(&name.value), value),
            other => return Err(format!("{other} is not an argument")),
        };
        let index = match name {
            Some(name) => (names
                .iter()
                .position(|known| known.eq_ignore_ascii_case(name)))
            .ok_or_else(|| format!("there is no parameter `{name}`"))?,
            None if after_named => {
                return Err(format!("{value} has no name, but follows a named argument"));
            }
            None if position < function.positional.len() => position,
            None => {
                return Err(format!(
                    "{value} is one argument too many; options are passed by name"
                ));
            }
        };
        after_named |= name.is_some();
        if bound[index].replace(value).is_some() {
            return Err(format!("`{}` is given twice", names[index]));
        }
    }
    match (0..function.help.required).find(|i| bound[*i].is_none()) {
        Some(missing) => Err(format!("`{}` is missing", names[missing])),
        None => Ok(bound),
    }
}
