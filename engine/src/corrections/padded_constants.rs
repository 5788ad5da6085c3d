//! `a LEFT JOIN (SELECT 1 AS flag ...) ORDER BY flag` is not sorted by `flag`.
//!
//! A column that is constant on one side of an outer join is still taken for constant in the result, where
//! it is NULL in the rows without a match. Sorts, groups and windows then leave it out.
//! <https://docs.rs/datafusion-physical-expr/55.3.0/src/datafusion_physical_expr/equivalence/class.rs.html>

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{JoinType, Result};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_plan::joins::{
    HashJoinExec, NestedLoopJoinExec, PiecewiseMergeJoinExec, SortMergeJoinExec,
};
use datafusion::physical_plan::{
    ExecutionPlan, ExecutionPlanProperties, replace_children_if_necessary,
};

use super::opaque;

type Plan = Arc<dyn ExecutionPlan>;

/// The rule that plans sorts. Those before it can make a column constant, and those after it cannot.
pub(super) const NEXT_RULE: &str = "EnsureRequirements";

pub(super) fn correct(plan: Plan) -> Result<Plan> {
    plan.transform_up(|node| {
        let is_padded = match join_type(node.as_ref()) {
            Some(JoinType::Left) => [false, true],
            Some(JoinType::Right) => [true, false],
            Some(JoinType::Full) => [true, true],
            _ => return Ok(Transformed::no(node)),
        };
        let sides = node.children().into_iter().cloned().zip(is_padded);
        let sides = sides.map(|(side, is_padded)| {
            if is_padded {
                hide_constants(side)
            } else {
                Ok(side)
            }
        });
        let sides = sides.collect::<Result<_>>()?;
        replace_children_if_necessary(node, sides).map(Transformed::yes)
    })
    .data()
}

fn join_type(node: &dyn ExecutionPlan) -> Option<JoinType> {
    (node
        .downcast_ref::<HashJoinExec>()
        .map(|join| *join.join_type()))
    .or_else(|| Some(*node.downcast_ref::<NestedLoopJoinExec>()?.join_type()))
    .or_else(|| Some(node.downcast_ref::<SortMergeJoinExec>()?.join_type()))
    .or_else(|| Some(node.downcast_ref::<PiecewiseMergeJoinExec>()?.join_type()))
}

fn hide_constants(side: Plan) -> Result<Plan> {
    let constants = side.equivalence_properties().constants();
    let columns = constants
        .iter()
        .flat_map(|constant| collect_columns(&constant.expr));
    let hidden: HashSet<_> = columns.map(|column| column.index()).collect();
    if hidden.is_empty() {
        return Ok(side);
    }
    opaque::hide_physical(side, |index| hidden.contains(&index))
}
