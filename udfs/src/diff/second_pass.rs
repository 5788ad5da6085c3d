//! A difference whose `y` has spilled. The rows of `x` then wait on disk until their fate is known.

use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::Schema;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, internal_datafusion_err};
use datafusion::physical_plan::SpillManager;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use ragged_kernels::diff::{Probed, TableDiff};
use tokio::sync::mpsc;

use crate::error::from_kernel;
use crate::table::context::{KernelContext, joined};
use crate::table::operator::in_batches;

/// Batches that may wait for the thread that writes them.
const WAITING: usize = 8;

/// The result, from the batches of `x` that `diff` has `probed`, each with the number of rows before it.
pub(super) async fn run(
    diff: Arc<TableDiff>,
    mut probed: BoxStream<'static, Result<(Probed, usize)>>,
    context: KernelContext,
) -> Result<BoxStream<'static, Result<RecordBatch>>> {
    let (sender, receiver) = mpsc::channel(WAITING);
    let (deferring, writing) = (Arc::clone(&diff), context.clone());
    let writer = SpawnedTask::spawn_blocking(move || set_aside(&deferring, receiver, &writing));
    while let Some(next) = probed.try_next().await? {
        // It stops only on an error, which joining gives.
        if sender.send(next).await.is_err() {
            break;
        }
    }
    drop((sender, probed));
    let rows = joined(writer).await?;
    let diff =
        Arc::into_inner(diff).ok_or_else(|| internal_datafusion_err!("a probe has not ended"))?;
    let mut deferred = context.offload(move || diff.resolve()).await?;
    let kept = rows.map(move |rows| {
        let (rows, _timer) = (rows?, context.time.timer());
        deferred.filter(&rows).map_err(from_kernel)
    });
    Ok(kept.boxed())
}

/// Defers every batch. Returns the columns that the result needs, to be read back.
fn set_aside(
    diff: &TableDiff,
    mut probed: mpsc::Receiver<(Probed, usize)>,
    context: &KernelContext,
) -> Result<BoxStream<'static, Result<RecordBatch>>> {
    let (mut spilled, mut count) = (None, 0);
    while let Some((batch, before)) = probed.blocking_recv() {
        let _timer = context.time.timer();
        let rows = diff.defer(batch, before).map_err(from_kernel)?;
        count += rows.num_rows();
        if rows.num_columns() > 0 {
            let (_, file) = match &mut spilled {
                Some(spilled) => spilled,
                none => {
                    let compression = context.task.session_config().spill_compression();
                    let manager = SpillManager::new(
                        context.task.runtime_env(),
                        context.monitor.spill_metrics(),
                        rows.schema(),
                    );
                    let manager = manager.with_compression_type(compression);
                    let file = manager
                        .create_in_progress_file("list_diff")
                        .map_err(cannot_spill)?;
                    none.insert((manager, file))
                }
            };
            file.append_batch(&rows).map_err(cannot_spill)?;
        }
    }
    if let Some((manager, file)) = &mut spilled
        && let Some(file) = file.finish().map_err(cannot_spill)?
    {
        let manager = manager.clone();
        let open = async move { manager.read_spill_as_stream(file, None) };
        return Ok(stream::once(open).try_flatten().boxed());
    }
    Ok(in_batches(count, context.batch_size(), |rows| {
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        Ok(RecordBatch::try_new_with_options(
            Arc::new(Schema::empty()),
            Vec::new(),
            &options,
        )?)
    }))
}

fn cannot_spill(error: DataFusionError) -> DataFusionError {
    exec_datafusion_err!(
        "the work does not fit in memory, and cannot spill to disk: {}",
        error.message()
    )
}
