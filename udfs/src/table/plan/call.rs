//! One call of a table function, as a table provider.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::cte_worktable::CteWorkTable;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Column, DataFusionError, Result, ScalarValue, TableReference, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::{
    Expr, LogicalPlan, LogicalPlanBuilder, TableProviderFilterPushDown, TableScan, TableType,
};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use datafusion::prelude::DataFrame;
use ragged_kernels::graph::Graph;

use super::in_order::{plan_apart, plan_in_order};
use super::kept::KeptGraph;
use super::numerals::{origin, reconcile};
use crate::async_method;
use crate::options::Options;
use crate::parameter::Kind;
use crate::table::exec::node::TableExec;
use crate::table::exec::ordered_input::OrderedInputExec;
use crate::table::exec::sealed::seal;
use crate::table::function::{Invocation, TableFunction};
use crate::table::operator::{Demand, Operator};

/// How deep calls may lie within each other's arguments. Plans are dropped and printed recursively.
const MOST_NESTING: usize = 128;

/// A table function with all of its arguments, checked.
#[derive(Debug)]
pub struct Call {
    /// The function and its options.
    pub invocation: Invocation,
    /// The relations, in the order of their parameters.
    pub inputs: Vec<LogicalPlan>,
    /// The operator for those relations with all of their columns.
    pub operator: Arc<dyn Operator>,
    /// One more than the greatest among the calls in its arguments.
    nesting: usize,
}

impl Call {
    /// Fails on any argument that types and options show to be wrong.
    pub fn try_new(
        invocation: Invocation,
        inputs: Vec<LogicalPlan>,
        config: &ConfigOptions,
    ) -> Result<Self> {
        let (name, mut nesting, mut checked) = (invocation.name(), 1, Vec::new());
        let keys = invocation.options.column_names("keys").unwrap_or_default();
        for (input, parameter) in inputs.into_iter().zip(invocation.relations()) {
            // Until coercion, a UNION has only its first branch's types.
            let input = TypeCoercion::new().analyze(input, config)?;
            nesting = nesting.max(1 + check_nested(name, &input)?);
            // This is how another call's result, or a file of strings, serves as one column.
            let names = input.schema().fields().iter().map(|field| field.name());
            let is_numbered = names.eq(["value", "idx"])
                && !keys.iter().any(|key| key == "idx")
                // The first relation's further columns are in the result, so a user's own `idx` stays.
                && (!checked.is_empty()
                    || origin(&input, 1).is_some_and(|(scan, name)| name == "idx" && is_call(scan)));
            // With keys, another call's `idx` gives way to this one's.
            let is_replaced = |column: &usize| {
                input.schema().field(*column).name() == "idx"
                    && origin(&input, *column)
                        .is_some_and(|(scan, name)| name == "idx" && is_call(scan))
            };
            let columns = 0..input.schema().fields().len();
            let has_new_idx =
                checked.is_empty() && !keys.is_empty() && !keys.iter().any(|key| key == "idx");
            let old_idx = columns
                .clone()
                .find(|column| has_new_idx && is_replaced(column));
            checked.push(match parameter.kind {
                Kind::Rows if old_idx.is_some() => select(
                    &input,
                    &Vec::from_iter(columns.filter(|column| Some(*column) != old_idx)),
                )?,
                Kind::Rows | Kind::Sources if is_numbered => select(&input, &[0])?,
                _ => input,
            });
        }
        if nesting > MOST_NESTING {
            return plan_err!(
                "{name}: calls nest past the limit of {MOST_NESTING} levels. Store a step with CREATE TABLE ... AS"
            );
        }
        let compared = compared_columns(&invocation, &checked);
        reconcile(&mut checked, &compared, |scan, column| {
            source_as_provider(&scan.source).is_ok_and(|provider| {
                provider
                    .downcast_ref::<Self>()
                    .is_some_and(|call| call.operator.holds_numerals(column))
            })
        })?;
        let schemas = Vec::from_iter(
            checked
                .iter()
                .map(|input| Arc::clone(input.schema().inner())),
        );
        Ok(Self {
            operator: (invocation.bind(&schemas))
                .map_err(|error| with_reasons(error, &invocation, &checked))?,
            invocation,
            inputs: checked,
            nesting,
        })
    }

    /// A scan of this call, under its function's name.
    pub fn into_plan(self) -> Result<LogicalPlan> {
        // Scans compare equal by name alone, so DataFusion would merge two calls that shared one.
        static CALLS: AtomicU64 = AtomicU64::new(0);
        let function = self.invocation.name();
        let unique = format!("{function}_call_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        LogicalPlanBuilder::scan(
            TableReference::bare(unique),
            provider_as_source(Arc::new(self)),
            None,
        )?
        .alias(function)?
        .build()
    }

    /// Its function and options, narrowed to the rows that may pass `filters`.
    pub fn filtered(&self, filters: &[Expr]) -> Invocation {
        let mut invocation = self.invocation.clone();
        for filter in filters {
            self.operator.narrow(filter, &mut invocation.options);
        }
        invocation
    }

    /// The names of the result's columns at `projection`, and the relations without the columns
    /// that those do not need.
    pub fn narrowed(
        &self,
        projection: Option<&Vec<usize>>,
    ) -> Result<(Vec<String>, Vec<LogicalPlan>)> {
        let schema = projection.map_or(Ok(self.schema()), |columns| {
            self.schema().project(columns).map(Arc::new)
        })?;
        let wanted = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
        let inputs = self.inputs.iter().enumerate().map(|(i, input)| {
            select(
                input,
                &self
                    .operator
                    .columns_read(i, input.schema().as_arrow(), &wanted),
            )
        });
        Ok((
            wanted.iter().map(|name| (*name).to_owned()).collect(),
            inputs.collect::<Result<_>>()?,
        ))
    }

    async fn plan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let ((wanted, relations), mut inputs) = (self.narrowed(projection)?, Vec::new());
        let graph = self.inputs.first().and_then(KeptGraph::in_plan);
        let graph = graph.filter(|graph| self.operator.on_graph(graph).is_some());
        for relation in &relations[usize::from(graph.is_some())..] {
            inputs.push(seal(match written_row(relation) {
                Some(row) => row,
                None if inputs.is_empty() && self.operator.streams() => {
                    Arc::new(OrderedInputExec::new(plan_in_order(state, relation).await?))
                }
                None => coalesced(plan_apart(state, relation).await?),
            }));
        }
        let invocation = self.filtered(filters);
        let schemas =
            (graph.iter().map(Graph::schema)).chain(inputs.iter().map(|input| input.schema()));
        let operator = invocation.bind(&Vec::from_iter(schemas))?;
        let operator = graph
            .and_then(|graph| operator.on_graph(&graph))
            .unwrap_or(operator);
        TableExec::around(&invocation, operator, inputs, &wanted, limit)
    }
}

impl TableFunction {
    /// A call on frames, in the session of the first.
    pub(crate) fn on_frames<const N: usize>(
        &'static self,
        first: DataFrame,
        others: impl IntoIterator<Item = DataFrame>,
        options: [(&str, Option<ScalarValue>); N],
    ) -> Result<DataFrame> {
        let (state, first) = first.into_parts();
        let inputs = [first]
            .into_iter()
            .chain(others.into_iter().map(DataFrame::into_unoptimized_plan));
        let call = Call::try_new(
            self.invoke(options)?,
            inputs.collect(),
            state.config_options(),
        )?;
        Ok(DataFrame::new(state, call.into_plan()?))
    }
}

impl TableExec {
    /// Runs `invocation` on `inputs`, for the result's columns called `wanted`.
    pub fn bind(
        invocation: &Invocation,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        wanted: &[String],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let operator =
            invocation.bind(&Vec::from_iter(inputs.iter().map(|input| input.schema())))?;
        Self::around(invocation, operator, inputs, wanted, limit)
    }

    fn around(
        invocation: &Invocation,
        operator: Arc<dyn Operator>,
        inputs: Vec<Arc<dyn ExecutionPlan>>,
        wanted: &[String],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let columns = wanted.iter().map(|name| operator.schema().index_of(name));
        let demand = Demand {
            columns: columns.collect::<Result<_, _>>()?,
            limit,
            filter: None,
        };
        Ok(Arc::new(Self::try_new(
            invocation.clone(),
            operator,
            inputs,
            demand,
        )?))
    }
}

/// `plan` as one partition, in no particular order.
pub fn coalesced(plan: Arc<dyn ExecutionPlan>) -> Arc<dyn ExecutionPlan> {
    match plan.output_partitioning().partition_count() {
        1 => plan,
        _ => Arc::new(CoalescePartitionsExec::new(plan)),
    }
}

impl TableProvider for Call {
    fn schema(&self) -> SchemaRef {
        self.operator.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match self.operator.narrow(filter, &mut Options::default()) {
            true => TableProviderFilterPushDown::Inexact,
            false => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async_method!(scan = Call::plan);
}

/// The plan of `relation`, if that is one literal. The optimizer would take longer over it than a kept
/// graph takes to answer.
fn written_row(relation: &LogicalPlan) -> Option<Arc<dyn ExecutionPlan>> {
    let LogicalPlan::Projection(select) = relation else {
        return None;
    };
    let ([value], LogicalPlan::EmptyRelation(row)) = (&select.expr[..], select.input.as_ref())
    else {
        return None;
    };
    let column = value
        .clone()
        .unalias()
        .as_literal()
        .filter(|_| row.produce_one_row)?
        .to_array()
        .ok()?;
    let batch = RecordBatch::try_new(Arc::clone(select.schema.inner()), vec![column]).ok()?;
    Some(MemorySourceConfig::try_new_exec(&[vec![batch.clone()]], batch.schema(), None).ok()?)
}

/// `error` with what the sources of the columns that the call reads have to say of their types.
fn with_reasons(
    mut error: DataFusionError,
    invocation: &Invocation,
    inputs: &[LogicalPlan],
) -> DataFusionError {
    let DataFusionError::Plan(message) = &mut error else {
        return error;
    };
    let is_named = |name: &str| {
        (invocation.options.0.values()).any(|value| value.try_as_str() == Some(Some(name)))
    };
    for input in inputs {
        for (position, field) in input.schema().fields().iter().enumerate() {
            if (position < 2 || is_named(field.name()))
                && let Some((scan, name)) = origin(input, position)
                && let Ok(table) = source_as_provider(&scan.source)
                && let Some(reason) = table
                    .downcast_ref::<Call>()
                    .and_then(|call| call.operator.explain_type(name))
            {
                *message += &format!(". {reason}");
            }
        }
    }
    error
}

fn is_call(scan: &TableScan) -> bool {
    source_as_provider(&scan.source).is_ok_and(|provider| provider.is::<Call>())
}

/// The columns that hold nodes or keys, each as the number of its relation and its own.
fn compared_columns(invocation: &Invocation, inputs: &[LogicalPlan]) -> Vec<(usize, usize)> {
    let keys = invocation.options.column_names("keys");
    let mut compared = Vec::new();
    for (number, (input, parameter)) in inputs.iter().zip(invocation.relations()).enumerate() {
        for (position, field) in input.schema().fields().iter().enumerate() {
            let is_compared = match keys.as_deref() {
                Some([key]) => key == field.name(),
                Some(_) => false,
                None => {
                    position == 0 || position == 1 && ["edges", "pairs"].contains(&parameter.name)
                }
            };
            compared.extend(is_compared.then_some((number, position)));
        }
    }
    compared
}

/// Only these `columns` of `plan`, so that the others are never read.
fn select(plan: &LogicalPlan, columns: &[usize]) -> Result<LogicalPlan> {
    if columns.iter().copied().eq(0..plan.schema().fields().len()) {
        return Ok(plan.clone());
    }

    let column = |i: &usize| Expr::Column(Column::from(plan.schema().qualified_field(*i)));
    LogicalPlanBuilder::from(plan.clone())
        .project(columns.iter().map(column))?
        .build()
}

/// Returns how deep calls nest in `input`. Refuses a reference to a recursive query around the call,
/// which cannot see its own name inside a provider, and would not recurse.
fn check_nested(function: &str, input: &LogicalPlan) -> Result<usize> {
    let (mut defined, mut nesting) = (Vec::new(), 0);
    input.apply_with_subqueries(|plan| {
        match plan {
            LogicalPlan::RecursiveQuery(query) => defined.push(query.name.clone()),
            LogicalPlan::TableScan(scan) => {
                let Ok(provider) = source_as_provider(&scan.source) else {
                    return Ok(TreeNodeRecursion::Continue);
                };
                nesting = nesting.max(provider.downcast_ref::<Call>().map_or(0, |call| call.nesting));
                if let Some(table) = provider.downcast_ref::<CteWorkTable>()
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
    Ok(nesting)
}
