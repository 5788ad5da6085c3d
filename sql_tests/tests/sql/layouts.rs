//! Every scalar function on every layout, through planning and execution.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, Int8Array, RecordBatch, new_empty_array};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::execution::FunctionRegistry;
use datafusion::prelude::{SessionContext, col, lit};
use ragged_layouts::{Call, check_scalar_functions, seeds};
use ragged_sql_tests::context;

async fn run(ctx: &SessionContext, call: &Call) -> Result<(DataType, ArrayRef)> {
    let mut columns = vec![(
        "row".to_owned(),
        Arc::new(Int8Array::from(vec![0; call.rows])) as ArrayRef,
    )];
    let mut arguments = Vec::new();
    for (i, argument) in call.arguments.iter().enumerate() {
        if argument.constant {
            arguments.push(lit(ScalarValue::try_from_array(&argument.array, 0)?));
        } else {
            arguments.push(col(format!("c{i}")));
            columns.push((format!("c{i}"), Arc::clone(&argument.array)));
        }
    }
    arguments.extend(
        call.options
            .iter()
            .map(|option| option.parse::<i64>().map_or(lit(*option), lit)),
    );
    let frame = ctx.read_batch(RecordBatch::try_from_iter(columns)?)?;
    let frame = frame.select([ctx.udf(call.function)?.call(arguments).alias("result")])?;
    let planned = frame.schema().field(0).data_type().clone();
    let result = frame
        .collect()
        .await?
        .pop()
        .map(|batch| Arc::clone(batch.column(0)));
    Ok((
        planned.clone(),
        result
            .unwrap_or_else(|| new_empty_array(&planned))
            .slice(0, call.rows),
    ))
}

#[test]
fn every_layout_gives_the_oracles_answer() {
    let (runtime, ctx) = (tokio::runtime::Runtime::new().unwrap(), context(1, 8192));
    let covered = check_scalar_functions(seeds(1500), |call| {
        runtime.block_on(run(&ctx, call)).map_err(|e| e.to_string())
    });
    for function in datafusion_ragged::scalar_functions() {
        assert!(
            covered.iter().any(|(name, _)| *name == function.name()),
            "{} has no oracle",
            function.name()
        );
    }
}
