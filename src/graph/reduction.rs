//! `graph_reduction`: which edges a longer path implies.
//!
//! Nodes are first renumbered in topological order. Then 256 start nodes at a time, each as one bit,
//! are swept forward through what they reach. When the sweep comes to a node, its bits tell which of
//! them got there by two edges or more, and so whether a direct edge from each is implied. The sweep
//! stops at the last such edge. Memory is one set of bits a node, never the closure.

use super::adjacency::{Adjacency, Successors};
use super::digraph::Graph;
use super::edge_list::Direction;
use super::node_set::NodeSet;
use super::rows::{Column, RowStream, Rows};
use super::signature::{Algorithm, ColumnType, Input, SecondRelation, Signature};
use super::sort::sort_by;
use super::toposort::OnCycle;
use super::traversal::Traversal;
use crate::error::{Result, invalid};
use crate::monitor::Reservation;
use crate::parallel::for_each_with;
use crate::simd::with_isa;

const NAME: &str = "graph_reduction";

/// The start nodes of one sweep, a bit each.
type Starts = [u64; 4];
const WIDTH: usize = 8 * size_of::<Starts>();

impl Traversal {
    /// `graph_reduction`, with the columns `from_node`, `to_node` and `implied`, for each distinct
    /// edge. [`OnCycle::Skip`] is refused.
    pub fn reduction(on_cycle: OnCycle) -> Result<Self> {
        if on_cycle == OnCycle::Skip {
            return Err(invalid(
                NAME,
                "`on_cycle` must be 'error' or 'group', got 'skip'",
            ));
        }
        Ok(Self::new(Reduction(on_cycle)))
    }
}

#[derive(Debug)]
struct Reduction(OnCycle);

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
            edge_column: None,
            second: SecondRelation::None,
            columns: &[
                ("from_node", ColumnType::Node),
                ("to_node", ColumnType::Node),
                ("implied", ColumnType::Flag),
            ],
            ordering: &["from_node", "to_node"],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(Direction::Forward, Successors::Ascending)?;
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
        Ok(Rows::new(len, columns, reservation).into_streams())
    }
}

fn implied(graph: &Graph, on_cycle: OnCycle, from: &[u32], to: &[u32]) -> Result<Vec<bool>> {
    let nodes = graph.node_count();
    let scratch = graph
        .reservation
        .sibling(4 * nodes + from.len() * (size_of::<Edge>() + 12))?;
    // A component's members all take the position of its first, which is its smallest.
    let mut positions = vec![0; nodes];
    for (position, step) in (0..).zip(graph.toposort_from(None, on_cycle)?) {
        let step = step?;
        let is_first = step.node == step.component;
        positions[step.node.index()] = if is_first {
            position
        } else {
            positions[step.component.index()]
        };
    }
    let ordered = graph.edges.relabelled(&positions, &scratch)?;
    let edges = (0..)
        .zip(from.iter().zip(to))
        .map(|(row, (from, to))| Edge {
            from: positions[*from as usize],
            to: positions[*to as usize],
            row,
        });
    // A longer path needs another edge to start with.
    let in_doubt = |edge: &Edge| edge.from != edge.to && ordered.span(edge.from).len() > 1;
    let mut edges = Vec::from_iter(edges.filter(in_doubt));
    sort_by(&mut edges, &scratch, |a, b| a.from.cmp(&b.from))?;
    let mut by_start = Vec::from_iter(edges.chunk_by(|a, b| a.from == b.from));
    let sweep = || Sweep::try_new(nodes, &scratch);
    let sweeps = for_each_with(
        &scratch,
        by_start.chunks_mut(WIDTH),
        sweep,
        |sweep, starts| with_isa!(_ => sweep.run(&ordered, starts)),
    )?;
    let mut implied = vec![false; from.len()];
    for row in sweeps.into_iter().flat_map(|sweep| sweep.implied) {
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
    reservation: Reservation,
}

impl Sweep {
    fn try_new(nodes: usize, reservation: &Reservation) -> Result<Self> {
        Ok(Self {
            reservation: reservation.sibling(nodes * (size_of::<Starts>() + 1))?,
            reached_by: vec![Starts::default(); nodes],
            pending: NodeSet::new(nodes),
            direct: Vec::new(),
            implied: Vec::new(),
        })
    }

    /// Settles the edges of at most [`WIDTH`] start nodes, each of which has at least one.
    #[inline(always)]
    fn run(&mut self, graph: &Adjacency, starts: &[&[Edge]]) -> Result<()> {
        self.direct.clear();
        for (edges, bit) in starts.iter().zip(0..=u8::MAX) {
            self.reservation.reserve(&mut self.direct, edges.len())?;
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
            self.reservation.check_at(64 * (word + 1))?;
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
