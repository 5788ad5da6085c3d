//! Keeping NaN in a Parquet column.
//!
//! Parquet leaves NaN out of a column's minimum and maximum. Where the two are equal, DataFusion takes
//! the column for a constant and never reads it, and it answers `max` from them too.

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, Statistics};
use datafusion::config::ConfigOptions;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfig, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

/// Forgets the bounds of float columns in every file scan. It has to be the first rule.
#[derive(Debug)]
pub struct DistrustFloatStatistics;

impl PhysicalOptimizerRule for DistrustFloatStatistics {
    fn name(&self) -> &str {
        "ragged_distrust_float_statistics"
    }

    fn schema_check(&self) -> bool {
        true
    }

    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        _: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(|node| {
            let exec = node.downcast_ref::<DataSourceExec>();
            let scan = exec.and_then(|exec| exec.data_source().downcast_ref::<FileScanConfig>());
            Ok(match scan.and_then(without_float_bounds) {
                Some(scan) => Transformed::yes(DataSourceExec::from_data_source(scan) as _),
                None => Transformed::no(node),
            })
        })
        .data()
    }
}

fn without_float_bounds(scan: &FileScanConfig) -> Option<FileScanConfig> {
    let schema = scan.file_source.table_schema().file_schema();
    schema
        .fields()
        .iter()
        .find(|field| field.data_type().is_floating())?;
    let groups = scan.file_groups.iter().map(|group| {
        let mut files = group.files().to_vec();
        for file in &mut files {
            file.statistics = file
                .statistics
                .as_deref()
                .map(|known| Arc::new(forget(known, schema)));
        }
        let rebuilt = FileGroup::new(files);
        match group.file_statistics(None) {
            Some(known) => rebuilt.with_statistics(Arc::new(forget(known, schema))),
            None => rebuilt,
        }
    });
    let rebuilt = FileScanConfigBuilder::from(scan.clone())
        .with_file_groups(groups.collect())
        .with_statistics(forget(&scan.statistics(), schema));
    Some(rebuilt.build())
}

fn forget(known: &Statistics, schema: &Schema) -> Statistics {
    let mut statistics = known.clone();
    for (column, field) in statistics.column_statistics.iter_mut().zip(schema.fields()) {
        if field.data_type().is_floating() {
            (column.min_value, column.max_value) = (Precision::Absent, Precision::Absent);
        }
    }
    statistics
}
