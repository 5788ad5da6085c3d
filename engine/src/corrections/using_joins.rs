//! After a join with `USING` or `NATURAL`, the shared column may come from the side that has no row.
//!
//! `*` keeps the key of the table whose name sorts first, in that table's place. A bare `k` is the
//! left table's even in a `RIGHT` or `FULL` join, and inside a subquery it can be the outer query's.
//! <https://github.com/apache/datafusion/issues/22881>
//!
//! So such a join is spelled out with `ON`, and `*` and `k` with the columns that they mean.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use datafusion::common::{Column, Result, plan_err};
use datafusion::logical_expr::planner::RelationPlannerContext;
use datafusion::logical_expr::{self, LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, ExcludeSelectItem, Expr, Function, FunctionArg, FunctionArgumentList,
    FunctionArguments, Ident, Join, JoinConstraint, JoinOperator, ObjectName, Query, Select,
    SelectItem, SetExpr, TableFactor, TableWithJoins, Value, VisitMut, VisitorMut,
    WildcardAdditionalOptions,
};

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::Parser;

use super::template::parsed;

const PLANNED: &str = "__ragged_planned_";

/// The key of a `FULL` join is neither side's. A plan cannot have a `k` of no table beside `l.k`, so
/// it is given this table. SQL cannot say that, so it is first planned with this before its name.
const JOINED: &str = "__joined";

/// Whether `select` has such a join in its own `FROM`.
pub(super) fn is_in(select: &mut Select) -> bool {
    select.from.iter_mut().any(has_shared_keys)
}

fn has_shared_keys(table: &mut TableWithJoins) -> bool {
    let is_within = |factor: &mut TableFactor| match factor {
        TableFactor::NestedJoin {
            table_with_joins, ..
        } => has_shared_keys(table_with_joins),
        _ => false,
    };
    is_within(&mut table.relation)
        || table.joins.iter_mut().any(|join| {
            use JoinConstraint::{Natural, Using};
            let constraint = kind_and_constraint(&mut join.join_operator);
            matches!(constraint, Some((_, Using(_) | Natural))) || is_within(&mut join.relation)
        })
}

/// Which side a join's key comes from, and which sides' columns it has.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Left,
    Right,
    Full,
    OnlyLeft,
    OnlyRight,
}

fn kind_and_constraint(operator: &mut JoinOperator) -> Option<(Kind, &mut JoinConstraint)> {
    use JoinOperator::*;
    Some(match operator {
        Join(on) | Inner(on) | Left(on) | LeftOuter(on) => (Kind::Left, on),
        Right(on) | RightOuter(on) => (Kind::Right, on),
        FullOuter(on) => (Kind::Full, on),
        LeftSemi(on) | LeftAnti(on) => (Kind::OnlyLeft, on),
        RightSemi(on) | RightAnti(on) => (Kind::OnlyRight, on),
        _ => return None,
    })
}

/// Tables that were planned to learn their columns. Planning one again could read its file again.
#[derive(Debug, Default)]
pub(super) struct PlannedTables(Mutex<Vec<LogicalPlan>>);

impl PlannedTables {
    /// Keeps `plan`, and returns a name that stands for it.
    fn insert(&self, mut plan: LogicalPlan) -> Result<(TableFactor, Vec<Column>)> {
        let mut plans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let name = format!("{PLANNED}{}", plans.len());
        if plan.schema().iter().any(|(table, _)| table.is_none()) {
            plan = LogicalPlanBuilder::from(plan).alias(&name)?.build()?;
        }
        let columns = plan.schema().columns();
        plans.push(plan);
        let factor = Parser::new(&GenericDialect)
            .try_with_sql(&name)?
            .parse_table_factor()?;
        Ok((factor, columns))
    }

    pub(super) fn get(&self, factor: &TableFactor) -> Option<LogicalPlan> {
        let TableFactor::Table { name, .. } = factor else {
            return None;
        };
        let number = name.0.first()?.as_ident()?.value.strip_prefix(PLANNED)?;
        let plans = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        plans.get(number.parse::<usize>().ok()?).cloned()
    }
}

/// A column that `*` gives.
#[derive(Clone)]
struct Visible {
    name: String,
    value: Expr,
    is_key: bool,
}

impl Visible {
    fn new(column: Column) -> Self {
        let table = column.relation.iter().flat_map(|table| table.to_vec());
        let parts = table.chain([column.name.clone()]).map(quoted);
        Self {
            value: Expr::CompoundIdentifier(parts.collect()),
            name: column.name,
            is_key: false,
        }
    }

    fn into_item(self) -> SelectItem {
        match self.value {
            Expr::CompoundIdentifier(_) => SelectItem::UnnamedExpr(self.value),
            expr => SelectItem::ExprWithAlias {
                expr,
                alias: quoted(format!("{JOINED}.{}", self.name)),
            },
        }
    }
}

fn quoted(name: String) -> Ident {
    Ident::with_quote('"', name)
}

/// Plans `query`, whose body is a `SELECT` with such a join.
pub(super) fn plan(
    mut query: Box<Query>,
    planned: &PlannedTables,
    context: &mut dyn RelationPlannerContext,
) -> Result<LogicalPlan> {
    spell_out(&mut query, planned, context)?;
    let plan = context.plan(TableFactor::Derived {
        lateral: false,
        subquery: query,
        alias: None,
        sample: None,
    })?;
    let columns = plan.schema().columns().into_iter().map(|column| {
        let value = logical_expr::Expr::Column(column.clone());
        match column.name.split_once('.') {
            Some((JOINED, name)) => value.alias_qualified(Some(JOINED), name),
            _ => value,
        }
    });
    LogicalPlanBuilder::from(plan).project(columns)?.build()
}

/// Rewrites `query` so that no join in its `FROM` shares a column.
fn spell_out(
    query: &mut Query,
    planned: &PlannedTables,
    context: &mut dyn RelationPlannerContext,
) -> Result<()> {
    let SetExpr::Select(select) = query.body.as_mut() else {
        return Ok(());
    };
    let mut scope = Scope {
        planned,
        context,
        tables: Vec::new(),
        width: 0,
    };
    let (mut from, mut visible) = (std::mem::take(&mut select.from), Vec::new());
    for table in &mut from {
        visible.extend(scope.join_all(table)?);
    }
    let mut items = Vec::new();
    for item in std::mem::take(&mut select.projection) {
        match item {
            SelectItem::Wildcard(options) if options.opt_rename.is_none() => {
                items.extend(scope.expand(&visible, options)?);
            }
            SelectItem::UnnamedExpr(Expr::Identifier(name))
                if let Some(key) = scope.key(&visible, &name) =>
            {
                items.push(key.clone().into_item());
            }
            other => items.push(other),
        }
    }
    select.projection = items;
    scope.resolve(select, &visible);
    select.from = from;
    // In `ORDER BY`, a name is first of all a column of the result.
    for item in &select.projection {
        let name = match item {
            SelectItem::ExprWithAlias { alias, .. } => Some(alias),
            SelectItem::UnnamedExpr(Expr::CompoundIdentifier(parts)) => parts.last(),
            _ => None,
        };
        let name = name.map(|name| scope.context.normalize_ident(name.clone()));
        visible.retain(|column| Some(&column.name) != name.as_ref());
    }
    scope.resolve(&mut query.order_by, &visible);
    Ok(())
}

/// One `FROM`, as far as it has been read.
struct Scope<'a> {
    planned: &'a PlannedTables,
    context: &'a mut dyn RelationPlannerContext,
    /// The tables so far, which a lateral one may refer to, and the number of their columns.
    tables: Vec<TableFactor>,
    width: usize,
}

impl Scope<'_> {
    fn join_all(&mut self, table: &mut TableWithJoins) -> Result<Vec<Visible>> {
        let mut left = self.columns(&mut table.relation)?;
        for join in &mut table.joins {
            let mut right = self.columns(&mut join.relation)?;
            let Some((kind, constraint)) = kind_and_constraint(&mut join.join_operator) else {
                left.extend(right);
                continue;
            };
            let keys = match constraint {
                JoinConstraint::Using(names) => names.iter().map(|key| self.name(key)).collect(),
                JoinConstraint::Natural => (left.iter().map(|column| column.name.clone()))
                    .filter(|name| right.iter().any(|column| column.name == *name))
                    .collect(),
                _ => {
                    self.resolve(constraint, &[&left[..], &right].concat());
                    Vec::new()
                }
            };
            let mut condition = Vec::new();
            for key in &keys {
                let (l, r) = (find(&left, key, "left")?, find(&right, key, "right")?);
                let sides = [left[l].value.clone(), right[r].value.clone()];
                condition.push(binary(
                    sides[0].clone(),
                    BinaryOperator::Eq,
                    sides[1].clone(),
                ));
                match kind {
                    Kind::OnlyLeft | Kind::OnlyRight => continue,
                    Kind::Left => {}
                    Kind::Right => left[l].value = sides[1].clone(),
                    Kind::Full => left[l].value = coalesce(sides),
                }
                left[l].is_key = true;
                right.remove(r);
            }
            if matches!(
                constraint,
                JoinConstraint::Using(_) | JoinConstraint::Natural
            ) {
                let all = (condition.into_iter()).reduce(|a, b| binary(a, BinaryOperator::And, b));
                *constraint = JoinConstraint::On(all.unwrap_or(Expr::value(Value::Boolean(true))));
            }
            match kind {
                Kind::OnlyLeft => {}
                Kind::OnlyRight => left = right,
                _ => left.extend(right),
            }
        }
        Ok(left)
    }

    /// Plans `factor`, and leaves in its place what need not be planned again.
    fn columns(&mut self, factor: &mut TableFactor) -> Result<Vec<Visible>> {
        let columns = match factor {
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => return self.join_all(table_with_joins),
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => {
                let mut subquery = parsed("SELECT * FROM t");
                if let SetExpr::Select(select) = subquery.body.as_mut() {
                    select.from = vec![table_with_joins.as_ref().clone()];
                }
                let (name, _) = self
                    .planned
                    .insert(plan(subquery, self.planned, self.context)?)?;
                let alias = alias.take();
                *factor = TableFactor::NestedJoin {
                    table_with_joins: Box::new(TableWithJoins {
                        relation: name,
                        joins: Vec::new(),
                    }),
                    alias,
                };
                self.plan_once(factor)?
            }
            TableFactor::Derived { lateral: true, .. }
            | TableFactor::Function { lateral: true, .. }
            | TableFactor::UNNEST { .. }
                if !self.tables.is_empty() =>
            {
                let after_the_others = cross_join(&self.tables, factor);
                let mut all = self.context.plan(after_the_others)?.schema().columns();
                all.split_off(self.width)
            }
            _ => self.plan_once(factor)?,
        };
        self.tables.push(factor.clone());
        self.width += columns.len();
        Ok(columns.into_iter().map(Visible::new).collect())
    }

    fn plan_once(&mut self, factor: &mut TableFactor) -> Result<Vec<Column>> {
        let (name, columns) = self.planned.insert(self.context.plan(factor.clone())?)?;
        *factor = name;
        Ok(columns)
    }

    /// The columns of `*`, after its `EXCLUDE`, `EXCEPT` and `REPLACE`.
    fn expand(
        &self,
        visible: &[Visible],
        options: WildcardAdditionalOptions,
    ) -> Result<Vec<SelectItem>> {
        let mut excluded = match options.opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => vec![name],
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => Vec::new(),
        };
        if let Some(except) = options.opt_except {
            excluded.push(vec![except.first_element].into());
            excluded.extend((except.additional_elements.into_iter()).map(|name| vec![name].into()));
        }
        let mut columns = visible.to_vec();
        for name in excluded.iter().map(|name| self.name(name)) {
            if !visible.iter().any(|column| column.name == name) {
                return plan_err!("`*` has no column {name} to leave out");
            }
            columns.retain(|column| column.name != name);
        }
        for replacement in options.opt_replace.into_iter().flat_map(|all| all.items) {
            let name = self.context.normalize_ident(replacement.column_name);
            for column in columns.iter_mut().filter(|column| column.name == name) {
                column.value = Expr::Nested(Box::new(replacement.expr.clone()));
            }
        }
        Ok(columns.into_iter().map(Visible::into_item).collect())
    }

    fn name(&self, name: &ObjectName) -> String {
        match &name.0[..] {
            [part] if let Some(name) = part.as_ident() => {
                self.context.normalize_ident(name.clone())
            }
            _ => name.to_string(),
        }
    }

    /// The shared key that `name` means, if it means one.
    fn key<'v>(&self, visible: &'v [Visible], name: &Ident) -> Option<&'v Visible> {
        let name = self.context.normalize_ident(name.clone());
        let mut named = visible.iter().filter(|column| column.name == name);
        named
            .next()
            .filter(|key| key.is_key && named.next().is_none())
    }

    /// Replaces each bare name of a key in `tree`.
    fn resolve(&self, tree: &mut impl VisitMut, visible: &[Visible]) {
        let _ = tree.visit(&mut Keys {
            scope: self,
            visible,
            subqueries: 0,
            lambda_parameters: Vec::new(),
        });
    }
}

/// Leaves alone the names in subqueries and those that a lambda binds, which have scopes of their own.
struct Keys<'a, 'b> {
    scope: &'a Scope<'b>,
    visible: &'a [Visible],
    subqueries: usize,
    lambda_parameters: Vec<Ident>,
}

impl VisitorMut for Keys<'_, '_> {
    type Break = ();

    fn pre_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.subqueries += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<()> {
        self.subqueries -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        if let Expr::Lambda(lambda) = expr {
            let names = lambda.params.iter().map(|parameter| parameter.name.clone());
            self.lambda_parameters.extend(names);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        match expr {
            Expr::Lambda(lambda) => {
                let outer = self.lambda_parameters.len() - lambda.params.len();
                self.lambda_parameters.truncate(outer);
            }
            Expr::Identifier(name)
                if self.subqueries == 0
                    && !self.lambda_parameters.contains(name)
                    && let Some(key) = self.scope.key(self.visible, name) =>
            {
                *expr = key.value.clone();
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn find(columns: &[Visible], key: &str, side: &str) -> Result<usize> {
    match Vec::from_iter((0..columns.len()).filter(|at| columns[*at].name == key))[..] {
        [at] => Ok(at),
        [] => plan_err!("the {side} side of the join has no column {key}"),
        _ => plan_err!("the {side} side of the join has several columns {key}. Join with ON"),
    }
}

fn binary(left: Expr, op: BinaryOperator, right: Expr) -> Expr {
    let (left, right) = (Box::new(left), Box::new(right));
    Expr::BinaryOp { left, op, right }
}

fn coalesce(sides: [Expr; 2]) -> Expr {
    Expr::Function(Function {
        name: vec![Ident::new("coalesce")].into(),
        args: FunctionArguments::List(FunctionArgumentList {
            args: sides.map(|side| FunctionArg::Unnamed(side.into())).into(),
            duplicate_treatment: None,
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

/// `tables` is not empty.
fn cross_join(tables: &[TableFactor], last: &TableFactor) -> TableFactor {
    let joins = tables[1..].iter().chain([last]).map(|relation| Join {
        relation: relation.clone(),
        global: false,
        join_operator: JoinOperator::CrossJoin(JoinConstraint::None),
    });
    TableFactor::NestedJoin {
        table_with_joins: Box::new(TableWithJoins {
            relation: tables[0].clone(),
            joins: joins.collect(),
        }),
        alias: None,
    }
}
