//! Running a query again when the cluster has lost a part of its work.
//!
//! Ballista can redo single tasks, but then may count their rows twice: see `services/watch.rs`. So
//! the scheduler gives such a job up, and the client starts over.

use std::fmt::{self, Formatter};
use std::fs::File;
use std::io::{BufWriter, Seek};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use datafusion::arrow::ipc::reader::StreamReader;
use datafusion::arrow::ipc::writer::StreamWriter;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DataFusionError, Result, exec_err};
use datafusion::execution::context::QueryPlanner;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, execute_stream,
};
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};

use crate::key::KeyFile;
use crate::network::reach_scheduler;
use crate::services::NO_EXECUTOR;

/// A query that kills each executor that it runs on must end at some point.
const MOST_ATTEMPTS: usize = 10;

/// Enough for a cluster that was started just before its first query.
const STARTUP: Duration = Duration::from_secs(5);

/// Errors cross the wire as text. These are in those of a job that was given up, and of a connection
/// that broke or was never made.
const SIGNS_OF_LOSS: [&str; 10] = [
    "failed: Cancelled",
    "has failed 1 times",
    "FetchFailed",
    "Shuffle fetch",
    "Error connecting to Ballista",
    "tonic::transport::Error",
    "transport error",
    "h2 protocol error",
    "Stream closed without job completing",
    "the cluster's key",
];

/// How a client reaches its cluster.
#[derive(Debug)]
pub(crate) struct Remote {
    /// The scheduler's host and port.
    pub(crate) address: String,
    pub(crate) key: KeyFile,
}

impl Remote {
    /// The outcome of the first `attempt` that loses no process.
    pub(crate) async fn retry<T, F>(&self, mut attempt: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut attempts = 0;
        loop {
            let error = match attempt().await {
                Ok(outcome) => return Ok(outcome),
                Err(error) => error,
            };
            let message = error.message().into_owned();
            if message.contains(NO_EXECUTOR) {
                return exec_err!("{NO_EXECUTOR}. `ragged-cluster executor` starts one");
            }
            if !SIGNS_OF_LOSS.iter().any(|sign| message.contains(sign)) {
                return Err(error);
            }
            reach_scheduler(&self.address, &self.key, STARTUP).await?;
            attempts += 1;
            if attempts == MOST_ATTEMPTS {
                return exec_err!(
                    "the query lost an executor, or could not reach one, {attempts} times. The last \
                     time: {message}"
                );
            }
        }
    }
}

/// The outermost planner, so that each attempt at a `COPY` writes a draft of its own.
#[derive(Clone, Debug)]
pub(crate) struct RetryPlanner {
    pub(crate) inner: Arc<dyn QueryPlanner + Send + Sync>,
    pub(crate) remote: Arc<Remote>,
}

#[async_trait]
impl QueryPlanner for RetryPlanner {
    async fn create_physical_plan(
        &self,
        plan: &LogicalPlan,
        session: &dyn Session,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let first = self.inner.create_physical_plan(plan, session).await?;
        Ok(match session.as_any().downcast_ref::<SessionState>() {
            Some(state) if is_remote(&first)? => Arc::new(RetryExec {
                first,
                plan: plan.clone(),
                state: Arc::new(state.clone()),
                planner: self.clone(),
            }),
            _ => first,
        })
    }
}

pub(crate) fn is_remote(plan: &Arc<dyn ExecutionPlan>) -> Result<bool> {
    plan.exists(|node| Ok(node.name().starts_with("Distributed")))
}

#[derive(Clone, Debug)]
struct RetryExec {
    first: Arc<dyn ExecutionPlan>,
    plan: LogicalPlan,
    state: Arc<SessionState>,
    planner: RetryPlanner,
}

impl RetryExec {
    /// The whole result, in a temporary file. Rows that had been handed on could not be taken back if
    /// the executor that holds the rest were lost.
    async fn fetch(&self, is_first: bool, context: Arc<TaskContext>) -> Result<File> {
        let plan = match is_first {
            true => Arc::clone(&self.first),
            false => {
                let planner = &self.planner.inner;
                (planner.create_physical_plan(&self.plan, self.state.as_ref())).await?
            }
        };
        let mut batches = execute_stream(plan, context)?.peekable();
        // The scheduler's optimizer may have changed which columns can be NULL.
        let schema = match std::pin::Pin::new(&mut batches).peek().await {
            Some(Ok(batch)) => batch.schema(),
            _ => self.schema(),
        };
        let mut writer = StreamWriter::try_new(BufWriter::new(tempfile::tempfile()?), &schema)?;
        while let Some(batch) = batches.try_next().await? {
            writer.write(&batch)?;
        }
        let mut file = (writer.into_inner()?.into_inner()).map_err(std::io::Error::from)?;
        file.rewind()?;
        Ok(file)
    }
}

impl DisplayAs for RetryExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for RetryExec {
    fn name(&self) -> &str {
        "RetryExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.first.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.first]
    }

    fn with_new_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let first = children.swap_remove(0);
        Ok(Arc::new(Self {
            first,
            ..Self::clone(&self)
        }))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    /// What runs on the cluster has one partition.
    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let this = self.clone();
        let batches = async move {
            let mut is_first = true;
            let attempt = || this.fetch(std::mem::take(&mut is_first), Arc::clone(&context));
            let file = this.planner.remote.retry(attempt).await?;
            let batches = StreamReader::try_new_buffered(file, None)?;
            Ok::<_, DataFusionError>(stream::iter(batches).err_into())
        };
        let batches = batches.try_flatten_stream();
        Ok(Box::pin(RecordBatchStreamAdapter::new(
            self.schema(),
            batches,
        )))
    }
}
