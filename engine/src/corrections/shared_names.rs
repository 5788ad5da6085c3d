//! A filter above a join is applied to the wrong column, if two columns have one name.
//!
//! A physical plan knows no tables, so `a.k` and `b.k` are both `k`, and a filter that is pushed down
//! finds its columns by name. That goes for the filters that a join makes for a Parquet scan too.
//! <https://docs.rs/datafusion-physical-plan/55.3.0/src/datafusion_physical_plan/filter_pushdown.rs.html>
//!
//! So filters are pushed down only within those parts of a plan in which names are unambiguous.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::common::{JoinType, Result};
use datafusion::config::ConfigOptions;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::HashJoinExec;

type SharedRule = Arc<dyn PhysicalOptimizerRule + Send + Sync>;

/// `rule`, confined to such parts if it is one that pushes filters down.
pub(super) fn confined(rule: SharedRule) -> SharedRule {
    match rule.name().starts_with("FilterPushdown") {
        true => Arc::new(Confined(rule)),
        false => rule,
    }
}

#[derive(Debug)]
struct Confined(SharedRule);

impl PhysicalOptimizerRule for Confined {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn schema_check(&self) -> bool {
        self.0.schema_check()
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        config: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_down(|part| {
            // No filter comes into a part from above, so the names of its result do not matter.
            for input in part.children() {
                if input.exists(|node| Ok(is_ambiguous(node)))? {
                    return Ok(Transformed::no(part));
                }
            }
            let pushed = self.0.optimize(part, config)?;
            Ok(Transformed::new(pushed, true, TreeNodeRecursion::Jump))
        })
        .data()
    }
}

fn is_ambiguous(node: &Arc<dyn ExecutionPlan>) -> bool {
    let (schema, mut names) = (node.schema(), HashSet::new());
    if !schema
        .fields()
        .iter()
        .all(|field| names.insert(field.name()))
    {
        return true;
    }
    // A semi join gives a filter on one side's key to whatever has that name on the other.
    node.downcast_ref::<HashJoinExec>().is_some_and(|join| {
        matches!(join.join_type(), JoinType::LeftSemi | JoinType::RightSemi)
            && join.on().iter().any(|(left, right)| {
                let [left, right] = [left, right].map(|key| key.downcast_ref().map(Column::name));
                let has = |side: &Arc<dyn ExecutionPlan>, name: Option<&str>| {
                    name.is_some_and(|name| side.schema().index_of(name).is_ok())
                };
                left != right && (has(join.right(), left) || has(join.left(), right))
            })
    })
}
