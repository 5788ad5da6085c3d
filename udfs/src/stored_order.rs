//! Giving an `array_agg` the order of its rows, where one of our functions counts positions in it.
//!
//! Without `ORDER BY`, DataFusion collects rows in whatever order its threads deliver them. A word's id
//! in such a vocabulary would change from run to run. So the rows are numbered as `list_diff` numbers
//! those of its `x`, and the aggregate is ordered by that number.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result, plan_datafusion_err, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, LogicalPlanBuilder, ident, lit};
use datafusion::optimizer::{OptimizerConfig, OptimizerRule};

use crate::diff::difference::TABLE_DIFF;
use crate::table::plan::call::Call;

/// The name of the optimizer rule.
pub(crate) const STORED_ORDER_RULE: &str = "ragged_stored_order";

/// Each function whose result holds or follows positions, and the arguments that those are in.
const POSITIONAL: [(&str, &[usize]); 5] = [
    ("list_lookup", &[1]),
    ("list_gather", &[0, 1]),
    ("list_diff_idx", &[0]),
    ("list_keep_idx", &[0]),
    ("str_pack", &[0]),
];

const POSITION: &str = "__ragged_position";

#[derive(Debug)]
pub(crate) struct StoredOrder;

impl OptimizerRule for StoredOrder {
    fn name(&self) -> &str {
        STORED_ORDER_RULE
    }

    fn rewrite(
        &self,
        plan: LogicalPlan,
        config: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        // The names of the columns that such an argument is made from. Two columns that share a name
        // are both taken for it, which only orders an aggregate that could have done without.
        let mut feeding = HashSet::new();
        plan.transform_down_with_subqueries(|node| {
            add_feeding_columns(&node, &mut feeding)?;
            match node {
                LogicalPlan::Aggregate(aggregate) if !feeding.is_empty() => {
                    in_stored_order(aggregate, &feeding, &config.options())
                }
                other => Ok(Transformed::no(other)),
            }
        })
    }
}

fn add_feeding_columns(node: &LogicalPlan, feeding: &mut HashSet<String>) -> Result<()> {
    let mut arguments = Vec::new();
    node.apply_expressions(|expr| {
        if !feeding.is_empty() && feeding.contains(&expr.qualified_name().1) {
            arguments.push(expr.clone());
        }
        expr.apply(|expr| {
            if let Expr::ScalarFunction(call) = expr
                && let Some((_, at)) = POSITIONAL.iter().find(|(name, _)| *name == call.name())
            {
                arguments.extend(at.iter().filter_map(|at| call.args.get(*at)).cloned());
            }
            Ok(TreeNodeRecursion::Continue)
        })
    })?;
    for argument in arguments {
        argument.apply(|expr| {
            feeding.extend(match expr {
                Expr::Column(column) => Some(column.name.clone()),
                Expr::ScalarSubquery(query) => {
                    Some(query.subquery.schema().field(0).name().clone())
                }
                _ => None,
            });
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    // These give their inputs' columns under other names.
    if matches!(node, LogicalPlan::Union(_) | LogicalPlan::SubqueryAlias(_)) {
        for input in node.inputs() {
            for (outer, inner) in node.schema().fields().iter().zip(input.schema().fields()) {
                if feeding.contains(outer.name()) {
                    feeding.insert(inner.name().clone());
                }
            }
        }
    }
    Ok(())
}

fn in_stored_order(
    mut aggregate: Aggregate,
    feeding: &HashSet<String>,
    options: &ConfigOptions,
) -> Result<Transformed<LogicalPlan>> {
    let mut has_changed = false;
    for expr in &mut aggregate.aggr_expr {
        let name = expr.qualified_name().1;
        if let Expr::AggregateFunction(mut call) = expr.clone().unalias_nested().data
            && call.func.name() == "array_agg"
            && call.params.order_by.is_empty()
            && feeding.contains(&name)
        {
            if call.params.distinct || !has_order(&aggregate.input) {
                return plan_err!("{NEEDS_ORDER}");
            }
            call.params.order_by = vec![ident(POSITION).sort(true, false)];
            (*expr, has_changed) = (Expr::AggregateFunction(call).alias(name), true);
        }
    }
    if has_changed {
        let rows = numbered(Arc::unwrap_or_clone(aggregate.input), options);
        aggregate.input = Arc::new(rows.map_err(|_| plan_datafusion_err!("{NEEDS_ORDER}"))?);
    }
    Ok(Transformed::new_transformed(
        LogicalPlan::Aggregate(aggregate),
        has_changed,
    ))
}

/// Whether `rows` are sorted, or come as they are stored. A join or a `GROUP BY` gives them in any order.
fn has_order(rows: &LogicalPlan) -> bool {
    match rows {
        LogicalPlan::Sort(_) => true,
        LogicalPlan::Aggregate(_) | LogicalPlan::Distinct(_) | LogicalPlan::Join(_) => {
            rows.max_rows().is_some_and(|count| count <= 1)
        }
        other => other.inputs().into_iter().all(has_order),
    }
}

const NEEDS_ORDER: &str = "array_agg gives its elements in no certain order here, and their positions matter. \
    Write ORDER BY inside it, as in array_agg(value ORDER BY idx)";

/// `rows` with one more column, [`POSITION`]. Fails if they cannot be planned by themselves.
fn numbered(rows: LogicalPlan, options: &ConfigOptions) -> Result<LogicalPlan> {
    if !rows.all_out_ref_exprs().is_empty() || !rows.get_parameter_names()?.is_empty() {
        return plan_err!("the rows depend on the query around them");
    }
    let (columns, passing) = (rows.schema().columns(), |i: usize| format!("column_{i}"));
    let renamed =
        (columns.iter().enumerate()).map(|(i, c)| Expr::from(c.clone()).alias(passing(i)));
    let x =
        LogicalPlanBuilder::from(rows).project([lit(0).alias("key")].into_iter().chain(renamed))?;
    let absent = LogicalPlanBuilder::empty(true).project([lit(1)])?;
    let inputs = vec![x.build()?, absent.build()?];
    let all = Call::try_new(TABLE_DIFF.invoke([])?, inputs, options)?.into_plan()?;
    let restore =
        |(i, Column { relation, name, .. })| ident(passing(i)).alias_qualified(relation, name);
    let restored = columns.into_iter().enumerate().map(restore);
    LogicalPlanBuilder::from(all)
        .project(restored.chain([ident("idx").alias(POSITION)]))?
        .build()
}
