//! Skipping the parts of files that cannot hold a prefix.
//!
//! DataFusion prunes by comparisons, not by our functions. Rewriting a filter into comparisons would
//! replace our kernel with slower ones, so this rule gives the comparisons to the scan alone.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::common::{Result, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal, lit};
use datafusion::physical_expr::{PhysicalExpr, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;

use crate::scalar::strings::{STR_PREFIX, STR_STARTS_WITH};

type Predicate = Arc<dyn PhysicalExpr>;

pub(crate) const NAME: &str = "ragged_prefix_pruning";

#[derive(Debug)]
pub(crate) struct PrefixPruning;

impl PhysicalOptimizerRule for PrefixPruning {
    fn optimize(
        &self,
        plan: Arc<dyn ExecutionPlan>,
        config: &ConfigOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        plan.transform_up(
            |plan| match with_ranges(plan.as_ref(), config).transpose()? {
                Some(scan) => Ok(Transformed::yes(scan)),
                None => Ok(Transformed::no(plan)),
            },
        )
        .data()
    }

    fn name(&self) -> &str {
        NAME
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn with_ranges(
    plan: &dyn ExecutionPlan,
    config: &ConfigOptions,
) -> Option<Result<Arc<dyn ExecutionPlan>>> {
    let exec = plan.downcast_ref::<DataSourceExec>()?;
    let scan = exec.data_source().downcast_ref::<FileScanConfig>()?;
    let filter = scan.file_source.filter()?;
    let ranges = implied_ranges(&filter, scan.file_source.table_schema().table_schema())?;
    // The inputs of a table function are optimized twice.
    let present = split_conjunction(&filter);
    let new = split_conjunction(&ranges)
        .into_iter()
        .filter(|range| !present.contains(range));
    let pushed = scan
        .file_source
        .try_pushdown_filters(new.cloned().collect(), config);
    let source = pushed.map(|pushed| pushed.updated_node).transpose()?;
    Some(source.map(|source| {
        let mut scan = scan.clone();
        scan.file_source = source;
        Arc::new(exec.clone().with_data_source(Arc::new(scan))) as _
    }))
}

/// Comparisons that hold wherever `filter` is true.
fn implied_ranges(filter: &Predicate, schema: &Schema) -> Option<Predicate> {
    if let Some([column, prefix]) = STR_STARTS_WITH.arguments_of(filter.as_ref()) {
        return prefix_range(column, prefix, schema);
    }
    let binary = filter.downcast_ref::<BinaryExpr>()?;
    let (left, right) = (binary.left(), binary.right());
    let sides = || (implied_ranges(left, schema), implied_ranges(right, schema));
    match binary.op() {
        // Whatever its length, a string's prefix is a start of that string.
        Operator::Eq => [(left, right), (right, left)]
            .into_iter()
            .find_map(|(call, prefix)| {
                prefix_range(
                    STR_PREFIX.arguments_of(call.as_ref())?.first()?,
                    prefix,
                    schema,
                )
            }),
        operator @ (Operator::And | Operator::Or) => match sides() {
            (Some(left), Some(right)) => Some(combine(left, *operator, right)),
            (left, right) => left.or(right).filter(|_| *operator == Operator::And),
        },
        _ => None,
    }
}

fn prefix_range(column: &Predicate, prefix: &Predicate, schema: &Schema) -> Option<Predicate> {
    let field = schema
        .field_with_name(column.downcast_ref::<Column>()?.name())
        .ok()?;
    let prefix = prefix.downcast_ref::<Literal>()?.value();
    let ScalarValue::Binary(Some(bytes)) = prefix.cast_to(&DataType::Binary).ok()? else {
        return None;
    };
    let compare = |operator, bytes| {
        let bound = ScalarValue::Binary(Some(bytes))
            .cast_to(field.data_type())
            .ok()?;
        Some(combine(Arc::clone(column), operator, lit(bound)))
    };
    let upper = successor(&bytes).and_then(|successor| compare(Operator::Lt, successor));
    let lower = compare(Operator::GtEq, bytes)?;
    Some(
        upper
            .into_iter()
            .fold(lower, |lower, upper| combine(lower, Operator::And, upper)),
    )
}

/// A string just above all that start with `prefix`, and text if that is.
fn successor(prefix: &[u8]) -> Option<Vec<u8>> {
    if let Ok(text) = std::str::from_utf8(prefix) {
        let next = |(at, last): (usize, char)| Some((at, (last..=char::MAX).nth(1)?));
        let (at, next) = text.char_indices().rev().find_map(next)?;
        return Some(format!("{}{next}", &text[..at]).into_bytes());
    }
    let at = prefix.iter().rposition(|byte| *byte < u8::MAX)?;
    Some([&prefix[..at], &[prefix[at] + 1]].concat())
}

fn combine(left: Predicate, operator: Operator, right: Predicate) -> Predicate {
    Arc::new(BinaryExpr::new(left, operator, right))
}
