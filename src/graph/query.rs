//! The graph functions from relations to a relation, as SQL and Python call them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Schema, SchemaRef};

use super::batches::{GraphBatches, OutputOptions, Projection};
use super::binding::Binding;
use super::builder::{EdgeValues, GraphBuilder};
use super::nodes::Nodes;
use super::rows::RowStream;
use super::signature::{Input, MustBeNodes, SecondRelation};
use super::sort::sort_by;
use super::table::GraphTable;
use super::traversal::Traversal;
use crate::error::{Result, failed, invalid};
use crate::layout::Lists;
use crate::monitor::{Monitor, Reservation};

/// A function that summarizes holds at most this many edges for each node, or else the next.
const EDGES_A_NODE: usize = 8;
const LEAST_HELD_EDGES: usize = 1 << 20;

/// Rows of a large batch that are added between two looks at that bound.
const SLICE: usize = 1 << 16;

/// A [`Traversal`] that is taking in its edges, and its sources or durations.
///
/// ```
/// use arrow_array::record_batch;
/// use ragged_kernels::graph::{GraphQuery, Traversal};
///
/// let edges = record_batch!(("from", Int64, [1, 2, 3]), ("to", Int64, [2, 3, 2]))?;
/// let mut query = GraphQuery::try_new(Traversal::cycles(), &edges.schema(), None)?;
/// query.add_edges(&edges)?;
/// let cycles = query.finish(None)?;
/// let expected = record_batch!(("node", Int64, [2, 3]), ("component", Int64, [2, 2]))?;
/// assert_eq!(cycles.batch(0..cycles.len(), None)?.columns(), expected.columns());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct GraphQuery {
    traversal: Traversal,
    binding: Binding,
    /// Threads share it to add edges. One takes it whole to replace the edges by their summary.
    builder: RwLock<GraphBuilder>,
    summarize_at: AtomicUsize,
    has_second: bool,
    has_list: bool,
    /// Sources that must turn out to be nodes, if they are held to that.
    written_sources: Option<Vec<ArrayRef>>,
    reservation: Reservation,
}

impl GraphQuery {
    /// Checks the columns of `edges`, whose first two are *from* and *to*, and those of `sources`.
    ///
    /// `sources` has one column. If that holds nodes, they go in ascending order. If it holds a
    /// list, it has one row, and the list gives the order. For [`Traversal::schedule`], the
    /// durations take the place of the sources, here and in [`GraphQuery::add_sources`].
    pub fn try_new(traversal: Traversal, edges: &Schema, sources: Option<&Schema>) -> Result<Self> {
        Self::with_reservation(traversal, edges, sources, Reservation::default())
    }

    /// As [`GraphQuery::try_new`], with memory, threads and cancellation decided by `monitor`.
    pub fn try_new_monitored(
        traversal: Traversal,
        edges: &Schema,
        sources: Option<&Schema>,
        monitor: Arc<dyn Monitor>,
    ) -> Result<Self> {
        Self::with_reservation(traversal, edges, sources, Reservation::new(monitor))
    }

    fn with_reservation(
        traversal: Traversal,
        edges: &Schema,
        sources: Option<&Schema>,
        reservation: Reservation,
    ) -> Result<Self> {
        let binding = Binding::try_new(traversal.0.as_ref(), edges, sources)?;
        let summarize_at = if traversal.summarizes() {
            LEAST_HELD_EDGES
        } else {
            usize::MAX
        };
        Ok(Self {
            builder: RwLock::new(GraphBuilder::new(binding.keys.clone(), &reservation)),
            summarize_at: AtomicUsize::new(summarize_at),
            traversal,
            binding,
            has_second: sources.is_some(),
            has_list: false,
            written_sources: None,
            reservation,
        })
    }

    /// Says that a person wrote the sources out, so that one which is no node is a typing mistake.
    ///
    /// The call then fails on it, rather than add it as a lone node. PaddlePaddle's sort, and a walk
    /// from a list, still take it, as PaddlePaddle does.
    pub fn with_written_sources(mut self) -> Self {
        if let SecondRelation::Sources { must_be_nodes, .. } = self.traversal.0.signature().second
            && match must_be_nodes {
                MustBeNodes::All => true,
                MustBeNodes::UnlessListed => !self.binding.sources_are_listed,
                MustBeNodes::None => false,
            }
        {
            self.written_sources.get_or_insert_default();
        }
        self
    }

    /// The columns of the result.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.binding.schema)
    }

    /// Adds a batch of edges.
    pub fn add_edges(&mut self, edges: &RecordBatch) -> Result<()> {
        self.add_edges_concurrently(edges)
    }

    /// As [`GraphQuery::add_edges`], from any number of threads at once.
    pub fn add_edges_concurrently(&self, edges: &RecordBatch) -> Result<()> {
        let edges = edges.project(&self.binding.edge_columns)?;
        for start in (0..edges.num_rows().max(1)).step_by(SLICE) {
            let edges = edges.slice(start, SLICE.min(edges.num_rows() - start));
            let values = match (edges.columns().get(2), self.binding.weights) {
                (None, _) => EdgeValues::None,
                (Some(keys), None) => EdgeValues::SortKeys(keys),
                (Some(column), Some(weights)) => EdgeValues::Weights(column, weights),
            };
            let builder = self.builder.read().unwrap_or_else(PoisonError::into_inner);
            builder.add_edges_with(edges.column(0), edges.column(1), values)?;
            if builder.rows() > self.summarize_at.load(Ordering::Relaxed) {
                drop(builder);
                self.summarize()?;
            }
        }
        Ok(())
    }

    /// Adds a batch of sources, or of durations.
    pub fn add_sources(&mut self, sources: &RecordBatch) -> Result<()> {
        let function = self.binding.keys.function;
        let builder = self
            .builder
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let mut nodes = match (
            self.traversal.0.signature().second,
            sources.columns(),
            self.binding.weights,
        ) {
            (SecondRelation::Durations, [nodes, durations], Some(weights)) => {
                return builder.add_listed("durations", nodes, Some((durations, weights)));
            }
            (SecondRelation::Sources { .. }, [nodes], _) if self.has_second => Arc::clone(nodes),
            _ => return Err(invalid(function, "`sources` differs from its schema")),
        };
        if nodes.is_empty() {
            return Ok(());
        }
        if self.binding.sources_are_listed {
            if std::mem::replace(&mut self.has_list, true) || nodes.len() > 1 {
                return Err(failed(function, "`sources` holds more than one list"));
            }
            nodes = Lists::new(&nodes, 1)?.elements;
        }
        match &mut self.written_sources {
            Some(written) => written.push(nodes),
            None => builder.add_listed("sources", &nodes, None)?,
        }
        Ok(())
    }

    /// Runs the traversal, and keeps at most `limit` rows. A cycle is found whatever the limit.
    pub fn finish(self, limit: Option<usize>) -> Result<GraphTable> {
        let (schema, limit) = (self.schema(), limit.unwrap_or(usize::MAX));
        let (nodes, streams) = self.run(limit)?;
        GraphTable::collect(streams, nodes, schema, limit)
    }

    /// Runs the traversal, and gives its result as batches that are computed as they are read.
    ///
    /// A result in a specified order is one iterator. Closures and quantities give one for each
    /// thread that the monitor allows, and these share the work: together they give each row once,
    /// however they are read.
    ///
    /// ```
    /// use arrow_array::record_batch;
    /// use ragged_kernels::graph::{ClosureOptions, GraphQuery, OutputOptions, Traversal};
    ///
    /// let edges = record_batch!(("boss", Utf8, ["ann", "bob"]), ("report", Utf8, ["bob", "cy"]))?;
    /// let closure = Traversal::closure(ClosureOptions::default());
    /// let mut query = GraphQuery::try_new(closure, &edges.schema(), None)?;
    /// query.add_edges(&edges)?;
    /// let mut rows = 0;
    /// for batch in query.execute(OutputOptions::default())?.into_iter().flatten() {
    ///     rows += batch?.num_rows();
    /// }
    /// assert_eq!(rows, 6);
    /// # Ok::<(), arrow_schema::ArrowError>(())
    /// ```
    pub fn execute(self, options: OutputOptions) -> Result<Vec<GraphBatches>> {
        let schema = self.schema();
        let (nodes, streams) = self.run(options.limit)?;
        let projection = Projection::try_new(&nodes, &schema, options.columns.as_deref())?;
        let batches = |stream| GraphBatches::new(stream, projection.clone(), options.clone());
        Ok(streams.into_iter().map(batches).collect())
    }

    fn run(self, limit: usize) -> Result<(Arc<Nodes>, Vec<RowStream>)> {
        let builder = self
            .builder
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let decimals = builder.take_decimals();
        let (edges, mut listed) = builder.into_edge_list()?;
        let (nodes, mut held) = (Arc::clone(&edges.nodes), self.reservation);
        let mut sources = None;
        if self.has_second && self.traversal.0.signature().second != SecondRelation::Durations {
            let found = sources.insert(Vec::new());
            for block in listed.drain(..) {
                held.reserve(found, block.nodes.len())?;
                found.extend(&block.nodes);
            }
            for written in self.written_sources.iter().flatten() {
                found.extend(nodes.find(written, &held)?);
            }
            if !self.binding.sources_are_listed {
                sort_by(found, &held, u32::cmp)?;
            }
        }
        let input = Input {
            edges,
            sources,
            durations: listed,
            weight_type: self.binding.weight_type(),
            decimals,
            limit,
        };
        Ok((nodes, self.traversal.0.run(input)?))
    }

    /// Replaces the edges so far by the function's result for them.
    fn summarize(&self) -> Result<()> {
        let mut builder = self.builder.write().unwrap_or_else(PoisonError::into_inner);
        if builder.rows() <= self.summarize_at.load(Ordering::Relaxed) {
            return Ok(());
        }
        // A summary has a row for each node, so it is no use while nodes are nearly as many as edges.
        let most = EDGES_A_NODE * builder.least_nodes();
        if most >= 2 * builder.rows() {
            self.summarize_at.store(most, Ordering::Relaxed);
            return Ok(());
        }
        let empty = GraphBuilder::new(self.binding.keys.clone(), &self.reservation);
        let full = std::mem::replace(&mut *builder, empty);
        let outcome = self.add_summary(full, &builder);
        outcome.inspect_err(|_| builder.mark_incomplete())
    }

    fn add_summary(&self, full: GraphBuilder, builder: &GraphBuilder) -> Result<()> {
        let decimals = full.take_decimals();
        let (edges, durations) = full.into_edge_list()?;
        let projection = Projection::try_new(&edges.nodes, &self.binding.schema, None)?;
        let most = LEAST_HELD_EDGES.max(EDGES_A_NODE * edges.nodes.len());
        self.summarize_at.store(most, Ordering::Relaxed);
        let input = Input {
            edges,
            sources: None,
            durations,
            weight_type: self.binding.weight_type(),
            decimals,
            limit: usize::MAX,
        };
        for stream in self.traversal.0.run(input)? {
            for batch in GraphBatches::new(stream, projection.clone(), OutputOptions::default()) {
                let batch = batch?;
                builder.add_edges_with(batch.column(0), batch.column(1), EdgeValues::None)?;
            }
        }
        Ok(())
    }
}
