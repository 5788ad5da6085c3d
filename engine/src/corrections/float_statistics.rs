//! NaN in a Parquet column is lost.
//!
//! Parquet leaves NaN out of a column's minimum and maximum. Where the two are equal, DataFusion takes
//! the column for a constant and never reads it. It also answers `max` from them, and skips the parts
//! of a file in which they show no match. <https://github.com/apache/datafusion/issues/15812>

use std::sync::Arc;

use datafusion::arrow::datatypes::Schema;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, Statistics};
use datafusion::datasource::physical_plan::{
    FileGroup, FileScanConfig, FileScanConfigBuilder, FileSource, ParquetSource,
};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_expr::expressions::{Column, case, lit};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{conjunction, split_conjunction};
use datafusion::physical_plan::ExecutionPlan;

/// Forgets the bounds of float columns in every file scan, before any rule uses them.
pub(super) fn forget_bounds(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    rewrite_scans(plan, without_float_bounds)
}

/// Keeps conditions on floats from skipping parts of files, after the rules that push them down.
pub(super) fn stop_pruning(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    rewrite_scans(plan, without_float_pruning)
}

fn rewrite_scans(
    plan: Arc<dyn ExecutionPlan>,
    rewrite: fn(&FileScanConfig) -> Option<FileScanConfig>,
) -> Result<Arc<dyn ExecutionPlan>> {
    plan.transform_up(|node| {
        let exec = node.downcast_ref::<DataSourceExec>();
        let scan = exec.and_then(|exec| exec.data_source().downcast_ref::<FileScanConfig>());
        Ok(match scan.and_then(rewrite) {
            Some(scan) => Transformed::yes(DataSourceExec::from_data_source(scan) as _),
            None => Transformed::no(node),
        })
    })
    .data()
}

fn without_float_pruning(scan: &FileScanConfig) -> Option<FileScanConfig> {
    let source = scan.file_source.downcast_ref::<ParquetSource>()?;
    let (predicate, schema) = (source.filter()?, source.table_schema().table_schema());
    let is_float = |column: &Column| {
        (schema.field_with_name(column.name())).is_ok_and(|field| field.data_type().is_floating())
    };
    let (on_floats, mut others): (Vec<_>, Vec<_>) = (split_conjunction(&predicate).into_iter())
        .cloned()
        .partition(|condition| collect_columns(condition).iter().any(is_float));
    if on_floats.is_empty() {
        return None;
    }
    // With this option the scan filters rows itself. Nothing is pruned by what a `CASE` holds.
    if source.table_parquet_options().global.pushdown_filters {
        others.push(
            case(
                None,
                vec![(conjunction(on_floats), lit(true))],
                Some(lit(false)),
            )
            .ok()?,
        );
    }
    let mut scan = scan.clone();
    scan.file_source = Arc::new(source.with_predicate(conjunction(others)));
    Some(scan)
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
