//! A join that tests many pairs of rows and keeps few cannot be cancelled.
//!
//! It tests a whole batch of one side against all of the other before it returns to the runtime, which
//! can take minutes.
//! <https://docs.rs/datafusion-physical-plan/55.3.0/src/datafusion_physical_plan/joins/nested_loop_join.rs.html>
//!
//! So that side is given to it in slices, sized to take some milliseconds each, with a yield between them.

use std::fmt::{self, Formatter};
use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, replace_children_if_necessary,
};
use futures::{TryStreamExt, stream};

/// How long a join should work between two yields. Far less than a person notices.
const SLICE_TIME: Duration = Duration::from_millis(20);

pub(super) fn pace(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_up(|node| {
        // This one returns often, but what reads it need not.
        if node.is::<CrossJoinExec>() {
            return Ok(Transformed::yes(Arc::new(CooperativeExec::new(node)) as _));
        }
        let tests_pairs = node.is::<NestedLoopJoinExec>()
            || (node.downcast_ref::<HashJoinExec>()).is_some_and(|join| join.filter().is_some());
        let sides = match node.children()[..] {
            [held, streamed] if tests_pairs && !streamed.is::<PacedExec>() => {
                vec![Arc::clone(held), Arc::new(PacedExec(Arc::clone(streamed)))]
            }
            _ => return Ok(Transformed::no(node)),
        };
        replace_children_if_necessary(node, sides).map(Transformed::yes)
    })
    .data()
}

#[derive(Debug)]
struct PacedExec(Arc<dyn ExecutionPlan>);

impl DisplayAs for PacedExec {
    fn fmt_as(&self, format: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        match format {
            DisplayFormatType::TreeRender => Ok(()),
            _ => f.write_str(self.name()),
        }
    }
}

impl ExecutionPlan for PacedExec {
    fn name(&self) -> &str {
        "PacedExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.0.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.0]
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self(children.swap_remove(0))))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(
        &self,
        partition: usize,
        context: Arc<TaskContext>,
    ) -> Result<SendableRecordBatchStream> {
        let pacer = Pacer {
            input: self.0.execute(partition, context)?,
            rest: RecordBatch::new_empty(self.schema()),
            rows: 1,
            given_at: Instant::now(),
            yielded_at: Instant::now(),
        };
        let slices = stream::try_unfold(pacer, Pacer::next);
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            slices,
        )))
    }
}

struct Pacer {
    input: SendableRecordBatchStream,
    rest: RecordBatch,
    /// The most rows in the next slice.
    rows: usize,
    given_at: Instant,
    yielded_at: Instant,
}

impl Pacer {
    /// The join asks for a slice when it is done with the last, which tells how long that one took.
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        self.rows = match self.given_at.elapsed() < SLICE_TIME {
            // A slice is never more than a batch, so growing past that would only slow its shrinking.
            true if self.rest.num_rows() == 0 => self.rows,
            true => 2 * self.rows,
            false => self.rows.div_ceil(2),
        };
        if self.yielded_at.elapsed() > SLICE_TIME {
            tokio::task::yield_now().await;
            self.yielded_at = Instant::now();
        }
        while self.rest.num_rows() == 0 {
            match self.input.try_next().await? {
                Some(batch) => self.rest = batch,
                None => return Ok(None),
            }
        }
        let (all, rows) = (self.rest.num_rows(), self.rows.min(self.rest.num_rows()));
        let slice = self.rest.slice(0, rows);
        (self.rest, self.given_at) = (self.rest.slice(rows, all - rows), Instant::now());
        Ok(Some((slice, self)))
    }
}
