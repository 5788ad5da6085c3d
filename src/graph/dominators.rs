//! `graph_dominators`: for each node, the nearest other one that lies on every path to it.
//!
//! It is Semi-NCA (Georgiadis, "Linear-time algorithms for dominators and related problems", 2005). A
//! depth-first walk numbers the nodes, below one root that stands for all sources. Going back through
//! those numbers, each node finds its *semidominator*: the earliest node with a path to it whose inner
//! nodes all come later than it does. Its dominator is then the first ancestor in the dominator tree that
//! is no later than that. The first part takes time O(m log n) for m edges. The second is quadratic at
//! worst, and about linear in practice.

use super::build::{Adjacency, Direction, NONE, NodeSet, View};
use super::call::{Algorithm, ColumnType, Input, Signature, Sources};
use super::output::{Column, RowStream, Rows};
use super::search::Dfs;
use crate::error::Result;
use crate::monitor::Reservation;
use crate::simd::prefetch;

/// The number of the root above the sources.
const ROOT: u32 = 0;

/// The options of [`Graph::dominators`](super::Graph::dominators).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DominatorsOptions {
    /// Which way edges lead.
    pub direction: Direction,
}

impl DominatorsOptions {
    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for DominatorsOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_dominators",
            direction: self.direction,
            sources: Sources::or_roots(self.direction),
            columns: vec![
                ("node", ColumnType::Node),
                ("dominator", ColumnType::Node),
                ("retained", ColumnType::Count),
            ],
            nullable: &["dominator"],
            ordering: &["node"],
            ..Signature::default()
        }
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = input.reached()?;
        let nodes = graph.node_count();
        let sources = match &input.sources {
            Some(sources) => NodeSet::of(nodes, sources.iter().copied()),
            None => graph.roots()?,
        };
        let (reversed, scratch) = (
            graph.edges.reversed(&graph.reservation)?,
            graph.reservation.sibling(36 * nodes)?,
        );
        let walk = Preorder::of(&graph, &sources)?;
        let len = walk.nodes.len() - 1;
        if input.sources.is_none() && len < nodes {
            graph.check_all_are_reached(&sources)?;
        }
        let semidominators = semidominators(&walk, &sources, &reversed, &scratch)?;
        let (mut dominators, mut retained, mut steps) = (walk.parents, vec![1; len + 1], 0);
        for number in 1..=len {
            while dominators[number] > semidominators[number] {
                dominators[number] = dominators[dominators[number] as usize];
                steps += 1;
                scratch.check_at(steps)?;
            }
        }
        (1..=len)
            .rev()
            .for_each(|number| retained[dominators[number] as usize] += retained[number]);

        let reservation = scratch.sibling(12 * len)?;
        let numbers = || {
            walk.numbers
                .iter()
                .filter(|number| **number != NONE)
                .map(|number| *number as usize)
        };
        let columns = vec![
            Column::Nodes(numbers().map(|number| walk.nodes[number]).collect()),
            Column::Nodes(
                numbers()
                    .map(|number| walk.nodes[dominators[number] as usize])
                    .collect(),
            ),
            Column::Counts(numbers().map(|number| retained[number]).collect()),
        ];
        Ok(Rows::new(&graph.nodes, len, columns, reservation).into_streams())
    }
}

/// The nodes as a depth-first walk numbers them.
struct Preorder {
    /// By node. [`NONE`] if it is not reached.
    numbers: Vec<u32>,
    /// By number: the node, which is [`NONE`] for the root, and its parent's number.
    nodes: Vec<u32>,
    parents: Vec<u32>,
}

impl Preorder {
    fn of(graph: &View, sources: &NodeSet) -> Result<Self> {
        let (count, sources) = (graph.node_count(), Vec::from_iter(sources.iter()));
        let [mut nodes, mut parents, mut path] = [(); 3].map(|()| Vec::with_capacity(count + 1));
        nodes.push(NONE);
        parents.push(ROOT);
        // The numbers from the root down to the last node.
        path.push(ROOT);
        for visit in Dfs::try_new(graph, &sources)? {
            graph.reservation.check_at(nodes.len())?;
            path.truncate(visit.depth as usize + 1);
            parents.push(path[visit.depth as usize]);
            path.push(nodes.len() as u32);
            nodes.push(visit.node);
        }
        let mut numbers = vec![NONE; count];
        (nodes.iter().zip(0..).skip(1)).for_each(|(node, number)| numbers[*node as usize] = number);
        Ok(Self {
            numbers,
            nodes,
            parents,
        })
    }
}

/// By number.
fn semidominators(
    walk: &Preorder,
    sources: &NodeSet,
    reversed: &Adjacency,
    reservation: &Reservation,
) -> Result<Vec<u32>> {
    let count = walk.nodes.len() as u32;
    let mut semidominators = vec![ROOT; count as usize];
    // For each node that is done: an ancestor, and the least semidominator on the way up to just below it.
    let mut links = Vec::from_iter(
        walk.parents
            .iter()
            .zip(0..)
            .map(|(parent, own)| [*parent, own]),
    );
    let mut climbed = Vec::new();
    for number in (1..count).rev() {
        reservation.check_at(number as usize)?;
        // Each of these loads tells where the next one lies.
        if let Some(later) = walk.nodes[..number as usize]
            .last_chunk::<32>()
            .filter(|later| later[0] != NONE)
        {
            reversed.prefetch_span(later[0]);
            reversed.prefetch_successors(later[8]);
            for node in reversed.successors(later[16]) {
                prefetch(walk.numbers.as_ptr(), *node as usize);
            }
            for node in reversed.successors(later[24]) {
                prefetch(
                    links.as_ptr(),
                    walk.numbers[*node as usize].max(number) as usize,
                );
            }
        }
        let node = walk.nodes[number as usize];
        let mut least = if sources.contains(node) { ROOT } else { NONE };
        for before in reversed.successors(node) {
            least = least.min(match walk.numbers[*before as usize] {
                before if before <= number || before == NONE => before,
                before => least_above(&mut links, before, number, &mut climbed),
            });
        }
        (semidominators[number as usize], links[number as usize][1]) = (least, least);
    }
    Ok(semidominators)
}

/// The least semidominator among `start` and those of its ancestors that come after `current`. It links
/// each of them straight to the first ancestor that does not, so that the next call need not climb.
fn least_above(links: &mut [[u32; 2]], start: u32, current: u32, climbed: &mut Vec<u32>) -> u32 {
    let mut top = start;
    while links[top as usize][0] > current {
        climbed.push(top);
        top = links[top as usize][0];
    }
    let [ancestor, mut least] = links[top as usize];
    for below in climbed.drain(..).rev() {
        least = least.min(links[below as usize][1]);
        links[below as usize] = [ancestor, least];
    }
    least
}
