//! Skipping the parts of files that cannot hold a prefix.
//!
//! DataFusion prunes by comparisons, not by our functions. Rewriting a filter into comparisons would
//! replace our kernel with slower ones, so this rule gives the comparisons to the scan alone.

use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::Transformed;
use datafusion::common::{Constraints, DFSchema, Result, ScalarValue};
use datafusion::datasource::listing::ListingTable;
use datafusion::datasource::physical_plan::FileScanConfig;
use datafusion::datasource::source::DataSourceExec;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{
    BinaryExpr, Expr, LogicalPlan, Operator, TableProviderFilterPushDown, TableType, ident, lit,
};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use datafusion::physical_plan::ExecutionPlan;

use crate::async_method;
use crate::strings::prefix::STR_PREFIX;
use crate::strings::starts_with::STR_STARTS_WITH;

/// The name of the optimizer rule.
pub const PRUNING_RULE: &str = "ragged_prefix_pruning";

/// Puts a [`PrunedTable`] in place of each table of files that a prefix filters. The rule is a logical
/// one since only those can be added to a session that is in use.
#[derive(Debug)]
pub(crate) struct PrefixPruning;

impl OptimizerRule for PrefixPruning {
    fn name(&self) -> &str {
        PRUNING_RULE
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::BottomUp)
    }

    fn rewrite(
        &self,
        mut plan: LogicalPlan,
        _: &dyn OptimizerConfig,
    ) -> Result<Transformed<LogicalPlan>> {
        if let LogicalPlan::TableScan(scan) = &mut plan
            && let Ok(provider) = source_as_provider(&scan.source)
            && let Some(table) = provider.downcast_ref::<ListingTable>()
            && scan
                .filters
                .iter()
                .any(|filter| implied_ranges(filter, &table.schema()).is_some())
        {
            scan.source = provider_as_source(Arc::new(PrunedTable(table.clone())));
            return Ok(Transformed::yes(plan));
        }
        Ok(Transformed::no(plan))
    }
}

#[derive(Debug)]
struct PrunedTable(ListingTable);

impl PrunedTable {
    /// A table may declare as bytes what its files hold as numbers, whose statistics order in another
    /// way. DataFusion sees that for text, but not for bytes.
    async fn holds_strings(&self, ranges: &Expr, state: &dyn Session) -> bool {
        let is_bytes = |data_type: &DataType| {
            !data_type.is_string()
                && !matches!(data_type, DataType::Dictionary(_, values) if values.is_string())
        };
        let schema = self.schema();
        for column in ranges.column_refs() {
            if !schema
                .field_with_name(&column.name)
                .is_ok_and(|field| is_bytes(field.data_type()))
            {
                continue;
            }
            for path in self.0.table_paths() {
                let stored = self.0.options().infer_schema(state, path).await;
                let stored = stored
                    .ok()
                    .and_then(|stored| stored.field_with_name(&column.name).ok().cloned());
                if !stored.is_some_and(|field| {
                    field.data_type().is_binary() || field.data_type().is_string()
                }) {
                    return false;
                }
            }
        }
        true
    }

    async fn plan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let plan = self.0.scan(state, projection, filters, limit).await?;
        match all_ranges(filters, &self.schema()) {
            Some(ranges) if self.holds_strings(&ranges, state).await => {
                pruned_by_prefixes(plan, filters, self.schema(), state)
            }
            _ => Ok(plan),
        }
    }
}

impl TableProvider for PrunedTable {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn constraints(&self) -> Option<&Constraints> {
        self.0.constraints()
    }

    fn table_type(&self) -> TableType {
        self.0.table_type()
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        self.0.supports_filters_pushdown(filters)
    }

    async_method!(scan = PrunedTable::plan);
}

fn all_ranges(filters: &[Expr], schema: &Schema) -> Option<Expr> {
    conjunction(
        filters
            .iter()
            .filter_map(|filter| implied_ranges(filter, schema)),
    )
}

/// `plan`, a scan of files that hold the types in `schema`, told which prefixes `filters` allow.
pub fn pruned_by_prefixes(
    plan: Arc<dyn ExecutionPlan>,
    filters: &[Expr],
    schema: SchemaRef,
    state: &dyn Session,
) -> Result<Arc<dyn ExecutionPlan>> {
    if let Some(ranges) = all_ranges(filters, &schema)
        && let Some(exec) = plan.downcast_ref::<DataSourceExec>()
        && let Some(scan) = exec.data_source().downcast_ref::<FileScanConfig>()
    {
        let ranges = state.create_physical_expr(ranges, &DFSchema::try_from(schema)?)?;
        let pushed =
            (scan.file_source).try_pushdown_filters(vec![ranges], state.config_options())?;
        if let Some(source) = pushed.updated_node {
            let mut scan = scan.clone();
            scan.file_source = source;
            return Ok(Arc::new(exec.clone().with_data_source(Arc::new(scan))));
        }
    }
    Ok(plan)
}

/// Comparisons that hold wherever `filter` is true.
fn implied_ranges(filter: &Expr, schema: &Schema) -> Option<Expr> {
    if let Some([column, prefix]) = STR_STARTS_WITH.arguments_of(filter) {
        return prefix_range(column, prefix, schema);
    }
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = filter else {
        return None;
    };
    let sides = || (implied_ranges(left, schema), implied_ranges(right, schema));
    match op {
        // Whatever its length, a string's prefix is a start of that string.
        Operator::Eq => [(left, right), (right, left)]
            .into_iter()
            .find_map(|(call, prefix)| {
                prefix_range(STR_PREFIX.arguments_of(call)?.first()?, prefix, schema)
            }),
        Operator::And => conjunction(<[_; 2]>::from(sides()).into_iter().flatten()),
        Operator::Or => {
            let (left, right) = sides();
            Some(left?.or(right?))
        }
        _ => None,
    }
}

fn prefix_range(column: &Expr, prefix: &Expr, schema: &Schema) -> Option<Expr> {
    let field = schema.field_with_name(&column.try_as_col()?.name).ok()?;
    let ScalarValue::Binary(Some(bytes)) = prefix.as_literal()?.cast_to(&DataType::Binary).ok()?
    else {
        return None;
    };
    let bound = |bytes| {
        ScalarValue::Binary(Some(bytes))
            .cast_to(field.data_type())
            .ok()
            .map(lit)
    };
    let upper = successor(&bytes)
        .and_then(bound)
        .map(|upper| ident(field.name()).lt(upper));
    conjunction(
        [ident(field.name()).gt_eq(bound(bytes)?)]
            .into_iter()
            .chain(upper),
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
