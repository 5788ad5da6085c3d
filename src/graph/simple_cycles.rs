//! `graph_simple_cycles`: every cycle of bounded length that repeats no node.
//!
//! As in Johnson's method ("Finding all the elementary circuits of a directed graph", 1975), each cycle is
//! found from its smallest node, by a walk over the greater nodes of its strongly connected component.
//! Johnson's way of blocking dead ends does not hold under a bound on length. Instead a short search back
//! from the start finds how near each node is to it, and the walk never steps where it could not get back
//! in time. Cycles can be exponentially many in their length, and the walk may try as many paths.

use std::sync::Arc;

use super::build::{Adjacency, NONE, Order};
use super::call::{Algorithm, ColumnType, Input, Signature};
use super::output::{RowStream, Rows};
use super::search::{StrongComponents, Walk};
use crate::error::Result;
use crate::monitor::Reservation;

/// The options of [`Graph::simple_cycles`](super::Graph::simple_cycles).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SimpleCyclesOptions {
    /// The most edges on a cycle.
    pub max_length: u64,
    /// The edge column whose values along each path make a last column, `edges`.
    pub edge_id: Option<String>,
}

impl SimpleCyclesOptions {
    /// For cycles of at most `max_length` edges.
    pub fn new(max_length: u64) -> Self {
        Self {
            max_length,
            edge_id: None,
        }
    }

    /// Sets the edge column whose values along each path make a last column, `edges`.
    pub fn with_edge_id(mut self, column: impl Into<String>) -> Self {
        self.edge_id = Some(column.into());
        self
    }
}

impl Algorithm for SimpleCyclesOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_simple_cycles",
            order: Order::ById,
            edge_id: self.edge_id.as_deref(),
            columns: vec![("length", ColumnType::Count), ("path", ColumnType::Path)],
            ..Signature::default()
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input.graph()?;
        let nodes = graph.node_count();
        let max_length = self.max_length.min(nodes as u64) as u32;
        let mut rings = Rings {
            reservation: graph.reservation.sibling(8 * nodes)?,
            components: StrongComponents::of(&graph)?,
            reversed: graph.edges.reversed(&graph.reservation)?,
            walk: Walk::try_new(graph, input.edge_ids()?, None, max_length.into())?,
            starts: 0..if max_length > 0 { nodes as u32 } else { 0 },
            start: NONE,
            hops: vec![NONE; nodes],
            near: Vec::with_capacity(nodes),
            radius: 0,
            max_length,
        };
        let (with_paths, limit) = (input.with_paths, input.limit);
        Ok(vec![Box::new(std::iter::from_fn(move || {
            rings.next_rows(with_paths, limit).transpose()
        }))])
    }
}

struct Rings {
    walk: Walk,
    reversed: Arc<Adjacency>,
    components: StrongComponents,
    max_length: u32,
    starts: std::ops::Range<u32>,
    start: u32,
    /// For each of the `near` nodes, the fewest edges from it back to the start, and [`NONE`] for others.
    hops: Vec<u32>,
    near: Vec<u32>,
    /// Every other node needs more edges than this.
    radius: u32,
    reservation: Reservation,
}

impl Rings {
    /// Whether `node` can be on a cycle whose smallest node is the start.
    fn is_eligible(&self, node: u32) -> bool {
        let component = |node: u32| self.components.smallest[node as usize];
        node >= self.start && component(node) == component(self.start)
    }

    /// Goes on to the next start that has a way out, and tells whether there is one.
    fn restart(&mut self) -> Result<bool> {
        while let Some(start) = self.starts.next() {
            self.reservation.check_at(start as usize)?;
            self.start = start;
            if self
                .walk
                .graph
                .edges
                .successors(start)
                .iter()
                .any(|node| self.is_eligible(*node))
            {
                self.search_back()?;
                self.walk.enter(start, None);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Half the length back is enough: that search and the walk's free steps then cost about the same.
    fn search_back(&mut self) -> Result<()> {
        self.near
            .drain(..)
            .for_each(|node| self.hops[node as usize] = NONE);
        self.near.push(self.start);
        self.hops[self.start as usize] = 0;
        let mut head = 0;
        while let Some(node) = self.near.get(head).copied()
            && self.hops[node as usize] < self.max_length / 2
        {
            head += 1;
            self.reservation.check_at(head)?;
            for before in self.reversed.successors(node) {
                if self.hops[*before as usize] == NONE && self.is_eligible(*before) {
                    self.hops[*before as usize] = self.hops[node as usize] + 1;
                    self.near.push(*before);
                }
            }
        }
        // A search that ran out of nodes has found all that lead back.
        self.radius = if head < self.near.len() {
            self.max_length / 2
        } else {
            self.max_length
        };
        Ok(())
    }

    fn next_rows(&mut self, with_paths: bool, limit: usize) -> Result<Option<Rows>> {
        let mut rows = self.walk.start_rows(with_paths, limit);
        while !self.walk.has_enough(&rows) && (self.walk.len() > 0 || self.restart()?) {
            let length = self.walk.len();
            let Some((node, edges)) = self.walk.next_step()? else {
                continue;
            };
            let hops = self.hops[node as usize].min(self.radius + 1) as usize;
            if node == self.start {
                self.walk.enter(node, Some(edges.start));
                self.walk.record(&mut rows)?;
                self.walk.leave();
            } else if length + hops <= self.max_length as usize
                && self.is_eligible(node)
                && !self.walk.is_on_path(node)
            {
                self.walk.enter(node, Some(edges.start));
            }
        }
        Ok(self
            .walk
            .finish_rows(rows, true, |lengths, paths| vec![lengths, paths]))
    }
}
