//! A graph that is kept, as a table.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::{Result, TableReference, plan_err};
use datafusion::datasource::{MemTable, source_as_provider};
use datafusion::logical_expr::{Expr, LogicalPlan, TableType};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::prelude::{DataFrame, SessionContext};
use ragged_kernels::graph::{Graph, GraphBuilder};

use crate::async_method;
use crate::error::from_kernel;
use crate::table::context::KernelContext;

/// Builds the graph of `edges` once, and makes it the table `name` of `ctx`.
///
/// It stands wherever `edges` does, in SQL and, as `ctx.table(name)`, in the `DataFrame` forms. Every
/// function then gives what it gives on `edges` as they are now, without building the graph again. Its
/// memory stays reserved until it is deregistered.
///
/// ```
/// # #[tokio::main]
/// # async fn main() -> datafusion::error::Result<()> {
/// let ctx = datafusion::prelude::SessionContext::new();
/// datafusion_ragged::register_all(&ctx)?;
/// let edges = ctx.sql("VALUES ('git', 'curl'), ('curl', 'zlib')").await?;
/// datafusion_ragged::register_graph(&ctx, "needs", edges).await?;
/// assert_eq!(ctx.sql("SELECT * FROM graph_closure(needs, 'curl')").await?.count().await?, 2);
/// # Ok(())
/// # }
/// ```
pub async fn register_graph(
    ctx: &SessionContext,
    name: impl Into<TableReference>,
    edges: DataFrame,
) -> Result<()> {
    let graph = KeptGraph::build(edges).await?;
    ctx.register_table(name, Arc::new(graph)).map(drop)
}

/// An extension of the settings of a session whose queries run in other processes.
#[derive(Debug)]
pub struct RunsOnCluster;

/// What a graph function recognizes as its `edges`. Any other query reads its rows.
#[derive(Clone, Debug)]
pub struct KeptGraph(pub Graph);

impl KeptGraph {
    /// Runs `edges`, in the memory pool and on the threads of its session.
    pub async fn build(edges: DataFrame) -> Result<Self> {
        let task = Arc::new(edges.task_ctx());
        if task
            .session_config()
            .get_extension::<RunsOnCluster>()
            .is_some()
        {
            return plan_err!(
                "a kept graph cannot run on a cluster, since it lives in one process. Pass its query to each call"
            );
        }
        let plan = edges.create_physical_plan().await?;
        if plan.properties().boundedness.is_unbounded() {
            return plan_err!("graph: the edges never end");
        }
        // A batch may differ from its plan in which columns it calls nullable.
        let fields = plan
            .schema()
            .fields()
            .iter()
            .map(|field| field.as_ref().clone().with_nullable(true))
            .collect::<Vec<_>>();
        let context =
            KernelContext::new("graph", Arc::clone(&task), &ExecutionPlanMetricsSet::new());
        let _cancel = context.cancel_on_drop();
        let builder = GraphBuilder::try_new(
            Arc::new(Schema::new(fields)),
            Some(Arc::clone(&context.monitor) as _),
        );
        let batches = execute_stream(plan, task)?;
        let builder = context
            .consume(
                builder.map_err(from_kernel)?,
                batches,
                GraphBuilder::add_batches,
            )
            .await?;
        context.offload(move || builder.finish()).await.map(Self)
    }

    /// The graph whose rows `plan` gives, all of them and as they are, if it does.
    pub(super) fn in_plan(plan: &LogicalPlan) -> Option<Graph> {
        match plan {
            LogicalPlan::SubqueryAlias(alias) => Self::in_plan(&alias.input),
            LogicalPlan::Projection(select) => {
                let all = select.input.schema().columns();
                let is_whole = select
                    .expr
                    .iter()
                    .map(Expr::try_as_col)
                    .eq(all.iter().map(Some));
                is_whole.then(|| Self::in_plan(&select.input))?
            }
            LogicalPlan::TableScan(scan) if scan.filters.is_empty() && scan.fetch.is_none() => {
                let graph = source_as_provider(&scan.source)
                    .ok()?
                    .downcast_ref::<Self>()?
                    .0
                    .clone();
                let all = 0..graph.schema().fields().len();
                (scan.projection.as_ref())
                    .is_none_or(|columns| columns.iter().copied().eq(all))
                    .then_some(graph)
            }
            _ => None,
        }
    }

    async fn plan_rows(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let batches = (self.0.batches())
            .map(|batch| RecordBatch::try_new(self.schema(), batch.columns().to_vec()));
        let table = MemTable::try_new(self.schema(), vec![batches.collect::<Result<_, _>>()?])?;
        table.scan(state, projection, filters, limit).await
    }
}

impl TableProvider for KeptGraph {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async_method!(scan = KeptGraph::plan_rows);
}
