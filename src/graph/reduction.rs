//! `graph_reduction`: which edges a longer path implies (Aho, Garey and Ullman, "The transitive
//! reduction of a directed graph", 1972).
//!
//! Nodes are first renumbered in topological order. Then 256 start nodes at a time, each as one bit,
//! are swept forward through what they reach. When the sweep comes to a node, its bits tell which of
//! them got there by two edges or more, and so whether a direct edge from each is implied. The sweep
//! stops at the last such edge. Memory is one set of bits a node, never the closure. At worst
//! the time is that of a pass over the edges for each 256 nodes.

use super::build::{Adjacency, NodeSet, Order, View, WeightType};
use super::call::{Algorithm, ColumnType, Input, Signature};
use super::output::{Column, RowStream, Rows};
use super::search::OnCycle;
use crate::error::{Result, invalid};
use crate::monitor::Reservation;
use crate::parallel::for_each_with;
use crate::simd::with_isa;

const NAME: &str = "graph_reduction";

/// The start nodes of one sweep, a bit each.
type Starts = [u64; 4];
const WIDTH: usize = 8 * size_of::<Starts>();

pub(super) struct Reduction(pub(super) OnCycle);

/// A row's edge, between positions in the topological order.
#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    row: u32,
}

impl Algorithm for Reduction {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            order: Order::LeastFirst,
            columns: vec![
                ("from_node", ColumnType::Node),
                ("to_node", ColumnType::Node),
                ("implied", ColumnType::Flag),
            ],
            ordering: &["from_node", "to_node"],
            ..Signature::default()
        }
    }

    fn check(&self, _: WeightType) -> Result<()> {
        match self.0 {
            OnCycle::Skip => Err(invalid(
                NAME,
                "`on_cycle` must be 'error' or 'group', got 'skip'",
            )),
            _ => Ok(()),
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input.graph()?;
        let (nodes, most) = (graph.node_count(), graph.edges.targets().len());
        let reservation = graph.reservation.sibling(9 * most)?;
        let (mut from, mut to) = (Vec::with_capacity(most), Vec::with_capacity(most));
        for node in 0..nodes as u32 {
            let repeats = graph.edges.successors(node).chunk_by(u32::eq);
            to.extend(repeats.map(|repeats| repeats[0]));
            from.resize(to.len(), node);
        }
        let implied = implied(&graph, self.0, &from, &to)?;
        let (len, ends) = (from.len(), [from, to].map(Column::Nodes));
        let columns = ends.into_iter().chain([Column::Flags(implied)]).collect();
        Ok(Rows::new(&graph.nodes, len, columns, reservation).into_streams())
    }
}

fn implied(graph: &View, on_cycle: OnCycle, from: &[u32], to: &[u32]) -> Result<Vec<bool>> {
    let nodes = graph.node_count();
    let scratch = graph
        .reservation
        .sibling(12 * nodes + from.len() * (size_of::<Edge>() + 12))?;
    // A component's members all take the position of its first, which is its smallest.
    let (mut positions, mut order) = (vec![0; nodes], Vec::with_capacity(nodes));
    for (position, step) in (0..).zip(graph.toposort(None, on_cycle)?) {
        let step = step?;
        order.push(step.node as usize);
        let is_first = step.node == step.component;
        positions[step.node as usize] = if is_first {
            position
        } else {
            positions[step.component as usize]
        };
    }
    let ordered = graph.edges.relabelled(&positions, &scratch)?;
    let mut first_rows = vec![0; nodes + 1];
    from.iter()
        .for_each(|node| first_rows[*node as usize + 1] += 1);
    (0..nodes).for_each(|node| first_rows[node + 1] += first_rows[node]);
    let mut edges = Vec::with_capacity(from.len());
    // A longer path needs another edge to start with.
    for node in order
        .into_iter()
        .filter(|node| ordered.span(positions[*node]).len() > 1)
    {
        let own = (first_rows[node]..first_rows[node + 1]).map(|row| Edge {
            from: positions[node],
            to: positions[to[row as usize] as usize],
            row,
        });
        edges.extend(own.filter(|edge| edge.from != edge.to));
    }
    let mut by_start = Vec::from_iter(edges.chunk_by(|a, b| a.from == b.from));
    let in_doubt = |starts: &[&[Edge]]| starts.iter().map(|edges| edges.len()).sum::<usize>();
    let most = by_start.chunks(WIDTH).map(in_doubt).max().unwrap_or(0);
    let state = (nodes * (size_of::<Starts>() + 1) + 12 * most, || {
        Sweep::new(nodes, most)
    });
    let sweeps = for_each_with(
        &scratch,
        by_start.chunks_mut(WIDTH),
        state,
        |sweep, starts| with_isa!(_ => sweep.run(&ordered, starts, &scratch)),
    )?;
    let mut implied = vec![false; from.len()];
    for row in sweeps.into_iter().flat_map(|(sweep, _)| sweep.implied) {
        implied[row as usize] = true;
    }
    Ok(implied)
}

struct Sweep {
    /// For each node, the start nodes that reach it through another. Clear between sweeps.
    reached_by: Vec<Starts>,
    /// The nodes that the sweep has yet to visit.
    pending: NodeSet,
    /// The edges in doubt, each as its end, its start's bit and its row.
    direct: Vec<(u32, u8, u32)>,
    implied: Vec<u32>,
}

impl Sweep {
    /// For sweeps that have at most `edges` in doubt.
    fn new(nodes: usize, edges: usize) -> Self {
        Self {
            reached_by: vec![Starts::default(); nodes],
            pending: NodeSet::new(nodes),
            direct: Vec::with_capacity(edges),
            implied: Vec::new(),
        }
    }

    /// Settles the edges of at most [`WIDTH`] start nodes, each of which has at least one.
    #[inline(always)]
    fn run(
        &mut self,
        graph: &Adjacency,
        starts: &[&[Edge]],
        reservation: &Reservation,
    ) -> Result<()> {
        self.direct.clear();
        for (edges, bit) in starts.iter().zip(0..=u8::MAX) {
            self.direct
                .extend(edges.iter().map(|edge| (edge.to, bit, edge.row)));
        }
        self.direct.sort_unstable_by_key(|edge| edge.0);
        self.direct
            .iter()
            .for_each(|edge| self.pending.insert(edge.0));
        let (first, last) = (self.direct[0].0, self.direct[self.direct.len() - 1].0);
        let mut direct = &self.direct[..];
        for word in first as usize / 64..=last as usize / 64 {
            reservation.check_at(64 * (word + 1))?;
            while self.pending.0[word] != 0 {
                let node = 64 * word as u32 + self.pending.0[word].trailing_zeros();
                self.pending.0[word] &= self.pending.0[word] - 1;
                let indirect = std::mem::take(&mut self.reached_by[node as usize]);
                let mut all = indirect;
                while let [(end, bit, row), rest @ ..] = direct
                    && *end == node
                {
                    let (lane, mask) = (usize::from(bit / 64), 1 << (bit % 64));
                    if indirect[lane] & mask != 0 {
                        self.implied.push(*row);
                    }
                    all[lane] |= mask;
                    direct = rest;
                }
                for target in graph
                    .successors(node)
                    .iter()
                    .filter(|target| **target <= last)
                {
                    let next = &mut self.reached_by[*target as usize];
                    *next = std::array::from_fn(|lane| next[lane] | all[lane]);
                    self.pending.insert(*target);
                }
            }
        }
        Ok(())
    }
}
