//! Planning one argument of a table function.

use std::fmt::Display;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, DataFusionError, Result, ScalarValue, UnnestOptions};
use datafusion::logical_expr::planner::RelationPlannerContext;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::sql::sqlparser::ast::{
    self, FunctionArguments, Ident, ObjectName, TableFactor, TableFunctionArgs, Value,
};

use super::catalog::{LOOKUP, NOT_FOUND};
use super::values::as_values;
use crate::parameter::{Kind, Parameter};

/// The argument for one parameter of a call.
pub(super) struct Argument<'a> {
    pub(super) function: &'static str,
    pub(super) parameter: &'a Parameter,
    /// Tells the table functions that share their name with a scalar function.
    pub(super) is_table_function: &'a dyn Fn(&str) -> bool,
}

/// A relation argument.
pub(super) struct Planned {
    pub(super) plan: LogicalPlan,
    /// Whether it was written out, as a value or a list.
    pub(super) is_written: bool,
}

impl Argument<'_> {
    /// The value of an option, which may be any constant expression.
    pub(super) fn option(
        &self,
        argument: &ast::Expr,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<ScalarValue> {
        let schema = DFSchema::empty();
        let expr = context.sql_expr_to_logical_expr(argument.clone(), &schema)?;
        let simplifier = ExprSimplifier::new(SimplifyContext::builder().build());
        let value = match expr.any_column_refs() {
            true => None,
            false => simplifier
                .simplify(simplifier.coerce(expr, &schema)?)?
                .as_literal()
                .cloned(),
        };
        self.parameter.convert(self.function, value.as_ref())
    }

    pub(super) fn relation(
        &self,
        argument: &ast::Expr,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Planned> {
        let relation = |plan| Planned {
            plan,
            is_written: false,
        };
        let planned = match (argument, as_values(argument)) {
            (_, Some(values)) => relation(self.query(&values, context)?),
            (ast::Expr::Nested(inner), _) => return self.relation(inner, context),
            (ast::Expr::Subquery(query), _) => relation(self.query(query, context)?),
            (ast::Expr::Identifier(name), _) => relation(self.table(vec![name.clone()], context)?),
            (ast::Expr::CompoundIdentifier(name), _) => {
                relation(self.table(name.clone(), context)?)
            }
            (ast::Expr::Value(path), _)
                if self.parameter.kind != Kind::Sources
                    && let Value::SingleQuotedString(path) = &path.value =>
            {
                relation(self.table(vec![Ident::with_quote('\'', path)], context)?)
            }
            (ast::Expr::Function(call), _) => self.call(argument, call, context)?,
            _ => self.constant(argument, context)?,
        };
        let plan = &planned.plan;
        if let Some(column) = plan.all_out_ref_exprs().first() {
            return Err(self.outer_reference(column));
        }
        if let Some(placeholder) = plan.get_parameter_names()?.iter().min() {
            return Err(self.refuse(format_args!(
                "cannot hold the placeholder {placeholder}. Write the value in its place, or put it \
                 in a table"
            )));
        }
        Ok(planned)
    }

    /// A call of a scalar function if its arguments allow that, and otherwise of a table function.
    fn call(
        &self,
        argument: &ast::Expr,
        call: &ast::Function,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Planned> {
        let name = call.name.0.last().and_then(|part| part.as_ident());
        let name = name
            .map(|name| context.normalize_ident(name.clone()))
            .unwrap_or_default();
        let FunctionArguments::List(arguments) = &call.args else {
            return self.constant(argument, context);
        };
        let provider = context.context_provider();
        let is_scalar = provider.get_function_meta(&name).is_some()
            || provider.get_higher_order_meta(&name).is_some();
        if is_scalar && self.parameter.kind != Kind::Relation {
            let constant = self.constant(argument, context);
            if constant.is_ok() || !(self.is_table_function)(&name) {
                return constant;
            }
        }
        let args = TableFunctionArgs {
            args: arguments.args.clone(),
            settings: None,
        };
        let plan = context.plan(table_factor(call.name.clone(), Some(args)))?;
        Ok(Planned {
            plan,
            is_written: false,
        })
    }

    /// As the operand of `EXISTS`, a query may have many columns and keeps its `ORDER BY`.
    fn query(
        &self,
        query: &ast::Query,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        let exists = ast::Expr::Exists {
            subquery: Box::new(query.clone()),
            negated: false,
        };
        match context.sql_expr_to_logical_expr(exists, &DFSchema::empty())? {
            Expr::Exists(exists) => Ok(Arc::unwrap_or_clone(exists.subquery.subquery)),
            other => Err(self.refuse(format_args!("was planned as {other}, not as a query"))),
        }
    }

    fn table(
        &self,
        name: Vec<Ident>,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        let name = ObjectName::from(name);
        // The planner knows CTEs, which come first, but only those tables that a FROM names.
        context.plan(table_factor(name.clone(), None)).or_else(|_| {
            let table = context.object_name_to_table_reference(name.clone())?;
            let parts = table.to_vec().into_iter().map(lit).collect();
            let source = context.context_provider().get_table_function_source(LOOKUP, parts);
            let source = source.map_err(|error| match error.message().contains(NOT_FOUND) {
                true => self.refuse(format_args!(
                    "names {name}, which is not a table, view or CTE that is known at once. If it is \
                     one, write (SELECT * FROM {name}). A column of the outer query cannot be passed{}",
                    self.for_each_row()
                )),
                false => error,
            });
            LogicalPlanBuilder::scan(table, source?, None)?.build()
        })
    }

    /// A value or a list as a relation of one row, or a list as one of a row an element.
    fn constant(
        &self,
        argument: &ast::Expr,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<Planned> {
        let kind = self.parameter.kind;
        let not_a_relation = || {
            let list = if kind == Kind::Rows {
                ", or a list"
            } else {
                ""
            };
            self.refuse(format_args!(
                "must be a query in parentheses, as in (SELECT ...), or the name of a table, view \
                 or CTE{list}; got {argument}"
            ))
        };
        if kind == Kind::Relation {
            return Err(not_a_relation());
        }
        let value = context.sql_expr_to_logical_expr(argument.clone(), &DFSchema::empty())?;
        if let Some(column) = value.column_refs().iter().min() {
            return Err(self.outer_reference(column));
        }
        let row = LogicalPlanBuilder::empty(true).project([value.alias("value")])?;
        let plan = match row.schema().field(0).data_type() {
            _ if kind == Kind::Sources => row.build(),
            DataType::List(_)
            | DataType::LargeList(_)
            | DataType::FixedSizeList(..)
            | DataType::ListView(_)
            | DataType::LargeListView(_) => {
                let options = UnnestOptions::new().with_preserve_nulls(false);
                row.unnest_column_with_options("value", options)?.build()
            }
            _ => Err(not_a_relation()),
        };
        Ok(Planned {
            plan: plan?,
            is_written: true,
        })
    }

    fn outer_reference(&self, column: impl Display) -> DataFusionError {
        self.refuse(format_args!(
            "refers to {column} of the outer query, but is evaluated only once. Call the function \
             on whole relations, and join its result{}",
            self.for_each_row()
        ))
    }

    /// What to write in place of a call for each row of the outer query.
    fn for_each_row(&self) -> &'static str {
        match self.function.starts_with("graph_") {
            true => ". graph_routes takes a relation of pairs, and graph_closure one of sources",
            false => "",
        }
    }

    fn refuse(&self, fault: impl Display) -> DataFusionError {
        self.parameter.refuse(self.function, fault)
    }
}

fn table_factor(name: ObjectName, args: Option<TableFunctionArgs>) -> TableFactor {
    TableFactor::Table {
        name,
        args,
        alias: None,
        with_hints: vec![],
        version: None,
        with_ordinality: false,
        partitions: vec![],
        json_path: None,
        sample: None,
        index_hints: vec![],
    }
}
