//! `FROM list_diff` and `FROM list_keep` over many tasks.
//!
//! A row's `idx` depends on how many rows came before it, which no one task knows. So each partition of
//! `x` is numbered from zero on its own, and closed by a row that gives its length. One task at the end
//! merges the kept rows in order, and adds the lengths of the parts before them.
//!
//! A small `y` goes whole to every part. Otherwise both sides are split by hash into buckets, so that no
//! task holds all of `y`. So they are if repeats count, since equal rows must then meet in one place.

mod bucket;
mod layout;
mod probe;
mod renumber;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::utils::list_values;
use datafusion::physical_expr::expressions::{Literal, col};
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::placeholder_row::PlaceholderRowExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;
use datafusion::physical_plan::unnest::UnnestExec;
use datafusion::physical_plan::{
    ExecutionPlanProperties, Partitioning, StatisticsArgs, StatisticsContext,
};
use datafusion_ragged::Repeats;
use datafusion_ragged::internal::{Demand, Invocation, Operator, TableExec, seal};

use crate::stages::staged;
use crate::step::{PARTS, Plan, Recipe, part_numbers};

pub(crate) use bucket::BUCKET;
pub(crate) use probe::{PROBE, X_KEYS, Y_KEYS};
pub(crate) use renumber::Renumber;

/// Hashing so many rows takes less time than reading one part of `x`, and at most some tens of megabytes.
const SMALL_Y: usize = 1 << 18;

/// The plan that gives the columns called `wanted`. The partitions of `x` hold its rows in order.
pub(crate) fn plan(
    mut invocation: Invocation,
    [x, y]: [Plan; 2],
    (wanted, limit): (&[String], Option<usize>),
    buckets: usize,
) -> Result<Plan> {
    let (full, parts) = (
        invocation.bind(&[x.schema(), y.schema()])?.schema(),
        x.output_partitioning().partition_count(),
    );
    invocation
        .options
        .0
        .insert(PARTS.to_owned(), (parts as i64).into());
    let carried = wanted
        .iter()
        .filter(|name| *name != "idx")
        .map(|name| full.index_of(name));
    let columns = carried.collect::<Result<Vec<_>, _>>()?;
    let recipe = |hidden| Recipe {
        invocation: invocation.clone(),
        columns: columns.clone(),
        hidden,
    };

    let statistics = StatisticsContext::new().compute(y.as_ref(), &StatisticsArgs::new())?;
    let y_rows = (statistics.num_rows.get_value().copied()).or_else(|| written_length(&y));
    let is_small = y_rows.is_some_and(|rows| rows <= SMALL_Y);
    let kept = if is_small && invocation.options.choice("repeats")? != Some(Repeats::Count) {
        PROBE.plan(recipe(Some(x)), vec![part_numbers(parts)?, staged(y)])?
    } else {
        let [no_x, no_y] = [&x, &y].map(|side| Arc::new(EmptyExec::new(side.schema())) as Plan);
        let split = |rows: Plan| -> Result<Plan> {
            let by_key = Partitioning::Hash(vec![col(layout::KEY, &rows.schema())?], buckets);
            Ok(Arc::new(RepartitionExec::try_new(rows, by_key)?))
        };
        let rows = split(X_KEYS.plan(recipe(Some(x)), vec![part_numbers(parts)?, no_y])?)?;
        let keys = split(Y_KEYS.plan(recipe(Some(no_x)), vec![staged(y)])?)?;
        let sorted = SortExec::new(layout::part_order(), rows).with_preserve_partitioning(true);
        BUCKET.plan(recipe(None), vec![Arc::new(sorted), keys])?
    };

    let renumber = Renumber::try_new(&invocation, &kept.schema())?;
    let columns = wanted.iter().map(|name| renumber.schema().index_of(name));
    let demand = Demand {
        limit,
        ..Demand::of(columns.collect::<Result<_, _>>()?)
    };
    let merged = seal(Arc::new(SortPreservingMergeExec::new(
        layout::part_order(),
        kept,
    )));
    Ok(Arc::new(TableExec::try_new(
        invocation,
        Arc::new(renumber),
        vec![merged],
        demand,
    )?))
}

/// The length of `y`, if it is a list that is written out. Its rows come from an `unnest`, for which
/// DataFusion has no statistics.
fn written_length(y: &Plan) -> Option<usize> {
    let unnest = y.downcast_ref::<UnnestExec>()?;
    let row = unnest.input().downcast_ref::<ProjectionExec>()?;
    row.input().downcast_ref::<PlaceholderRowExec>()?;
    let [list] = row.expr() else { return None };
    let list = list
        .expr
        .downcast_ref::<Literal>()?
        .value()
        .to_array()
        .ok()?;
    Some(list_values(&list).ok()?.len())
}
