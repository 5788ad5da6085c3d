//! Comparing ids from text files as text, where only some of them have leading zeros.
//!
//! A reader types each column by itself, so `007,7` gives a column of text and one of integers, which
//! do not compare. Both were digits in the file, and an integer prints back as the digits that it came
//! from. So where one compared column had to stay text, the others go back to being text.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Column, Result};
use datafusion::logical_expr::{Distinct, Expr, LogicalPlan, LogicalPlanBuilder, TableScan, cast};

/// `inputs` with their `compared` columns, each a relation's number and a column's, made to agree.
/// `holds_numerals` tells whether a column of a scan was read from digits alone.
pub(super) fn reconcile(
    inputs: &mut [LogicalPlan],
    compared: &[(usize, usize)],
    holds_numerals: impl Fn(&TableScan, &str) -> bool,
) -> Result<()> {
    let (text, integers): (Vec<_>, Vec<_>) = compared
        .iter()
        .filter(|(input, column)| {
            origin(&inputs[*input], *column).is_some_and(|(scan, name)| holds_numerals(scan, name))
        })
        .partition(|(input, column)| {
            inputs[*input]
                .schema()
                .field(*column)
                .data_type()
                .is_string()
        });
    if text.is_empty() {
        return Ok(());
    }
    for &(input, position) in integers {
        let columns = inputs[input]
            .schema()
            .iter()
            .enumerate()
            .map(|(i, (table, field))| {
                let column = Expr::Column(Column::from((table, field)));
                match i == position {
                    true => {
                        cast(column, DataType::Utf8).alias_qualified(table.cloned(), field.name())
                    }
                    false => column,
                }
            });
        inputs[input] = LogicalPlanBuilder::from(inputs[input].clone())
            .project(Vec::from_iter(columns))?
            .build()?;
    }
    Ok(())
}

/// The scan whose values reach `column` of `plan` unchanged, and their column's name there.
pub(super) fn origin(plan: &LogicalPlan, column: usize) -> Option<(&TableScan, &str)> {
    match plan {
        LogicalPlan::TableScan(scan) => {
            Some((scan, scan.projected_schema.fields().get(column)?.name()))
        }
        LogicalPlan::Projection(projection) => {
            let expr = projection.expr.get(column)?.clone().unalias();
            origin(
                &projection.input,
                projection
                    .input
                    .schema()
                    .maybe_index_of_column(expr.try_as_col()?)?,
            )
        }
        LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Limit(_)
        | LogicalPlan::SubqueryAlias(_)
        | LogicalPlan::Distinct(Distinct::All(_)) => origin(plan.inputs()[0], column),
        _ => None,
    }
}
