//! Planning a relation so that it is read in its own order, which positions count in.
//!
//! Round-robin repartitioning, work stealing between file streams and the splitting of memory tables
//! each scramble rows. So `x` is planned apart, as if for one core. A plain file scan is then
//! cut into consecutive parts, which can be decoded in parallel.

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::physical_plan::{FileScanConfig, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;

use crate::table::context::joined;

/// The stored bytes in one partition of a file scan.
const PARTITION_BYTES: u64 = 16 << 20;

/// Plans `query` in a task of its own, so that deeply nested calls do not pile up on one stack.
pub async fn plan_apart(
    session: &dyn Session,
    query: &LogicalPlan,
) -> Result<Arc<dyn ExecutionPlan>> {
    let Some(state) = session.as_any().downcast_ref::<SessionState>().cloned() else {
        return session.create_physical_plan(query).await;
    };
    let query = query.clone();
    joined(SpawnedTask::spawn(async move {
        state.create_physical_plan(&query).await
    }))
    .await
}

/// A plan whose partitions, one after another, hold the rows of `x` in order.
pub async fn plan_in_order(
    session: &dyn Session,
    x: &LogicalPlan,
) -> Result<Arc<dyn ExecutionPlan>> {
    let Some(state) = session.as_any().downcast_ref::<SessionState>() else {
        return plan_err!("list_diff: ordering `x` needs DataFusion's own SessionState");
    };
    let mut serial = Box::new(state.clone());
    let options = serial.config_mut().options_mut();
    options.execution.target_partitions = 1;
    options.execution.split_file_groups_by_statistics = false;
    // A join with such a filter waits until all of its partitions have started, as those of a union
    // never do when they are read in turn.
    options.optimizer.enable_join_dynamic_filter_pushdown = false;
    let plan = plan_apart(serial.as_ref(), x).await?;

    let (cores, optimizer) = (
        state.config().target_partitions(),
        &state.config_options().optimizer,
    );
    let Some(scan) =
        plain_file_scan(&plan).filter(|_| cores > 1 && optimizer.repartition_file_scans)
    else {
        return Ok(plan);
    };
    let files = scan.file_groups.iter().flat_map(|group| group.iter());
    let bytes: u64 = files.map(|file| file.effective_size()).sum();
    let partitions = cores.max((bytes / PARTITION_BYTES) as usize);
    // Told of no ordering, a source cuts its files into consecutive ranges, if its format allows.
    let split = (scan.file_source).repartitioned(
        partitions,
        optimizer.repartition_file_min_size,
        None,
        scan,
    )?;
    let Some(split) = split.or_else(|| whole_files(scan, partitions)) else {
        return Ok(plan);
    };
    let split = FileScanConfigBuilder::from(split)
        .with_preserve_order(true)
        .build();
    plan.transform_up(|node| match node.is::<DataSourceExec>() {
        true => Ok(Transformed::yes(DataSourceExec::from_data_source(
            split.clone(),
        ))),
        false => Ok(Transformed::no(node)),
    })
    .data()
}

/// Runs of consecutive files, for those that are too small to cut, or compressed.
fn whole_files(scan: &FileScanConfig, partitions: usize) -> Option<FileScanConfig> {
    let [group] = &scan.file_groups[..] else {
        return None;
    };
    (group.len() > 1).then(|| {
        let runs = group.files().chunks(group.len().div_ceil(partitions));
        FileScanConfigBuilder::from(scan.clone())
            .with_file_groups(runs.map(|files| files.to_vec().into()).collect())
            .build()
    })
}

/// The file scan under `plan`, if nothing above it depends on which rows share a partition.
fn plain_file_scan(plan: &Arc<dyn ExecutionPlan>) -> Option<&FileScanConfig> {
    if plan.fetch().is_some() {
        return None;
    }
    if plan.is::<FilterExec>() || plan.is::<ProjectionExec>() {
        return plain_file_scan(plan.children()[0]);
    }
    let scan = plan
        .downcast_ref::<DataSourceExec>()?
        .data_source()
        .downcast_ref::<FileScanConfig>()?;
    scan.output_partitioning.is_none().then_some(scan)
}
