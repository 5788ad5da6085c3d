//! Matching the arguments of a table function in SQL to its parameters.

use datafusion::common::{Result, plan_datafusion_err, plan_err};
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, FunctionArg, FunctionArgExpr, TableFactor,
};

use super::argument::Argument;
use super::call::Call;
use crate::parameter::Kind;
use crate::table::function::{Invocation, TableFunction};

/// Adds what planning needs to know to a call's options, such as the columns of a file.
pub trait Resolver: std::fmt::Debug + Send + Sync {
    /// Called once the options that were given are checked.
    fn resolve(
        &self,
        invocation: &mut Invocation,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<()>;
}

/// Plans calls of `functions`. DataFusion's own table functions take neither relations nor named
/// arguments.
#[derive(Debug)]
pub struct Planner {
    /// The functions that it knows.
    pub functions: &'static [&'static TableFunction],
    /// Needed if any of them cannot tell its columns from its arguments alone.
    pub resolver: Option<Box<dyn Resolver>>,
}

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
        let Some(function) = name.and_then(|name| self.named(&name)) else {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        };
        if *with_ordinality {
            return plan_err!(
                "{}: WITH ORDINALITY is not supported; use row_number()",
                function.help.name
            );
        }
        let plan = self.plan_call(function, arguments, context)?.into_plan()?;
        Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(
            plan,
            alias.clone(),
        ))))
    }
}

impl Planner {
    fn named(&self, name: &str) -> Option<&'static TableFunction> {
        self.functions
            .iter()
            .copied()
            .find(|function| function.help.name == name)
    }

    fn plan_call(
        &self,
        function: &'static TableFunction,
        arguments: &[FunctionArg],
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Call> {
        let name = function.help.name;
        let bound = bind(function, arguments).map_err(|fault| {
            plan_datafusion_err!("{name}: {fault}. The call is {}", function.syntax())
        })?;
        let (mut inputs, mut options, mut facts) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, value) in function.help.parameters.iter().zip(bound) {
            let Some(value) = value else {
                facts.extend(
                    (!parameter.is_option()).then(|| format!("_omitted_{}", parameter.name)),
                );
                continue;
            };
            let argument = Argument {
                function: name,
                parameter,
                is_table_function: &|name| self.named(name).is_some(),
            };
            if parameter.is_option() {
                options.push((parameter.name, Some(argument.option(value, context)?)));
                continue;
            }
            let planned = argument.relation(value, context)?;
            if planned.is_written && parameter.kind == Kind::Sources {
                facts.push(format!("_written_{}", parameter.name));
            }
            inputs.push(planned.plan);
        }
        let facts = facts.iter().map(|fact| (fact.as_str(), Some(true.into())));
        let mut invocation = function.invoke(facts.chain(options))?;
        if let Some(resolver) = &self.resolver {
            resolver.resolve(&mut invocation, context)?;
        }
        Call::try_new(invocation, inputs, context.context_provider().options())
    }
}

/// For each parameter, its argument if it has one.
fn bind<'a>(
    function: &TableFunction,
    arguments: &'a [FunctionArg],
) -> Result<Vec<Option<&'a Expr>>, String> {
    let parameters = function.help.parameters;
    let names = Vec::from_iter(parameters.iter().map(|parameter| parameter.name));
    let mut bound = vec![None; names.len()];
    let mut after_named = false;
    for (position, argument) in arguments.iter().enumerate() {
        let (name, value) = match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::BinaryOp {
                left,
                op: BinaryOperator::Eq,
                right,
            })) if matches!(left.as_ref(), Expr::Identifier(_)) => {
                return Err(format!(
                    "write {left} => {right}, with `=>`, to pass an argument by name"
                ));
            }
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
            None if position < function.positional() => position,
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
    let is_required = |i: &usize| *i < function.help.required || parameters[*i].is_required;
    match (0..names.len())
        .filter(is_required)
        .find(|i| bound[*i].is_none())
    {
        Some(missing) => Err(format!("`{}` is missing", names[missing])),
        None => Ok(bound),
    }
}
