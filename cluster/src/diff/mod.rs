//! `FROM list_diff` and `FROM list_keep` over many tasks.
//!
//! A row's `idx` depends on how many rows came before it, which no one task knows. So each partition of
//! `x` is probed on its own, numbered from zero, and closed by a row that gives its length. One task
//! then merges the kept rows in order, and adds the lengths of the parts before them.

mod layout;
mod probe;
mod renumber;

use std::sync::Arc;

use datafusion::arrow::array::{RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::Result;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion_ragged::internal::{Demand, Invocation, Operator, TableExec, seal};

pub(crate) use probe::ProbeExec;
pub(crate) use renumber::Renumber;

/// The plan that gives the columns called `wanted`. The partitions of `x` hold its rows in order.
pub(crate) fn plan(
    invocation: &Invocation,
    x: Arc<dyn ExecutionPlan>,
    y: Arc<dyn ExecutionPlan>,
    wanted: &[String],
    limit: Option<usize>,
) -> Result<Arc<dyn ExecutionPlan>> {
    let full = invocation.bind(&[x.schema(), y.schema()])?.schema();
    let carried = wanted
        .iter()
        .filter(|name| *name != "idx")
        .map(|name| full.index_of(name));
    let ids = partition_ids(x.output_partitioning().partition_count())?;
    let probed = Arc::new(ProbeExec::try_new(
        invocation.clone(),
        x,
        ids,
        y,
        carried.collect::<Result<_, _>>()?,
    )?);
    let renumber = Renumber::try_new(invocation, &probed.schema())?;
    let columns = wanted.iter().map(|name| renumber.schema().index_of(name));
    let demand = Demand {
        columns: columns.collect::<Result<_, _>>()?,
        limit,
        filter: None,
    };
    let merged = seal(Arc::new(SortPreservingMergeExec::new(
        layout::part_order(),
        probed,
    )));
    Ok(Arc::new(TableExec::try_new(
        invocation.clone(),
        Arc::new(renumber),
        vec![merged],
        demand,
    )?))
}

/// A partition for each part, holding its number. Ballista renumbers the partitions that it gives a
/// task, so only a row of data can tell the task which parts are its own.
fn partition_ids(parts: usize) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = Arc::new(Schema::new(vec![Field::new(
        "part",
        DataType::UInt64,
        false,
    )]));
    let partition_id = |part| {
        Ok(vec![RecordBatch::try_new(
            Arc::clone(&schema),
            vec![Arc::new(UInt64Array::from(vec![part]))],
        )?])
    };
    let partitions = (0..parts as u64)
        .map(partition_id)
        .collect::<Result<Vec<_>>>()?;
    Ok(MemorySourceConfig::try_new_exec(
        &partitions,
        Arc::clone(&schema),
        None,
    )?)
}
