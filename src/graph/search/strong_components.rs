//! Strongly connected components, by Tarjan's algorithm ("Depth-first search and linear graph
//! algorithms", 1972) with an explicit stack. It takes time linear in the edges.
//!
//! A depth-first walk numbers the nodes as it arrives at them, and keeps each one *open* until its
//! component is known. Each node learns the earliest open node that it can reach. A node that can
//! reach none earlier than itself is the first of its component, whose members are then the nodes
//! opened since.

use crate::error::Result;
use crate::graph::build::{Adjacency, Blocks, NONE, Successors, View};
use crate::monitor::Reservation;

#[derive(Debug)]
pub(crate) struct StrongComponents {
    /// For each node, the smallest node of its component.
    pub(crate) smallest: Vec<u32>,
    /// For each node, the next larger one in its component, or [`NONE`].
    pub(crate) next: Vec<u32>,
    _reservation: Reservation,
}

struct Frame {
    node: u32,
    /// The position in the targets of the next successor to try.
    next: u32,
    /// When the node was first reached.
    arrival: u32,
}

impl StrongComponents {
    pub(crate) fn of(graph: &View) -> Result<Self> {
        const UNSEEN: u32 = 0;
        const DONE: u32 = u32::MAX;

        let (edges, nodes) = (&graph.edges, graph.node_count());
        let reservation = graph.reservation.sibling(8 * nodes)?;
        let _stacks = reservation.sibling(nodes * (size_of::<Frame>() + 4))?;
        // The earliest arrival that each open node is known to reach.
        let mut earliest = vec![UNSEEN; nodes];
        let mut smallest = vec![0; nodes];
        let (mut path, mut open) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
        let mut arrivals = 0;

        for root in 0..nodes as u32 {
            let mut entering = (earliest[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    arrivals += 1;
                    reservation.check_at(arrivals as usize)?;
                    earliest[node as usize] = arrivals;
                    open.push(node);
                    let next = edges.span(node).start as u32;
                    path.push(Frame {
                        node,
                        next,
                        arrival: arrivals,
                    });
                }
                let Some(frame) = path.last_mut() else { break };
                let node = frame.node as usize;
                // A successor is looked at again after its own walk, to take over what it reached.
                for target in &edges.targets()[frame.next as usize..edges.span(frame.node).end] {
                    if earliest[*target as usize] == UNSEEN {
                        entering = Some(*target);
                        break;
                    }
                    earliest[node] = earliest[node].min(earliest[*target as usize]);
                    frame.next += 1;
                }
                if entering.is_some() {
                    continue;
                }
                if earliest[node] == frame.arrival {
                    let first = open
                        .iter()
                        .rposition(|open| *open == frame.node)
                        .unwrap_or(0);
                    let least = open[first..]
                        .iter()
                        .fold(NONE, |least, member| least.min(*member));
                    for member in open.drain(first..) {
                        (earliest[member as usize], smallest[member as usize]) = (DONE, least);
                    }
                }
                path.pop();
            }
        }

        // Every entry is now DONE, which is NONE. Link each member in right after the smallest.
        let mut next = earliest;
        for node in (0..nodes).rev() {
            let first = smallest[node] as usize;
            if first != node {
                next[node] = std::mem::replace(&mut next[first], node as u32);
            }
        }
        Ok(Self {
            smallest,
            next,
            _reservation: reservation,
        })
    }

    /// Whether `node` is the smallest of a component that holds a cycle.
    pub(crate) fn leads_cycle(&self, node: u32, edges: &Adjacency) -> bool {
        self.smallest[node as usize] == node
            && (self.next[node as usize] != NONE || edges.successors(node).contains(&node))
    }

    /// The acyclic graph in which each component's smallest node has all of its outer edges.
    pub(crate) fn condense(&self, graph: &View) -> Result<Adjacency> {
        graph.edges.relabelled(&self.smallest, &graph.reservation)
    }
}

impl Adjacency {
    /// The graph in which each node has become its label, without the edges from a label to itself.
    pub(crate) fn relabelled(&self, labels: &[u32], reservation: &Reservation) -> Result<Self> {
        const CHUNK: usize = 1 << 13;
        let (blocks, mut ends) = (Blocks::new(reservation), Vec::with_capacity(CHUNK));
        for (node, from) in labels.iter().enumerate() {
            reservation.check_at(node)?;
            for target in self.successors(node as u32) {
                let to = labels[*target as usize];
                if to != *from {
                    ends.extend([*from, to]);
                }
                if ends.len() == CHUNK {
                    blocks.append(&ends, &[], &[], false)?;
                    ends.clear();
                }
            }
        }
        blocks.append(&ends, &[], &[], false)?;
        Self::new(
            labels.len(),
            blocks.finish()?,
            Successors::Unordered,
            reservation,
        )
    }
}
