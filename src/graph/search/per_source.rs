//! Results that hold a search from each of many sources, and so may be far larger than the graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;
use crate::graph::build::View;
use crate::graph::output::{Column, RowStream, Rows};
use crate::monitor::Reservation;

/// A stream hands its rows over once it has this many. It always ends a search first.
pub(crate) const CHUNK: usize = 8192;

/// One thread's search, with the rows that it has found and not yet handed over.
pub(crate) trait Search: Send + Sized + 'static {
    /// The memory that it takes for each node of the graph, and that a row takes.
    const BYTES_A_NODE: usize;
    const BYTES_A_ROW: usize;

    /// Adds a row for each node that `source` reaches, and returns how many those were.
    fn search(&mut self, graph: &View, source: u32) -> Result<usize>;

    /// The columns of those rows, but for their source.
    fn take_columns(&mut self) -> [Column; 2];
}

struct Shared {
    graph: View,
    sources: Vec<u32>,
    /// The first source that no stream has taken.
    next: AtomicUsize,
    _reservation: Reservation,
}

/// A stream for each thread. Each takes the next of the distinct `sources` when it is free. `new` is told
/// the most rows that a search holds at once.
pub(crate) fn search_each<S: Search>(
    graph: View,
    sources: impl Iterator<Item = u32>,
    new: impl Fn(usize) -> S,
) -> Result<Vec<RowStream>> {
    let sources = Vec::from_iter(sources);
    let (nodes, count) = (graph.node_count(), sources.len());
    let rows = (CHUNK + nodes).min(count.saturating_mul(nodes));
    let shared = Arc::new(Shared {
        _reservation: graph.reservation.sibling(4 * count)?,
        sources,
        next: AtomicUsize::new(0),
        graph,
    });
    // A stream holds the rows that it is finding, and those that it handed over last.
    let bytes = S::BYTES_A_NODE * nodes + 2 * S::BYTES_A_ROW * rows;
    let shares = shared.graph.reservation.for_threads(count, bytes)?;
    let streams = shares.into_iter().map(|held| {
        let (shared, mut search) = (Arc::clone(&shared), new(rows));
        let chunks = std::iter::from_fn(move || next_rows(&shared, &mut search, &held).transpose());
        Box::new(chunks) as RowStream
    });
    Ok(streams.collect())
}

fn next_rows<S: Search>(
    shared: &Shared,
    search: &mut S,
    held: &Reservation,
) -> Result<Option<Rows>> {
    held.check()?;
    let mut sources = Vec::new();
    while sources.len() < CHUNK
        && let Some(source) = shared
            .sources
            .get(shared.next.fetch_add(1, Ordering::Relaxed))
    {
        let rows = search.search(&shared.graph, *source)?;
        sources.resize(sources.len() + rows, *source);
    }
    let (len, [nodes, values]) = (sources.len(), search.take_columns());
    let columns = vec![Column::Nodes(sources), nodes, values];
    Ok((len > 0).then(|| Rows::new(&shared.graph.nodes, len, columns, held.new_empty())))
}
