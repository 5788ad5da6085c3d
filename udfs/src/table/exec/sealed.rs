//! Hiding a finished plan from the optimizer of the query around it.
//!
//! An argument is planned and optimized as a query of its own. DataFusion's physical rules are not
//! safe to run twice: they fail on a join that has its dynamic filter, and drop a sort under an
//! `OFFSET`. A leaf would hide the plan from `EXPLAIN` too. So each node gets an inert stand-in,
//! which shows that node's name and metrics, but which no rule recognizes or can change.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};

/// `plan`, which runs as it is whatever an optimizer does.
pub fn seal(plan: Arc<dyn ExecutionPlan>) -> Arc<dyn ExecutionPlan> {
    Arc::new(SealedExec {
        is_root: true,
        ..SealedExec::standing_for(&plan)
    })
}

/// `plan` with every sealed part as it really is, once no optimizer will see it.
pub fn unseal(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_down(|node| match node.downcast_ref::<SealedExec>() {
        Some(sealed) => Ok(Transformed::yes(Arc::clone(&sealed.plan))),
        None => Ok(Transformed::no(node)),
    })
    .data()
}

#[derive(Clone)]
struct SealedExec {
    plan: Arc<dyn ExecutionPlan>,
    children: Vec<Arc<dyn ExecutionPlan>>,
    /// Only the root is ever executed. The others are there to be seen.
    is_root: bool,
}

impl SealedExec {
    fn standing_for(plan: &Arc<dyn ExecutionPlan>) -> Self {
        if let Some(sealed) = plan.downcast_ref::<Self>() {
            return Self {
                is_root: false,
                ..sealed.clone()
            };
        }
        let children = plan.children().into_iter();
        Self {
            plan: Arc::clone(plan),
            children: children
                .map(|child| Arc::new(Self::standing_for(child)) as _)
                .collect(),
            is_root: false,
        }
    }
}

impl fmt::Debug for SealedExec {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.plan.fmt(f)
    }
}

impl DisplayAs for SealedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        self.plan.fmt_as(format, f)
    }
}

impl ExecutionPlan for SealedExec {
    fn name(&self) -> &str {
        self.plan.name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.plan.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.children.iter().collect()
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false; self.children.len()]
    }

    fn with_new_children(
        self: Arc<Self>,
        _: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        match self.is_root {
            true => reset_plan_states(Arc::clone(&self.plan)).map(seal),
            false => Ok(self),
        }
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        self.plan.metrics()
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        self.plan.execute(partition, context)
    }
}
