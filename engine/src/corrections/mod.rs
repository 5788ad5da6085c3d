//! Corrections of the faults of DataFusion 55 that give a wrong answer or lose data.
//!
//! Each fault has a file here, and one of the same name in `sql_tests/slt/corrections`. That one
//! must pass with the corrections and fail without them. When an upgrade of DataFusion makes it pass
//! without them, delete the fault's file and its lines below. `busy_joins` and `huge_limits` hang or
//! end a process, so the shell's and Python's tests cover those.

// A file for each fault.
mod bare_from;
mod busy_joins;
mod constant_filters;
mod correlated_subqueries;
mod declared_keys;
mod delete_update;
mod empty_subqueries;
mod failed_writes;
mod float_extremes;
mod float_statistics;
mod grouping_sets;
mod huge_limits;
mod ignored_clauses;
mod in_lists;
mod in_subquery_nulls;
mod inner_sorts;
mod integer_overflow;
mod lambda_variables;
mod lossy_casts;
mod optimizer_failures;
mod padded_constants;
mod replace_table;
mod set_repeats;
mod shared_names;
mod similar_to;
mod sum_overflow;
mod unnest_keys;
mod using_joins;

// What they are made of.
mod marks;
mod opaque;
mod rule;
mod template;

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::error::Result;
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{FunctionRegistry, SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::optimizer::OptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionContext;
use datafusion::sql::parser::Statement;
use datafusion_ragged::async_method;

pub(crate) use replace_table::execute;

use crate::syntax::visit;
use rule::{PhysicalRule, Rule};

/// These see a query before DataFusion's optimizer does.
const FIRST_RULES: [Rule; 9] = [
    Rule("ragged_correlated_subqueries", correlated_subqueries::check),
    Rule("ragged_similar_to", similar_to::refuse),
    Rule("ragged_empty_subqueries", empty_subqueries::correct),
    Rule("ragged_in_lists", in_lists::correct),
    Rule("ragged_in_subquery_nulls", in_subquery_nulls::correct),
    Rule("ragged_inner_sorts", inner_sorts::correct_offsets),
    Rule("ragged_integer_overflow", integer_overflow::correct),
    Rule("ragged_lossy_casts", lossy_casts::correct),
    Rule("ragged_unnest_keys", unnest_keys::correct),
];

/// These come after it, since it looks for its own aggregates by name.
const LAST_RULES: [Rule; 2] = [
    Rule("ragged_float_extremes", float_extremes::correct),
    Rule("ragged_sum_overflow", sum_overflow::correct),
];

const FIRST_PHYSICAL_RULES: [PhysicalRule; 3] = [
    PhysicalRule("ragged_grouping_sets", grouping_sets::correct),
    PhysicalRule("ragged_float_bounds", float_statistics::forget_bounds),
    PhysicalRule("ragged_lambda_variables", lambda_variables::correct),
];

const LAST_PHYSICAL_RULES: [PhysicalRule; 3] = [
    PhysicalRule("ragged_window_orders", optimizer_failures::check_windows),
    PhysicalRule("ragged_float_pruning", float_statistics::stop_pruning),
    PhysicalRule("ragged_huge_limits", huge_limits::correct),
];

/// Corrects DataFusion's wrong answers and lost data in `ctx`, as far as its hooks allow.
///
/// Call it once the session has its own rules and query planner, if it has any.
/// [`sql`](crate::sql) adds the corrections for which there is no hook.
pub fn register_corrections(ctx: &SessionContext) -> Result<()> {
    let mut state = with_corrected_plans(ctx.state())?;
    let mut rules = state.physical_optimizers().to_vec();
    // Not for a cluster, to which its plan could not be sent.
    rules.push(Arc::new(PhysicalRule(
        "ragged_busy_joins",
        busy_joins::pace,
    )));
    state = rebuilt(state).with_physical_optimizer_rules(rules).build();
    *ctx.state_ref().write() = with_corrected_writes(state);
    Ok(())
}

/// `state` with the corrections of queries. A cluster's scheduler needs them as its client does.
#[doc(hidden)]
pub fn with_corrected_plans(mut state: SessionState) -> Result<SessionState> {
    let is_first = |rule: &Arc<dyn OptimizerRule + Send + Sync>| rule.name() == FIRST_RULES[0].0;
    if state.optimizers().iter().any(is_first) {
        return Ok(state);
    }
    inner_sorts::keep(&mut state);
    state.register_relation_planner(Arc::new(unnest_keys::BeforeGrouping))?;
    let own = (state.optimizers().iter().cloned())
        .map(constant_filters::kept_above_aggregates)
        .map(correlated_subqueries::with_clear_refusals)
        .map(delete_update::without_shared_expressions)
        .map(optimizer_failures::explained);
    let mut logical = Vec::from_iter(own);
    logical.splice(..0, FIRST_RULES.map(|rule| Arc::new(rule) as _));
    logical.extend(LAST_RULES.map(|rule| Arc::new(rule) as _));
    let own = state.physical_optimizers().iter().cloned();
    let mut physical = Vec::from_iter(own.map(shared_names::confined));
    let sorting = physical
        .iter()
        .position(|rule| rule.name() == padded_constants::NEXT_RULE);
    let padded = PhysicalRule("ragged_padded_constants", padded_constants::correct);
    physical.insert(sorting.unwrap_or(0), Arc::new(padded));
    physical.splice(..0, FIRST_PHYSICAL_RULES.map(|rule| Arc::new(rule) as _));
    physical.extend(LAST_PHYSICAL_RULES.map(|rule| Arc::new(rule) as _));
    let builder = rebuilt(state)
        .with_optimizer_rules(logical)
        .with_physical_optimizer_rules(physical);
    Ok(builder.build())
}

/// `state` with the corrections of statements that write, around its present query planner.
#[doc(hidden)]
pub fn with_corrected_writes(state: SessionState) -> SessionState {
    let planner = CorrectedPlanner(Arc::clone(state.query_planner()));
    rebuilt(state).with_query_planner(Arc::new(planner)).build()
}

/// Registers the functions that the corrections put into plans, for a process that is sent those.
#[doc(hidden)]
pub fn register_correction_functions(state: &mut SessionState) -> Result<()> {
    let scalar = integer_overflow::functions().into_iter();
    for function in scalar.chain([opaque::function(), failed_writes::partition_key()]) {
        state.register_udf(Arc::new(function))?;
    }
    let aggregates = float_extremes::functions().into_iter();
    for function in aggregates.chain([sum_overflow::function()]) {
        state.register_udaf(Arc::new(function))?;
    }
    Ok(())
}

fn rebuilt(state: SessionState) -> SessionStateBuilder {
    let id = state.session_id().to_owned();
    SessionStateBuilder::new_from_existing(state).with_session_id(id)
}

/// Plans `statement` with the corrections that need its syntax tree, for which there is no hook.
pub(crate) async fn plan_statement(
    state: &mut SessionState,
    mut statement: Statement,
) -> Result<LogicalPlan> {
    let definition = marks::view_definition(&statement);
    if let Some(refusal) = visit(&mut statement, &mut ignored_clauses::Refuse) {
        return Err(refusal);
    }
    visit(&mut statement, &mut bare_from::SelectAll);
    visit(&mut statement, &mut marks::Mark);
    inner_sorts::keep(state);
    state.register_relation_planner(Arc::new(marks::MarkPlanner::default()))?;
    let mut plan = state.statement_to_plan(statement).await?;
    marks::restore_definition(&mut plan, definition);
    declared_keys::forget(&mut plan);
    Ok(plan)
}

#[derive(Debug)]
struct CorrectedPlanner(Arc<dyn QueryPlanner + Send + Sync>);

impl CorrectedPlanner {
    async fn plan(
        &self,
        plan: &LogicalPlan,
        session: &dyn Session,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        correlated_subqueries::check_all_are_joins(plan)?;
        if delete_update::is_in(plan) {
            return delete_update::plan(plan, session, self.0.as_ref()).await;
        }
        let physical = failed_writes::plan(plan, session, self.0.as_ref()).await;
        physical.map_err(optimizer_failures::explain_physical)
    }
}

impl QueryPlanner for CorrectedPlanner {
    async_method!(CorrectedPlanner::plan as create_physical_plan<'plan, 'session>(
        plan: &'a LogicalPlan,
        session: &'a dyn Session
    ) -> Arc<dyn ExecutionPlan>);
}
