//! One call of a table function, as a table provider.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::arrow::error::ArrowError;
use datafusion::catalog::cte_worktable::CteWorkTable;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Column, Result, TableReference, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableType};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::physical_plan::ExecutionPlan;

use super::{diff, graph};
use crate::error::bad_option;
use crate::packed::ReadPacked;

/// A table function's name, and the arguments that are not relations.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// The function's SQL name.
    pub name: String,
    /// The options that were given, as SQL spells them.
    pub options: BTreeMap<String, String>,
}

impl Invocation {
    pub(crate) fn text(&self, option: &str) -> Option<&str> {
        self.options.get(option).map(String::as_str)
    }

    /// The parsed value of `option`, if it was given.
    pub fn option<T: FromStr<Err = ArrowError>>(&self, option: &str) -> Result<Option<T>> {
        self.text(option)
            .map(str::parse)
            .transpose()
            .map_err(bad_option(&self.name))
    }
}

impl Display for Invocation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "function={}", self.name)?;
        self.options
            .iter()
            .try_for_each(|(name, value)| write!(f, ", {name}={value}"))
    }
}

/// A table function with all of its arguments, checked.
#[derive(Debug)]
pub struct Call {
    /// The function and its options.
    pub invocation: Invocation,
    /// The relations, in the order of their parameters.
    pub inputs: Vec<LogicalPlan>,
    schema: SchemaRef,
}

impl Call {
    /// Fails on any argument that types and options show to be wrong.
    pub fn try_new(
        invocation: Invocation,
        inputs: Vec<LogicalPlan>,
        config: &ConfigOptions,
    ) -> Result<Self> {
        // Until coercion, a UNION has only its first branch's types.
        let coerce = |plan| TypeCoercion::new().analyze(plan, config);
        let inputs = inputs.into_iter().map(coerce).collect::<Result<Vec<_>>>()?;
        for input in &inputs {
            check_no_outer_recursion(&invocation.name, input)?;
        }
        let schema = match (invocation.name.as_str(), &inputs[..]) {
            ("list_diff", [x, y]) => diff::schema(&invocation, x, y)?,
            (_, [edges, sources @ ..]) => graph::schema(&invocation, edges, sources.first())?,
            (_, []) => ReadPacked::try_new(&invocation, vec![0, 1])?.schema(),
        };
        Ok(Self {
            invocation,
            inputs,
            schema,
        })
    }

    pub(crate) fn into_plan(self) -> Result<LogicalPlan> {
        // Scans compare equal by name alone, so DataFusion would merge two calls that shared one.
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let function = self.invocation.name.clone();
        let unique = format!("{function}_call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        LogicalPlanBuilder::scan(
            TableReference::bare(unique),
            provider_as_source(Arc::new(self)),
            None,
        )?
        .alias(function)?
        .build()
    }
}

#[async_trait]
impl TableProvider for Call {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let columns = projection
            .cloned()
            .unwrap_or_else(|| (0..self.schema.fields().len()).collect());
        match (self.invocation.name.as_str(), &self.inputs[..]) {
            ("list_diff", [x, y]) => {
                diff::plan(state, &self.invocation, (x, y), &columns, limit).await
            }
            (_, [edges, sources @ ..]) => {
                graph::plan(
                    state,
                    &self.invocation,
                    (edges, sources.first()),
                    columns,
                    limit,
                )
                .await
            }
            (_, []) => {
                ReadPacked::try_new(&self.invocation, columns)?
                    .plan(state, limit)
                    .await
            }
        }
    }
}

/// Only these `columns` of `plan`, so that the others are never read.
pub(super) fn select(plan: &LogicalPlan, columns: &[usize]) -> Result<LogicalPlan> {
    if columns.iter().copied().eq(0..plan.schema().fields().len()) {
        return Ok(plan.clone());
    }

    let column = |i: &usize| Expr::Column(Column::from(plan.schema().qualified_field(*i)));
    LogicalPlanBuilder::from(plan.clone())
        .project(columns.iter().map(column))?
        .build()
}

/// A recursive query cannot see its own name inside a provider, and would not recurse.
fn check_no_outer_recursion(function: &str, input: &LogicalPlan) -> Result<()> {
    let mut defined = Vec::new();
    input.apply_with_subqueries(|plan| {
        match plan {
            LogicalPlan::RecursiveQuery(query) => defined.push(query.name.clone()),
            LogicalPlan::TableScan(scan) => {
                if let Ok(provider) = source_as_provider(&scan.source)
                    && let Some(table) = provider.downcast_ref::<CteWorkTable>()
                    && !defined.iter().any(|name| name == table.name())
                {
                    return plan_err!(
                        "{function}: an argument refers to `{}` inside its own recursive definition. \
                         Call the function on the finished CTE",
                        table.name()
                    );
                }
            }
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(())
}
