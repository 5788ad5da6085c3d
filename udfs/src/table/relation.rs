//! Planning one argument of a table function.

use std::fmt::Display;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::{
    DFSchema, DataFusionError, Result, TableReference, UnnestOptions, plan_datafusion_err, plan_err,
};
use datafusion::logical_expr::planner::RelationPlannerContext;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use datafusion::sql::sqlparser::ast::{self, Ident, ObjectName, TableFactor, Value};
use futures::FutureExt;

use super::catalogue::Kind;

pub(super) struct Parameter {
    pub(super) function: &'static str,
    pub(super) name: &'static str,
    pub(super) kind: Kind,
}

impl Parameter {
    pub(super) fn text(&self, argument: &ast::Expr) -> Result<String> {
        match argument {
            ast::Expr::Value(literal) => literal.value.clone().into_string(),
            _ => None,
        }
        .ok_or_else(|| self.refuse(format_args!("must be a string literal, got {argument}")))
    }

    pub(super) fn plan(
        &self,
        argument: &ast::Expr,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        let plan = match argument {
            ast::Expr::Nested(inner) => return self.plan(inner, context),
            ast::Expr::Subquery(query) => self.query(query, context)?,
            ast::Expr::Identifier(name) => self.table(vec![name.clone()], context)?,
            ast::Expr::CompoundIdentifier(name) => self.table(name.clone(), context)?,
            constant => self.constant(constant, context)?,
        };
        if let Some(column) = plan.all_out_ref_exprs().first() {
            return Err(self.outer_reference(column));
        }
        if let Some(placeholder) = plan.get_parameter_names()?.iter().min() {
            return Err(self.refuse(format_args!(
                "cannot hold the placeholder {placeholder}. Write the value in its place, or put it \
                 in a table"
            )));
        }
        Ok(plan)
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
        let known = context.plan(TableFactor::Table {
            name: name.clone(),
            alias: None,
            args: None,
            with_hints: vec![],
            version: None,
            with_ordinality: false,
            partitions: vec![],
            json_path: None,
            sample: None,
            index_hints: vec![],
        });
        known.or_else(|_| {
            let table = context.object_name_to_table_reference(name.clone())?;
            let parts = table.to_vec().into_iter().map(lit).collect();
            let source = context.context_provider().get_table_function_source(LOOKUP, parts).map_err(|_| {
                self.refuse(format_args!(
                    "names {name}, which is not a table, view or CTE that is known at once. If it is \
                     one, write (SELECT * FROM {name}). A column of the outer query cannot be passed"
                ))
            })?;
            LogicalPlanBuilder::scan(table, source, None)?.build()
        })
    }

    /// A value or a list as a relation of one row, or a list as one of a row an element.
    fn constant(
        &self,
        argument: &ast::Expr,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<LogicalPlan> {
        let not_a_relation = || {
            let list = if self.kind == Kind::Column {
                ", or a list"
            } else {
                ""
            };
            let query = match argument {
                ast::Expr::Value(file) if matches!(file.value, Value::SingleQuotedString(_)) => {
                    format!("* FROM {file}")
                }
                _ => "...".to_owned(),
            };
            self.refuse(format_args!(
                "must be a query in parentheses, as in (SELECT {query}), or the name of a table, view \
                 or CTE{list}; got {argument}"
            ))
        };
        if self.kind == Kind::Relation {
            return Err(not_a_relation());
        }
        let value = context.sql_expr_to_logical_expr(argument.clone(), &DFSchema::empty())?;
        if let Some(column) = value.column_refs().iter().min() {
            return Err(self.outer_reference(column));
        }
        let row = LogicalPlanBuilder::empty(true).project([value.alias("value")])?;
        match row.schema().field(0).data_type() {
            _ if self.kind == Kind::Sources => row.build(),
            DataType::List(_)
            | DataType::LargeList(_)
            | DataType::FixedSizeList(..)
            | DataType::ListView(_)
            | DataType::LargeListView(_) => {
                let options = UnnestOptions::new().with_preserve_nulls(false);
                row.unnest_column_with_options("value", options)?.build()
            }
            _ => Err(not_a_relation()),
        }
    }

    fn outer_reference(&self, column: impl Display) -> DataFusionError {
        self.refuse(format_args!(
            "refers to {column} of the outer query, but is evaluated only once. Call the function \
             on whole relations, and join its result"
        ))
    }

    fn refuse(&self, fault: impl Display) -> DataFusionError {
        plan_datafusion_err!("{}: `{}` {fault}", self.function, self.name)
    }
}

/// The name of [`CatalogLookup`].
pub(super) const LOOKUP: &str = "__ragged_table";

/// Finds a table by the parts of its name. A relation planner can reach the session's catalog only
/// through a table function.
#[derive(Debug)]
pub(super) struct CatalogLookup;

impl TableFunctionImpl for CatalogLookup {
    fn call_with_args(&self, args: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        let parts = args
            .exprs()
            .iter()
            .map(|part| part.as_literal()?.try_as_str()?);
        let table = match parts.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[table]) => TableReference::bare(table),
            Some(&[schema, table]) => TableReference::partial(schema, table),
            Some(&[catalog, schema, table]) => TableReference::full(catalog, schema, table),
            _ => return plan_err!("{LOOKUP} takes the parts of a table's name"),
        };
        let defaults = &args.session().config_options().catalog;
        let table = table.resolve(&defaults.default_catalog, &defaults.default_schema);
        let catalog = args.session().catalog_list().catalog(&table.catalog);
        let schema = catalog.and_then(|catalog| catalog.schema(&table.schema));
        // Planning is not async, so a catalog that has to wait counts as not having the table.
        let found = schema.and_then(|schema| schema.table(&table.table).now_or_never());
        found
            .transpose()?
            .flatten()
            .ok_or_else(|| plan_datafusion_err!("table '{table}' not found"))
    }
}
