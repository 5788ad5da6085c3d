//! A graph that is built once and asked many times.

use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

use arrow_array::{Array, RecordBatch, RecordBatchReader, make_array};
use arrow_schema::SchemaRef;

use super::build::{Collector, Edges};
use super::call::{Argument, Role, node_keys};
use super::closure::ClosureOptions;
use super::components::ComponentKind;
use super::dfs::DfsOptions;
use super::dominators::DominatorsOptions;
use super::output::{GraphBatches, OutputOptions};
use super::paths::PathsOptions;
use super::quantities::QuantitiesOptions;
use super::query::{GraphQuery, answer};
use super::question::Question;
use super::routes::RoutesOptions;
use super::schedule::ScheduleOptions;
use super::search::OnCycle;
use super::shortest_paths::ShortestPathsOptions;
use super::simple_cycles::SimpleCyclesOptions;
use super::toposort::ToposortOptions;
use crate::error::Result;
use crate::monitor::{Monitor, Reservation};

/// Builds a [`Graph`] from any number of batches.
#[derive(Debug)]
pub struct GraphBuilder {
    schema: SchemaRef,
    collector: Collector,
}

impl GraphBuilder {
    /// The first two columns of `edges` are *from* and *to*. A question can name any other as a weight, an
    /// order or an id.
    ///
    /// A `monitor` lends the build its threads, and can cancel it. It also pays for the graph's memory, and
    /// for what later calls add to that, until the graph is dropped.
    pub fn try_new(edges: SchemaRef, monitor: Option<Arc<dyn Monitor>>) -> Result<Self> {
        let (keys, reservation) = (
            node_keys("graph", &edges)?,
            monitor.map(Reservation::new).unwrap_or_default(),
        );
        Ok(Self {
            collector: Collector::new(keys, Arc::clone(&edges), None, &reservation),
            schema: edges,
        })
    }

    /// Adds an edge for each row. A row with one NULL end declares the other as a node. Any number of threads
    /// may do so at once.
    ///
    /// A batch of the wrong types is refused whole. After any other error a part of the batch may be in the
    /// graph, so [`GraphBuilder::finish`] fails too.
    pub fn add_edges(&self, edges: &RecordBatch) -> Result<()> {
        self.collector.add_edges(edges)
    }

    /// Adds several batches, on the monitor's threads. After an error among them, [`GraphBuilder::finish`] fails.
    pub fn add_batches(&self, edges: &[RecordBatch]) -> Result<()> {
        self.collector.add_batches(edges)
    }

    /// The graph.
    pub fn finish(self) -> Result<Graph> {
        Ok(Graph {
            edges: Arc::new(self.collector.finish()?.keep()?),
            schema: self.schema,
        })
    }
}

/// A directed graph with at most 2^32 - 2 nodes and as many edges.
///
/// It never changes, a clone shares it, and any number of threads may ask it at once. An arrangement of
/// the edges that a question needs, such as their reverse, is built on first use and kept. After that, a
/// question costs about what it reaches, however large the graph is.
///
/// Each question's method gives the rows of the SQL function of its name, on the calling thread. `sources`
/// and `targets` are as a list written in SQL: NULLs are skipped, and a value that is no node is an error.
/// [`Graph::ask`] offers threads, a memory limit, cancelling and a choice of columns.
#[derive(Clone)]
pub struct Graph {
    schema: SchemaRef,
    edges: Arc<Edges>,
}

impl Graph {
    /// The graph with an edge from each value of `from` to the one beside it in `to`.
    pub fn try_new(from: &dyn Array, to: &dyn Array) -> Result<Self> {
        let edges = two_columns([("from", from), ("to", to)])?;
        let builder = GraphBuilder::try_new(edges.schema(), None)?;
        builder.add_edges(&edges)?;
        builder.finish()
    }

    /// The graph of all `edges`, whose columns are as for [`GraphBuilder::try_new`].
    pub fn try_from_reader(mut edges: impl RecordBatchReader) -> Result<Self> {
        let builder = GraphBuilder::try_new(edges.schema(), None)?;
        edges.try_for_each(|batch| builder.add_edges(&batch?))?;
        builder.finish()
    }

    /// The columns of the edges.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    /// The rows that it was built from, in no stated order.
    pub fn batches(&self) -> impl Iterator<Item = &RecordBatch> {
        self.edges.columns.batches()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.edges.nodes.len()
    }

    /// Answers any `question`, with memory, threads and cancelling decided by `monitor`. The batches are
    /// computed as they are read.
    ///
    /// A result in a specified order is one iterator. Closures, quantities and routes give one for each thread
    /// that the monitor allows, and these share the work: together they give each row once, however they
    /// are read.
    pub fn ask(
        &self,
        question: &Question,
        arguments: Vec<Argument>,
        monitor: Option<Arc<dyn Monitor>>,
        options: OutputOptions,
    ) -> Result<Vec<GraphBatches>> {
        let binding = question.bind(&self.schema, arguments)?;
        let reservation = monitor.map(Reservation::new).unwrap_or_default();
        // A graph whose ends are all of the type Null takes its type from the arguments.
        if binding.keys.node_type == *self.edges.nodes.data_type()
            && let Some(batches) = answer(question, &binding, &self.edges, &reservation, &options)?
        {
            return Ok(batches);
        }
        // Ids order as the nodes do, so a new node needs a new graph.
        let query = GraphQuery::bound(question.clone(), self.schema(), binding, reservation);
        self.batches()
            .try_for_each(|batch| query.add_edges(batch))?;
        query.execute(options)
    }

    fn ask_plainly(&self, question: Question, arguments: Vec<Argument>) -> Result<GraphBatches> {
        Ok(self
            .ask(&question, arguments, None, OutputOptions::default())?
            .swap_remove(0))
    }

    /// A topological order of all nodes, or of `sources` and what they reach: `node`, `idx`, `level`,
    /// `component`.
    pub fn toposort(
        &self,
        sources: Option<&dyn Array>,
        options: ToposortOptions,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::Toposort(options), lists(sources, None)?)
    }

    /// The nodes that lie on a cycle: `node`, `component`.
    pub fn cycles(&self) -> Result<GraphBatches> {
        self.ask_plainly(Question::Cycles, vec![])
    }

    /// A depth-first walk from each of `sources` in turn: `node`, `idx`, `depth`, `parent`. As in
    /// PaddlePaddle, a source need not be a node.
    pub fn dfs(&self, sources: &dyn Array, options: DfsOptions) -> Result<GraphBatches> {
        self.ask_plainly(Question::Dfs(options), lists(Some(sources), None)?)
    }

    /// Each node with the smallest node of its component: `node`, `component`.
    pub fn components(&self, kind: ComponentKind) -> Result<GraphBatches> {
        self.ask_plainly(Question::Components(kind), vec![])
    }

    /// The way to each node from the nearest of `sources`, or else of the roots: `node`, `distance`, `depth`,
    /// `parent`, `source`, `path`. Ties go to the fewest edges, and then to the smallest parent.
    pub fn shortest_paths(
        &self,
        sources: Option<&dyn Array>,
        options: ShortestPathsOptions,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::ShortestPaths(options), lists(sources, None)?)
    }

    /// The shortest way from each of `sources` to the target beside it: `source`, `target`, `distance`,
    /// `depth`, `path`. The last three are NULL where there is no way.
    pub fn routes(
        &self,
        sources: &dyn Array,
        targets: &dyn Array,
        options: RoutesOptions,
    ) -> Result<GraphBatches> {
        let pairs = two_columns([("source", sources), ("target", targets)])?;
        self.ask_plainly(
            Question::Routes(options),
            vec![Argument::of(Role::Pairs, &pairs)],
        )
    }

    /// Every path that repeats no node, from `sources` or else the roots, to `targets` or else anywhere:
    /// `source`, `node`, `idx`, `depth`, `path`, and any `distance` and `quantity`.
    pub fn paths(
        &self,
        sources: Option<&dyn Array>,
        targets: Option<&dyn Array>,
        options: PathsOptions,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::Paths(options), lists(sources, targets)?)
    }

    /// Every cycle of bounded length that repeats no node: `length`, `path`.
    pub fn simple_cycles(&self, options: SimpleCyclesOptions) -> Result<GraphBatches> {
        self.ask_plainly(Question::SimpleCycles(options), vec![])
    }

    /// For each node that `sources` or else the roots reach, the nearest one on every path to it, and how many
    /// it alone keeps in reach: `node`, `dominator`, `retained`.
    pub fn dominators(
        &self,
        sources: Option<&dyn Array>,
        options: DominatorsOptions,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::Dominators(options), lists(sources, None)?)
    }

    /// Everything that each of `sources`, or else each node, reaches: `source`, `node`, `depth`.
    pub fn closure(
        &self,
        sources: Option<&dyn Array>,
        options: ClosureOptions,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::Closure(options), lists(sources, None)?)
    }

    /// The sum, over all paths from each of `sources` or else the roots, of the product of their quantities:
    /// `source`, `node`, `quantity`. The options can be the name of that column alone.
    pub fn quantities(
        &self,
        sources: Option<&dyn Array>,
        options: impl Into<QuantitiesOptions>,
    ) -> Result<GraphBatches> {
        self.ask_plainly(Question::Quantities(options.into()), lists(sources, None)?)
    }

    /// The earliest schedule, if each of `tasks` takes the duration beside it: `node`, `start`, `finish`,
    /// `slack`, `parent`.
    pub fn schedule(
        &self,
        tasks: &dyn Array,
        durations: &dyn Array,
        options: ScheduleOptions,
    ) -> Result<GraphBatches> {
        let durations = two_columns([("node", tasks), ("duration", durations)])?;
        self.ask_plainly(
            Question::Schedule(options),
            vec![Argument::of(Role::Durations, &durations)],
        )
    }

    /// Each distinct edge, and whether a longer path implies it: `from_node`, `to_node`, `implied`.
    /// [`OnCycle::Skip`] is refused.
    pub fn reduction(&self, on_cycle: OnCycle) -> Result<GraphBatches> {
        self.ask_plainly(Question::Reduction(on_cycle), vec![])
    }
}

impl Debug for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "Graph({} nodes of {})",
            self.node_count(),
            self.edges.nodes.data_type()
        )
    }
}

fn two_columns(columns: [(&str, &dyn Array); 2]) -> Result<RecordBatch> {
    RecordBatch::try_from_iter(columns.map(|(name, column)| (name, make_array(column.to_data()))))
}

fn lists(sources: Option<&dyn Array>, targets: Option<&dyn Array>) -> Result<Vec<Argument>> {
    let given = [(Role::Sources, sources), (Role::Targets, targets)].into_iter();
    given
        .filter_map(|(role, nodes)| Some(Argument::list(role, nodes?)))
        .collect()
}
