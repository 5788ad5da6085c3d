//! One question on edges that are not kept.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

use super::build::{CHUNK, Collector, Edges};
use super::call::{Argument, Binding, Input};
use super::output::{GraphBatches, OutputOptions, Projection, Share};
use super::question::Question;
use crate::error::{Result, failed, invalid};
use crate::monitor::{Monitor, Reservation};

/// Weak components replace their edges with a spanning forest once there are this many for each node,
/// and at least [`least_held_edges`] in all. That bounds their memory.
const EDGES_A_NODE: usize = 8;

/// Chunks of edges that each thread adds between two looks at that bound.
const CHUNKS_A_ROUND: usize = 32;

/// A [`Question`] that is taking in its edges. Since it knows the question, it holds and builds only
/// what that needs. To ask several, build a [`Graph`](super::Graph).
///
/// ```
/// use arrow_array::record_batch;
/// use ragged_kernels::graph::{GraphQuery, OutputOptions, Question};
///
/// let edges = record_batch!(("from", Int64, [1, 2, 3]), ("to", Int64, [2, 3, 2]))?;
/// let query = GraphQuery::try_new(Question::Cycles, edges.schema(), vec![], None)?;
/// query.add_edges(&edges)?;
/// let cycles = query.execute(OutputOptions::default())?.remove(0).next().unwrap()?;
/// let expected = record_batch!(("node", Int64, [2, 3]), ("component", Int64, [2, 2]))?;
/// assert_eq!(cycles.columns(), expected.columns());
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct GraphQuery {
    question: Question,
    binding: Binding,
    /// Threads share it to add edges. One takes it whole to replace the edges by their summary.
    collector: RwLock<Collector>,
    summarize_at: AtomicUsize,
    reservation: Reservation,
}

impl GraphQuery {
    /// Checks the columns of `edges`, whose first two are *from* and *to*, and those of the `arguments`.
    /// A `monitor` decides on memory, threads and cancelling.
    pub fn try_new(
        question: Question,
        edges: SchemaRef,
        arguments: Vec<Argument>,
        monitor: Option<Arc<dyn Monitor>>,
    ) -> Result<Self> {
        let binding = question.bind(&edges, arguments)?;
        Ok(Self::bound(
            question,
            edges,
            binding,
            monitor.map(Reservation::new).unwrap_or_default(),
        ))
    }

    pub(super) fn bound(
        question: Question,
        edges: SchemaRef,
        binding: Binding,
        reservation: Reservation,
    ) -> Self {
        let collector = Collector::new(
            binding.keys.clone(),
            edges,
            Some(&binding.layout),
            &reservation,
        );
        let summarize_at = if question.summarizes() {
            least_held_edges(&reservation)
        } else {
            usize::MAX
        };
        Self {
            collector: RwLock::new(collector),
            summarize_at: AtomicUsize::new(summarize_at),
            question,
            binding,
            reservation,
        }
    }

    /// The columns of the result.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.binding.schema)
    }

    /// Adds a batch of edges. Any number of threads may do so at once.
    pub fn add_edges(&self, edges: &RecordBatch) -> Result<()> {
        self.add_batches(std::slice::from_ref(edges))
    }

    /// Adds several, on the monitor's threads.
    pub fn add_batches(&self, edges: &[RecordBatch]) -> Result<()> {
        let chunks = Vec::from_iter(edges.iter().flat_map(|batch| {
            let starts = (0..batch.num_rows().max(1)).step_by(CHUNK);
            starts.map(|start| batch.slice(start, CHUNK.min(batch.num_rows() - start)))
        }));
        for round in chunks.chunks(CHUNKS_A_ROUND * self.reservation.threads()) {
            let collector = self
                .collector
                .read()
                .unwrap_or_else(PoisonError::into_inner);
            collector.add_batches(round)?;
            if collector.rows() > self.summarize_at.load(Ordering::Relaxed) {
                drop(collector);
                self.summarize()?;
            }
        }
        Ok(())
    }

    /// The result, as [`Graph::ask`](super::Graph::ask) gives it.
    pub fn execute(self, options: OutputOptions) -> Result<Vec<GraphBatches>> {
        let collector = self
            .collector
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        self.binding.declare_nodes(&collector)?;
        let answer = answer(
            &self.question,
            &self.binding,
            &collector.finish()?,
            &self.reservation,
            &options,
        )?;
        answer.ok_or_else(|| failed(self.binding.keys.function, "a node of an argument was lost"))
    }

    /// Replaces the edges so far by the function's result for them.
    fn summarize(&self) -> Result<()> {
        let mut collector = self
            .collector
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if collector.rows() <= self.summarize_at.load(Ordering::Relaxed) {
            return Ok(());
        }
        // A summary has a row for each node, so it is no use while nodes are nearly as many as edges.
        let most = EDGES_A_NODE * collector.least_nodes();
        if most >= 2 * collector.rows() {
            self.summarize_at.store(most, Ordering::Relaxed);
            return Ok(());
        }
        let empty = collector.new_empty();
        let full = std::mem::replace(&mut *collector, empty);
        self.add_summary(full, &collector)
            .inspect_err(|_| collector.mark_incomplete())
    }

    fn add_summary(&self, full: Collector, collector: &Collector) -> Result<()> {
        let edges = full.finish()?;
        let most = least_held_edges(&self.reservation).max(EDGES_A_NODE * edges.nodes.len());
        self.summarize_at.store(most, Ordering::Relaxed);
        let summary = answer(
            &self.question,
            &self.binding,
            &edges,
            &self.reservation,
            &OutputOptions::default(),
        )?;
        (summary.into_iter().flatten().flatten()).try_for_each(|batch| collector.add_chunk(&batch?))
    }
}

/// Making a summary takes time, so edges may take a sixteenth of the free memory, from 8 to 64 MiB.
fn least_held_edges(reservation: &Reservation) -> usize {
    (reservation.available() / 16).clamp(8 << 20, 64 << 20) / size_of::<[u32; 2]>()
}

/// Every call comes through here, whether or not its graph is kept. `None` says that an argument has a
/// value that is to be a lone node, and that `edges` does not have.
pub(super) fn answer(
    question: &Question,
    binding: &Binding,
    edges: &Edges,
    reservation: &Reservation,
    options: &OutputOptions,
) -> Result<Option<Vec<GraphBatches>>> {
    let projection = Projection::try_new(&binding.schema, options.columns.as_deref())?;
    let Some(mut input) = Input::try_new(binding, edges, reservation.new_empty())? else {
        return Ok(None);
    };
    (input.limit, input.with_paths) = (options.limit, projection.has_paths());
    input.columns_read = projection.columns_read();
    if options.share != Share::ALL && !question.divides() {
        return Err(invalid(
            binding.keys.function,
            "its result cannot be given in shares",
        ));
    }
    input.share = options.share;
    // A filter may drop rows after the algorithm has counted them.
    if options.has_filter() {
        input.limit = usize::MAX;
    }
    let streams = question.with_algorithm(|algorithm| algorithm.run(input))?;
    let batches = |stream| GraphBatches::new(stream, projection.clone(), options.clone());
    Ok(Some(streams.into_iter().map(batches).collect()))
}
