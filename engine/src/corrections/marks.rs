//! Reaching the planning of one query, for which DataFusion has no hook.
//!
//! It does have a hook for a relation in `FROM`. So a query that needs a correction is wrapped as
//! `SELECT * FROM (query) AS mark`, and [`MarkPlanner`] plans what has that alias.

use std::ops::ControlFlow;

use datafusion::common::Result;
use datafusion::logical_expr::planner::{
    PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning,
};
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, Query, Select, SetExpr, TableFactor, VisitorMut};

use super::template::parsed;
use super::{set_repeats, using_joins};

const MARK: &str = "__ragged_corrected";

/// Wraps each query that needs it.
pub(super) struct Mark;

impl VisitorMut for Mark {
    type Break = ();

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<()> {
        if let Some(inner) = mark(&mut query.body) {
            // These may name columns of the `FROM` that the result does not have.
            if matches!(*inner.body, SetExpr::Select(_)) {
                inner.order_by = query.order_by.take();
                inner.limit_clause = query.limit_clause.take();
            }
        }
        ControlFlow::Continue(())
    }
}

/// Wraps those operands of `body` that need it, and then `body`. Returns the query that then holds it.
fn mark(body: &mut SetExpr) -> Option<&mut Query> {
    if let SetExpr::SetOperation { left, right, .. } = body {
        mark(left);
        mark(right);
    }
    let into = match body {
        SetExpr::Select(select) => using_joins::is_in(select).then(|| select.into.take())?,
        _ => set_repeats::counts_repeats(body).then_some(None)?,
    };
    let wrapper = parsed(&format!("SELECT * FROM (SELECT 1) AS {MARK}"));
    let wrapped = std::mem::replace(body, *wrapper.body);
    let SetExpr::Select(outer) = body else {
        return None;
    };
    outer.into = into;
    let inner = derived_query(outer)?;
    *inner.body = wrapped;
    Some(inner)
}

fn derived_query(select: &mut Select) -> Option<&mut Query> {
    match &mut select.from.first_mut()?.relation {
        TableFactor::Derived { subquery, .. } => Some(subquery),
        _ => None,
    }
}

/// Plans the marked queries of one statement.
#[derive(Debug, Default)]
pub(super) struct MarkPlanner(using_joins::PlannedTables);

impl RelationPlanner for MarkPlanner {
    fn plan_relation(
        &self,
        mut relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        let plan = if let Some(plan) = self.0.get(&relation) {
            plan
        } else if let TableFactor::Derived {
            subquery, alias, ..
        } = &mut relation
            && alias.take_if(|alias| alias.name.value == MARK).is_some()
        {
            if set_repeats::counts_repeats(&subquery.body) {
                set_repeats::number(context.plan(relation)?)?
            } else {
                using_joins::plan(subquery.clone(), &self.0, context)?
            }
        } else {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        };
        let planned = PlannedRelation::new(plan, None);
        Ok(RelationPlanning::Planned(Box::new(planned)))
    }
}

/// The text of a `CREATE VIEW`, taken before it has marks.
pub(super) fn view_definition(statement: &Statement) -> Option<String> {
    matches!(statement, Statement::Statement(inner) if matches!(**inner, ast::Statement::CreateView(_)))
        .then(|| statement.to_string())
}

pub(super) fn restore_definition(plan: &mut LogicalPlan, definition: Option<String>) {
    if let LogicalPlan::Ddl(DdlStatement::CreateView(view)) = plan {
        view.definition = definition;
    }
}
