//! `graph_closure`: everything that each source reaches.
//!
//! It is a breadth-first search from each source (Moore, "The shortest path through a maze", 1959), and
//! threads take sources in turn. Each search costs the edges that it reaches, and clears only what it set.

use super::build::{Direction, FEW, RUN, View, sort_by};
use super::call::{Algorithm, ColumnType, Input, Role, Signature, Sources};
use super::output::{Column, RowStream};
use super::search::{Radius, Search, search_each};
use crate::error::Result;

/// Up to so many nodes, clearing a byte for each is quicker than copying out a small question's neighbourhood.
const SMALL_GRAPH: usize = 1 << 17;

/// The options of [`Graph::closure`](super::Graph::closure).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ClosureOptions {
    /// The most edges on a path.
    pub max_depth: Option<u64>,
    /// Which way edges lead.
    pub direction: Direction,
}

impl ClosureOptions {
    /// Sets the most edges on a path.
    pub fn with_max_depth(mut self, max_depth: u64) -> Self {
        self.max_depth = Some(max_depth);
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for ClosureOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_closure",
            direction: self.direction,
            sources: Some(Sources::default()),
            roles: &[Role::SourceFilter],
            columns: vec![
                ("source", ColumnType::Node),
                ("node", ColumnType::Node),
                ("depth", ColumnType::Count),
            ],
            ..Signature::default()
        }
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        if let Some(mut wanted) = input.source_filter.take() {
            wanted.sort_unstable();
            match &mut input.sources {
                Some(sources) => sources.retain(|source| wanted.binary_search(source).is_ok()),
                None => input.sources = Some(wanted),
            }
        }
        let mut graph = input.graph()?;
        if graph.node_count() > SMALL_GRAPH {
            graph = input.narrow(graph, Radius::Depth(self.max_depth))?;
        }
        let nodes = graph.node_count();
        let mut sources = input.sources.unwrap_or_else(|| (0..nodes as u32).collect());
        sort_by(&mut sources, &graph.reservation, u32::cmp)?;
        sources.dedup();
        search_each(graph, input.share.of(sources.into_iter()), |rows| Reach {
            most_rows: rows,
            max_depth: self.max_depth.unwrap_or(u64::MAX),
            seen: vec![false; nodes],
            queue: Vec::new(),
            depths: Vec::new(),
            run: Vec::new(),
            runs: 0,
            scratch: Box::new([0; _]),
        })
    }
}

struct Reach {
    most_rows: usize,
    max_depth: u64,
    /// Clear between searches.
    seen: Vec<bool>,
    /// The rows' nodes, and then spare room. Each search uses its own as its queue.
    queue: Vec<u32>,
    depths: Vec<u32>,
    /// A copy of the nodes whose successors are being added to the queue, and how many such there have been.
    run: Vec<u32>,
    runs: usize,
    scratch: Box<[u32; RUN * FEW]>,
}

impl Search for Reach {
    const BYTES_A_NODE: usize = 1;
    const BYTES_A_ROW: usize = 12;

    fn search(&mut self, graph: &View, source: u32) -> Result<usize> {
        let (first, seen) = (self.depths.len(), &mut self.seen[..]);
        let queue = &mut self.queue;
        queue.resize(queue.len().max(first + 1), 0);
        (queue[first], seen[source as usize]) = (source, true);
        let (mut head, mut tail, mut depth) = (first, first + 1, 0);
        while head < tail {
            let level = head..tail;
            self.depths.resize(tail, depth);
            let is_at_rim = u64::from(depth) == self.max_depth;
            (head, depth) = (tail, depth + 1);
            for start in level.clone().step_by(RUN).filter(|_| !is_at_rim) {
                self.runs += 1;
                graph.reservation.check_at(self.runs * RUN)?;
                self.run.clear();
                self.run
                    .extend_from_slice(&queue[start..level.end.min(start + RUN)]);
                graph.edges.flat_successors(
                    &self.run,
                    &mut self.scratch,
                    #[inline(always)]
                    |targets| {
                        // It grows as needed, so that a small question does not pay for the whole graph.
                        if tail + targets.len() >= queue.len() {
                            let len = (self.most_rows + 1).min(2 * (tail + targets.len()));
                            queue.reserve_exact(len - queue.len());
                            queue.resize(len, 0);
                        }
                        let queue = &mut queue[..];
                        for target in targets {
                            // Whether a node is new is unpredictable, so it is written either way.
                            queue[tail] = *target;
                            tail +=
                                usize::from(!std::mem::replace(&mut seen[*target as usize], true));
                        }
                    },
                );
            }
        }
        queue[first..tail]
            .iter()
            .for_each(|node| seen[*node as usize] = false);
        Ok(tail - first)
    }

    fn take_columns(&mut self) -> [Column; 2] {
        let depths = std::mem::take(&mut self.depths);
        [
            Column::Nodes(self.queue[..depths.len()].to_vec()),
            Column::Counts(depths),
        ]
    }
}
