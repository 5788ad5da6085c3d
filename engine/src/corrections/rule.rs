//! A function of a plan as an optimizer rule, and the walk over expressions that most of them need.
//!
//! These are optimizer rules and not analyzer rules, since `PREPARE` runs the optimizer alone. The
//! optimizer makes several passes, so each must leave its own result as it is.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{AggregateUDF, Expr, LogicalPlan, WindowFunctionDefinition};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

/// A plan, and whether it differs from the one before.
pub(super) type Rewritten = Result<Transformed<LogicalPlan>>;

/// A name, and a function of a whole plan.
#[derive(Debug)]
pub(super) struct Rule(
    pub(super) &'static str,
    pub(super) fn(LogicalPlan) -> Rewritten,
);

impl OptimizerRule for Rule {
    fn name(&self) -> &str {
        self.0
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Rewritten {
        self.1(plan)
    }
}

pub(super) type SharedRule = Arc<dyn OptimizerRule + Send + Sync>;

/// Is given a plan, and one of DataFusion's rules as a function.
type Wrapper = fn(LogicalPlan, &dyn Fn(LogicalPlan) -> Rewritten) -> Rewritten;

/// `rule` under its own name, but called through `wrapper`.
pub(super) fn around(rule: SharedRule, wrapper: Wrapper) -> SharedRule {
    Arc::new(Wrapped(rule, wrapper))
}

#[derive(Debug)]
struct Wrapped(SharedRule, Wrapper);

impl OptimizerRule for Wrapped {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Rewritten {
        self.1(plan, &|plan| self.0.rewrite(plan, config))
    }
}

type Plan = Arc<dyn ExecutionPlan>;

/// A name, and a function of a whole physical plan.
#[derive(Debug)]
pub(super) struct PhysicalRule(pub(super) &'static str, pub(super) fn(Plan) -> Result<Plan>);

impl PhysicalOptimizerRule for PhysicalRule {
    fn name(&self) -> &str {
        self.0
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.1(plan)
    }
}

/// Rewrites each outermost expression of `plan`, given the columns that it sees. Names stay as they are.
pub(super) fn rewrite_expressions(
    plan: LogicalPlan,
    rewrite: impl Fn(Expr, &DFSchema) -> Result<Transformed<Expr>>,
) -> Rewritten {
    plan.transform_up_with_subqueries(|node| {
        // A scan has only filters that were rewritten before they were pushed into it.
        if matches!(node, LogicalPlan::TableScan(_)) {
            return Ok(Transformed::no(node));
        }
        let (schema, names) = (merge_schema(&node.inputs()), NamePreserver::new(&node));
        let rewrite_named = |expr: Expr| {
            let name = names.save(&expr);
            Ok(rewrite(expr, &schema)?.update_data(|expr| name.restore(expr)))
        };
        node.map_expressions(|expr| match expr {
            // Each of its members is a column of the result.
            Expr::GroupingSet(_) => expr.map_children(rewrite_named),
            _ => rewrite_named(expr),
        })
    })
}

/// The function and the arguments of an aggregate, over groups or over a window.
pub(super) fn aggregate_call(expr: &mut Expr) -> Option<(&mut Arc<AggregateUDF>, &[Expr])> {
    match expr {
        Expr::AggregateFunction(call) => Some((&mut call.func, &call.params.args)),
        Expr::WindowFunction(call) => match &mut call.fun {
            WindowFunctionDefinition::AggregateUDF(function) => Some((function, &call.params.args)),
            WindowFunctionDefinition::WindowUDF(_) => None,
        },
        _ => None,
    }
}
