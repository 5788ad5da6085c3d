//! Giving each core an equal part of a table in memory.
//!
//! Such a table keeps the partitions that it was made with. Those follow a file's row groups, so one
//! may be three times another, and a query then waits for one core while the others idle.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::source::{DataSource, DataSourceExec};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

/// Moves the bounds between the partitions of each scan of memory. One after another, they hold the
/// same rows in the same order as before.
#[derive(Debug)]
pub(crate) struct EvenPartitions;

impl PhysicalOptimizerRule for EvenPartitions {
    fn name(&self) -> &str {
        "ragged_even_partitions"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        config: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|node| {
            let exec = node.downcast_ref::<DataSourceExec>();
            let scan =
                exec.and_then(|exec| exec.data_source().downcast_ref::<MemorySourceConfig>());
            let Some(scan) = scan.filter(|scan| gains(scan, config)) else {
                return Ok(Transformed::no(node));
            };
            let even = MemorySourceConfig::try_new(
                &evenly(scan.partitions()),
                scan.original_schema(),
                scan.projection().clone(),
            )?;
            let even = even.with_show_sizes(scan.show_sizes());
            Ok(Transformed::yes(DataSourceExec::from_data_source(even)))
        })
        .data()
    }
}

fn gains(scan: &MemorySourceConfig, config: &ConfigOptions) -> bool {
    let sizes = || scan.partitions().iter().map(|batches| rows(batches));
    // Rows that all lie in one partition come out in order, and people come to count on that.
    let is_spread = sizes().filter(|rows| *rows > 0).count() > 1;
    let is_large =
        sizes().sum::<usize>() / sizes().len().max(1) > config.execution.batch_size.into();
    // An order and a limit each hold within a partition.
    is_spread && is_large && scan.sort_information().is_empty() && scan.fetch().is_none()
}

fn rows(batches: &[RecordBatch]) -> usize {
    batches.iter().map(RecordBatch::num_rows).sum()
}

fn evenly(partitions: &[Vec<RecordBatch>]) -> Vec<Vec<RecordBatch>> {
    let total: usize = partitions.iter().map(|batches| rows(batches)).sum();
    let share = total.div_ceil(partitions.len());
    let (mut even, mut dealt) = (vec![Vec::new(); partitions.len()], 0);
    for batch in partitions.iter().flatten() {
        let mut start = 0;
        while start < batch.num_rows() {
            let len = (batch.num_rows() - start).min(share - dealt % share);
            even[dealt / share].push(batch.slice(start, len));
            (start, dealt) = (start + len, dealt + len);
        }
    }
    even
}
