//! Graph functions over many tasks.

use std::any::Any;
use std::num::NonZeroUsize;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Result, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::ExecutionPlanProperties;
use datafusion_ragged::internal::{
    Demand, GraphOperator, Invocation, KernelContext, Operator, TableExec, seal,
};

use crate::stages::staged;
use crate::step::{Batches, PARTS, Plan, Recipe, Step, StepKind, part_number, part_numbers};

/// Runs a function on each partition of the edges apart. Its rows, such as the forest of their weak
/// components, then stand in for those edges.
pub(crate) static SUMMARIZE: StepKind = StepKind {
    name: "GraphSummarizeExec",
    bind: |recipe, inputs| Ok(Arc::new(Summarize(recipe.invocation.bind(inputs)?))),
};

/// Builds the whole graph in each task, and makes a share of the searches there.
pub(crate) static SHARE: StepKind = StepKind {
    name: "GraphShareExec",
    bind: |recipe, inputs| {
        let operator: Arc<dyn Any + Send + Sync> = recipe.invocation.bind(&inputs[1..])?;
        let parts = recipe
            .invocation
            .options
            .integer(PARTS)
            .and_then(|n| NonZeroUsize::new(n as usize));
        let (Ok(operator), Some(parts)) = (operator.downcast::<GraphOperator>(), parts) else {
            return internal_err!("{} cannot be shared", recipe.invocation);
        };
        let schema = Arc::new(operator.schema().project(&recipe.columns)?);
        Ok(Arc::new(Share {
            operator,
            parts,
            columns: recipe.columns.clone(),
            schema,
        }))
    },
};

/// The plan that gives the columns called `wanted`, in at most so many `partitions`. Any other
/// function that comes here, such as a reader, runs in one task.
pub(crate) fn plan(
    mut invocation: Invocation,
    relations: Vec<Plan>,
    (wanted, limit): (&[String], Option<usize>),
    partitions: usize,
) -> Result<Plan> {
    let operator = invocation.bind(&Vec::from_iter(
        relations.iter().map(|relation| relation.schema()),
    ))?;
    let graph = (operator.as_ref() as &dyn Any).downcast_ref::<GraphOperator>();
    let recipe = |invocation, columns| Recipe {
        invocation,
        columns,
        hidden: None,
    };
    let mut inputs = Vec::new();
    for mut plan in relations {
        if graph.is_some_and(|graph| graph.question.summarizes())
            && plan.output_partitioning().partition_count() > 1
        {
            plan = SUMMARIZE.plan(recipe(invocation.clone(), Vec::new()), vec![plan])?;
        }
        inputs.push(seal(staged(plan)));
    }
    // The first rows of a limit come soonest from one graph.
    if partitions == 1 || limit.is_some() || !graph.is_some_and(GraphOperator::divides) {
        return TableExec::bind(&invocation, inputs, wanted, limit);
    }
    invocation
        .options
        .0
        .insert(PARTS.to_owned(), (partitions as i64).into());
    inputs.insert(0, part_numbers(partitions)?);
    let columns = wanted.iter().map(|name| operator.schema().index_of(name));
    SHARE.plan(
        recipe(invocation, columns.collect::<Result<_, _>>()?),
        inputs,
    )
}

#[derive(Debug)]
struct Summarize(Arc<dyn Operator>);

#[async_trait]
impl Step for Summarize {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    async fn run(
        self: Arc<Self>,
        edges: Vec<SendableRecordBatchStream>,
        context: KernelContext,
    ) -> Result<Batches> {
        let demand = Demand::of((0..self.schema().fields().len()).collect());
        Ok(Arc::clone(&self.0).run(edges, demand, context))
    }
}

#[derive(Debug)]
struct Share {
    operator: Arc<GraphOperator>,
    parts: NonZeroUsize,
    columns: Vec<usize>,
    schema: SchemaRef,
}

#[async_trait]
impl Step for Share {
    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    async fn run(
        self: Arc<Self>,
        mut inputs: Vec<SendableRecordBatchStream>,
        context: KernelContext,
    ) -> Result<Batches> {
        let share = self
            .operator
            .share(part_number(inputs.remove(0)).await?, self.parts);
        Ok(Arc::new(share).run(inputs, Demand::of(self.columns.clone()), context))
    }
}
