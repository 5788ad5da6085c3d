//! Showing on a terminal that a long statement is at work.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use indicatif::{HumanCount, ProgressBar};

const DELAY: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Remembers the plan that was made last, which is the one that runs. It is an optimizer rule because
/// a statement such as `CREATE TABLE ... AS` shows its plan to nothing else.
#[derive(Debug, Default)]
pub(crate) struct RunningPlan(Mutex<Option<Arc<dyn ExecutionPlan>>>);

impl PhysicalOptimizerRule for RunningPlan {
    fn name(&self) -> &str {
        "ragged_progress"
    }

    fn schema_check(&self) -> bool {
        false
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        *lock(&self.0) = Some(Arc::clone(&plan));
        Ok(plan)
    }
}

/// The rows that have left the lowest nodes of `plan` that count any.
fn rows_read(plan: &Arc<dyn ExecutionPlan>) -> Option<usize> {
    let below = plan
        .children()
        .into_iter()
        .filter_map(rows_read)
        .reduce(|a, b| a + b);
    below.or_else(|| plan.metrics()?.output_rows())
}

/// One statement's line of progress, which is cleared when this is dropped.
pub(crate) struct Progress {
    plan: Arc<RunningPlan>,
    /// Dropping the sender ends the thread. It has to be a thread, as the statement may never yield.
    drawing: Mutex<Option<(Sender<()>, JoinHandle<()>)>>,
}

impl Progress {
    pub(crate) fn start(plan: &Arc<RunningPlan>) -> Self {
        let drawing = io::stderr().is_terminal().then(|| {
            let ((sender, receiver), plan, start) =
                (mpsc::channel(), Arc::clone(plan), Instant::now());
            let thread = thread::spawn(move || {
                let (mut bar, mut pause) = (None, DELAY);
                while receiver.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let rows = lock(&plan.0).as_ref().and_then(rows_read);
                    let rows = rows.map(|rows| format!(", {} rows read", HumanCount(rows as u64)));
                    let bar = bar.get_or_insert_with(ProgressBar::new_spinner);
                    bar.set_message(format!(
                        "{:.1} s{}",
                        start.elapsed().as_secs_f64(),
                        rows.unwrap_or_default()
                    ));
                    bar.tick();
                    pause = TICK;
                }
                bar.inspect(ProgressBar::finish_and_clear);
            });
            (sender, thread)
        });
        Self {
            plan: Arc::clone(plan),
            drawing: Mutex::new(drawing),
        }
    }

    /// Called before rows are printed. They would run into the line, unless they go to a file.
    pub(crate) fn make_way(&self) {
        if io::stdout().is_terminal() {
            self.finish();
        }
    }

    pub(crate) fn finish(&self) {
        if let Some((sender, thread)) = lock(&self.drawing).take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
        *lock(&self.plan.0) = None;
    }
}
