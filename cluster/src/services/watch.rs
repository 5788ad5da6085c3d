//! Giving up the jobs that cannot end rightly.
//!
//! When an executor is lost, Ballista 55 rolls back each running stage that reads from it. The tasks of
//! that stage that had finished run again, but their first results are not withdrawn, so the next stage
//! reads those rows twice (`rollback_running_stage` in its `state/execution_graph.rs`). A job that has
//! lost any work is therefore cancelled, and the client runs the query again: see `retry.rs`.
//!
//! Ballista also lets a job wait for ever on a cluster that has no executor.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use ballista_core::serde::protobuf::task_status::Status as TaskStatus;
use ballista_scheduler::scheduler_server::SchedulerServer;
use ballista_scheduler::state::execution_stage::{ExecutionStage, TaskInfo};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures::future::BoxFuture;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, Response};
use tonic::server::NamedService;

pub(crate) const NO_EXECUTOR: &str = "the cluster has no executor";

const INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Watch {
    pub(super) scheduler: SchedulerServer<LogicalPlanNode, PhysicalPlanNode>,
    /// How long a new query waits for a first executor.
    pub(super) patience: Duration,
}

impl Watch {
    /// Never ends. It is needed when no executor is left to make requests.
    pub(super) async fn keep(&self) {
        loop {
            self.cancel_spoilt_jobs().await;
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn cancel_spoilt_jobs(&self) {
        for (id, job) in self
            .scheduler
            .state
            .task_manager
            .get_running_job_cache()
            .iter()
        {
            let has_lost = job
                .execution_graph
                .read()
                .await
                .stages()
                .values()
                .any(has_lost_work);
            if has_lost || !self.scheduler.is_ready() {
                // This fails only while the scheduler shuts down.
                let _ = self.scheduler.cancel_job(id.clone()).await;
            }
        }
    }

    async fn has_executor_in_time(&self) -> bool {
        let start = Instant::now();
        while !self.scheduler.is_ready() && start.elapsed() < self.patience {
            tokio::time::sleep(INTERVAL).await;
        }
        self.scheduler.is_ready()
    }
}

fn has_lost_work(stage: &ExecutionStage) -> bool {
    let (attempt, tasks): (_, &[TaskInfo]) = match stage {
        ExecutionStage::UnResolved(stage) => (stage.stage_attempt_num, &[]),
        ExecutionStage::Resolved(stage) => (stage.stage_attempt_num, &[]),
        ExecutionStage::Running(stage) => (stage.stage_attempt_num, &stage.task_infos),
        ExecutionStage::Successful(stage) => (stage.stage_attempt_num, &stage.task_infos),
        ExecutionStage::Failed(_) => return false,
    };
    // A task that failed by its own fault is left to fail its job, with its own message.
    let is_lost = |task: &TaskInfo| matches!(&task.task_status, TaskStatus::Failed(failure) if failure.retryable && !failure.count_to_failures);
    attempt > 0 || tasks.iter().any(is_lost)
}

/// The scheduler's service, with the watch before each request.
///
/// Work that is done again is handed out in one request and reported in a later one. The scheduler
/// takes events in order, so the job is always cancelled before that report could complete it.
#[derive(Clone)]
pub(super) struct Watched<S> {
    service: S,
    watch: Arc<Watch>,
}

impl<S> Watched<S> {
    pub(super) fn new(service: S, watch: Arc<Watch>) -> Self {
        Self { service, watch }
    }
}

impl<S: NamedService> NamedService for Watched<S> {
    const NAME: &str = S::NAME;
}

impl<S> Service<Request<Body>> for Watched<S>
where
    S: Service<Request<Body>, Response = Response<Body>, Future: Send> + Clone + Send + 'static,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.service.poll_ready(context)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let Self { mut service, watch } = self.clone();
        Box::pin(async move {
            let is_query = request.uri().path().contains("/ExecuteQuery");
            if is_query && !watch.has_executor_in_time().await {
                return Ok(Status::unavailable(NO_EXECUTOR).into_http());
            }
            watch.cancel_spoilt_jobs().await;
            service.call(request).await
        })
    }
}
