//! `input_file_name()` over CSV files. DataFusion answers it only within its own scans.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use datafusion::optimizer::AnalyzerRule;
use datafusion_ragged::internal::Call;

use super::columns::{columns, set_columns};

/// The column that the reader adds when a query asks for the name.
pub(super) const FILE_NAME: &str = "__file_name";

#[derive(Debug)]
pub(crate) struct CsvFileNames;

impl AnalyzerRule for CsvFileNames {
    fn name(&self) -> &str {
        "ragged_csv_file_names"
    }

    fn analyze(&self, plan: LogicalPlan, config: &ConfigOptions) -> Result<LogicalPlan> {
        let is_call = |expr: &Expr| matches!(expr, Expr::ScalarFunction(call) if call.name() == "input_file_name");
        let rewritten = plan.transform_up_with_subqueries(|node| {
            let mut asks = false;
            node.apply_expressions(|expr| {
                asks |= expr.exists(|part| Ok(is_call(part)))?;
                Ok(TreeNodeRecursion::Continue)
            })?;
            let input = match node.inputs()[..] {
                [input] if asks => with_file_name(input, config)?,
                _ => None,
            };
            let Some(input) = input else {
                return Ok(Transformed::no(node));
            };
            let name = Expr::from(
                input
                    .schema()
                    .qualified_field_with_unqualified_name(FILE_NAME)?,
            );
            let (own, names) = (node.schema().columns(), NamePreserver::new(&node));
            let replace = |expr: Expr| {
                let saved = names.save(&expr);
                let replaced = expr.transform_up(|part| {
                    Ok(if is_call(&part) {
                        Transformed::yes(name.clone())
                    } else {
                        Transformed::no(part)
                    })
                });
                Ok(replaced?.update_data(|expr| saved.restore(expr)))
            };
            let node = over(node.map_expressions(replace)?.data, input)?;
            let node = LogicalPlanBuilder::from(node).project(own.into_iter().map(Expr::from))?;
            node.build().map(Transformed::yes)
        });
        rewritten.data()
    }
}

/// `plan` with the column [`FILE_NAME`], if each of its rows comes from a row of a CSV file.
fn with_file_name(plan: &LogicalPlan, config: &ConfigOptions) -> Result<Option<LogicalPlan>> {
    use LogicalPlan::*;
    let input = match plan {
        _ if plan.schema().has_column_with_unqualified_name(FILE_NAME) => {
            return Ok(Some(plan.clone()));
        }
        TableScan(scan) => {
            let table = source_as_provider(&scan.source)?;
            let mut invocation = table
                .downcast_ref::<Call>()
                .map(|call| call.invocation.clone());
            let Some((invocation, (fields, width))) = invocation
                .as_mut()
                .and_then(|call| columns(&call.options).map(|all| (call, all)))
            else {
                return Ok(None);
            };
            let name = Arc::new(Field::new(FILE_NAME, DataType::Utf8, true));
            set_columns(
                &mut invocation.options,
                fields.iter().cloned().chain([name]).collect(),
                width,
            );
            let call =
                provider_as_source(Arc::new(Call::try_new(invocation.clone(), vec![], config)?));
            return LogicalPlanBuilder::scan(scan.table_name.clone(), call, None)?
                .build()
                .map(Some);
        }
        Projection(_) | Filter(_) | SubqueryAlias(_) | Sort(_) | Limit(_) => {
            with_file_name(plan.inputs()[0], config)?
        }
        _ => None,
    };
    let (Some(input), mut plan) = (input, plan.clone()) else {
        return Ok(None);
    };
    if let Projection(projection) = &mut plan {
        projection.expr.push(
            input
                .schema()
                .qualified_field_with_unqualified_name(FILE_NAME)?
                .into(),
        );
    }
    over(plan, input).map(Some)
}

fn over(node: LogicalPlan, input: LogicalPlan) -> Result<LogicalPlan> {
    node.map_children(|_| Ok(Transformed::yes(input.clone())))?
        .data
        .recompute_schema()
}
