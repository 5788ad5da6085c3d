//! Results that hold a search from each of many sources, and so may be far larger than the graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::digraph::Graph;
use super::node_set::NodeSet;
use super::rows::{Column, RowStream, Rows};
use crate::error::Result;
use crate::monitor::Reservation;
use crate::parallel::up_to;

/// A stream hands its rows over once it has this many. It always ends a search first.
pub(super) const CHUNK: usize = 8192;

/// One thread's search, with the rows that it has found and not yet handed over.
pub(super) trait Search: Send + Sized + 'static {
    /// The memory that it takes for each node of the graph, and that a row takes.
    const BYTES_A_NODE: usize;
    const BYTES_A_ROW: usize;

    /// Adds a row for each node that `source` reaches, and returns how many those were.
    fn search(&mut self, graph: &Graph, source: u32) -> Result<usize>;

    /// The columns of those rows, but for their source.
    fn take_columns(&mut self) -> [Column; 2];
}

struct Shared {
    graph: Graph,
    sources: Vec<u32>,
    /// The first source that no stream has taken.
    next: AtomicUsize,
    _reservation: Reservation,
}

/// A stream for each thread. Each takes the next of the distinct `sources` when it is free.
pub(super) fn search_each<S: Search>(
    graph: Graph,
    sources: &NodeSet,
    new: impl Fn() -> S,
) -> Result<Vec<RowStream>> {
    let (nodes, count) = (graph.node_count(), sources.iter().count());
    let shared = Arc::new(Shared {
        _reservation: graph.reservation.sibling(4 * count)?,
        sources: sources.iter().collect(),
        next: AtomicUsize::new(0),
        graph,
    });
    let reservation = &shared.graph.reservation;
    up_to(reservation.threads().min(count), || {
        let bytes = S::BYTES_A_NODE * nodes + S::BYTES_A_ROW * (nodes + CHUNK);
        let (held, shared) = (reservation.sibling(bytes)?, Arc::clone(&shared));
        let mut search = new();
        let chunks = std::iter::from_fn(move || next_rows(&shared, &mut search, &held).transpose());
        Ok(Box::new(chunks) as RowStream)
    })
}

fn next_rows<S: Search>(
    shared: &Shared,
    search: &mut S,
    held: &Reservation,
) -> Result<Option<Rows>> {
    held.check()?;
    let mut sources = Vec::with_capacity(2 * CHUNK);
    while sources.len() < CHUNK
        && let Some(source) = shared
            .sources
            .get(shared.next.fetch_add(1, Ordering::Relaxed))
    {
        let rows = search.search(&shared.graph, *source)?;
        sources.resize(sources.len() + rows, *source);
    }
    let (len, [nodes, values]) = (sources.len(), search.take_columns());
    let reservation = held.sibling(S::BYTES_A_ROW * len)?;
    Ok((len > 0).then(|| {
        Rows::new(
            len,
            vec![Column::Nodes(sources), nodes, values],
            reservation,
        )
    }))
}
