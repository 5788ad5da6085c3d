//! A lambda fails, or reads a column in place of its variable, once the optimizer has moved it.
//!
//! A variable is numbered after the columns of the input, and keeps that number where the input is wider.
//! <https://github.com/apache/datafusion/issues/24372>
//!
//! Evaluating needs only that variables come after all columns. So they get numbers that no input reaches.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::physical_expr::expressions::LambdaVariable;
use datafusion::physical_expr::{LexOrdering, PhysicalExpr, PhysicalSortExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::{FilterExec, FilterExecBuilder};
use datafusion::physical_plan::joins::utils::JoinFilter;
use datafusion::physical_plan::joins::{NestedLoopJoinExec, NestedLoopJoinExecBuilder};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::sorts::sort::SortExec;

const PAST_ALL_COLUMNS: usize = 1 << 24;

type Plan = Arc<dyn ExecutionPlan>;

pub(super) fn correct(plan: Plan) -> Result<Plan> {
    plan.transform_up(|node| {
        let has_lambda = node.apply_expressions(&mut |expr| {
            Ok(match expr.exists(|part| Ok(part.is::<LambdaVariable>()))? {
                true => TreeNodeRecursion::Stop,
                false => TreeNodeRecursion::Continue,
            })
        })? == TreeNodeRecursion::Stop;
        match has_lambda {
            true => with_new_numbers(node).map(Transformed::yes),
            false => Ok(Transformed::no(node)),
        }
    })
    .data()
}

/// These are the nodes whose expressions can be moved to a wider input.
fn with_new_numbers(node: Plan) -> Result<Plan> {
    if let Some(projection) = node.downcast_ref::<ProjectionExec>() {
        let columns = projection
            .expr()
            .iter()
            .map(|column| Ok((renumbered(&column.expr)?, column.alias.clone())));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        return Ok(Arc::new(ProjectionExec::try_new(
            columns,
            Arc::clone(projection.input()),
        )?));
    }
    if let Some(filter) = node.downcast_ref::<FilterExec>() {
        let rebuilt =
            FilterExecBuilder::from(filter).with_predicate(renumbered(filter.predicate())?);
        return Ok(Arc::new(rebuilt.build()?));
    }
    if let Some(sort) = node.downcast_ref::<SortExec>() {
        let keys = sort
            .expr()
            .iter()
            .map(|key| Ok(PhysicalSortExpr::new(renumbered(&key.expr)?, key.options)));
        if let Some(keys) = LexOrdering::new(keys.collect::<Result<Vec<_>>>()?) {
            let rebuilt = SortExec::new(keys, Arc::clone(sort.input())).with_fetch(sort.fetch());
            return Ok(Arc::new(
                rebuilt.with_preserve_partitioning(sort.preserve_partitioning()),
            ));
        }
    }
    if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>()
        && let Some(on) = join.filter()
    {
        let on = JoinFilter::new(
            renumbered(on.expression())?,
            on.column_indices().to_vec(),
            Arc::clone(on.schema()),
        );
        return Ok(Arc::new(
            NestedLoopJoinExecBuilder::from(join)
                .with_filter(Some(on))
                .build()?,
        ));
    }
    Ok(node)
}

fn renumbered(expr: &Arc<dyn PhysicalExpr>) -> Result<Arc<dyn PhysicalExpr>> {
    let renumber = |part: Arc<dyn PhysicalExpr>| {
        Ok(match part.downcast_ref::<LambdaVariable>() {
            Some(variable) if variable.index() < PAST_ALL_COLUMNS => {
                let index = PAST_ALL_COLUMNS + variable.index();
                Transformed::yes(
                    Arc::new(LambdaVariable::new(index, Arc::clone(variable.field()))) as _,
                )
            }
            _ => Transformed::no(part),
        })
    };
    Arc::clone(expr).transform_up(renumber).data()
}
