//! `graph_closure`: everything that each source reaches, by a breadth-first search from each.

use super::adjacency::Successors;
use super::digraph::Graph;
use super::edge_list::Direction;
use super::node_set::NodeSet;
use super::per_source::{CHUNK, Search, search_each};
use super::rows::{Column, RowStream};
use super::signature::{Algorithm, ColumnType, Input, MustBeNodes, SecondRelation, Signature};
use super::traversal::Traversal;
use crate::error::Result;

/// The options of [`Traversal::closure`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ClosureOptions {
    /// The most edges between a source and a node.
    pub max_depth: Option<u64>,
    /// Which way edges lead.
    pub direction: Direction,
}

impl ClosureOptions {
    /// Sets the most edges between a source and a node.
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

impl Traversal {
    /// `graph_closure`, with the columns `source`, `node` and `depth`, the fewest edges between them.
    /// A source reaches itself at depth 0. Without sources, every node is one.
    pub fn closure(options: ClosureOptions) -> Self {
        Self::new(options)
    }
}

impl Algorithm for ClosureOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_closure",
            edge_column: None,
            second: SecondRelation::Sources {
                if_missing: None,
                must_be_nodes: MustBeNodes::All,
            },
            columns: &[
                ("source", ColumnType::Node),
                ("node", ColumnType::Node),
                ("depth", ColumnType::Count),
            ],
            ordering: &[],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(self.direction, Successors::Unordered)?;
        let nodes = graph.node_count();
        let sources = match input.sources {
            Some(sources) => NodeSet::of(nodes, sources),
            None => NodeSet::of(nodes, 0..nodes as u32),
        };
        search_each(graph, &sources, || Reach {
            max_depth: self.max_depth.unwrap_or(u64::MAX),
            seen: vec![false; nodes],
            queue: vec![0; CHUNK + nodes + 1],
            depths: Vec::new(),
        })
    }
}

struct Reach {
    max_depth: u64,
    /// Clear between searches.
    seen: Vec<bool>,
    /// The rows' nodes, with room for one more search. Each search uses its own as its queue.
    queue: Vec<u32>,
    depths: Vec<u32>,
}

impl Search for Reach {
    const BYTES_A_NODE: usize = 1;
    const BYTES_A_ROW: usize = 12;

    fn search(&mut self, graph: &Graph, source: u32) -> Result<usize> {
        let (first, seen) = (self.depths.len(), &mut self.seen[..]);
        let queue = &mut self.queue[first..];
        (queue[0], seen[source as usize]) = (source, true);
        let (mut head, mut tail, mut depth) = (0, 1, 0);
        while head < tail {
            let level = head..tail;
            self.depths.resize(first + tail, depth);
            if u64::from(depth) == self.max_depth {
                break;
            }
            (head, depth) = (tail, depth + 1);
            for at in level {
                graph.reservation.check_at(at + 1)?;
                for target in graph.edges.successors(queue[at]) {
                    // Whether a node is new is unpredictable, so it is written either way.
                    queue[tail] = *target;
                    tail += usize::from(!std::mem::replace(&mut seen[*target as usize], true));
                }
            }
        }
        queue[..tail]
            .iter()
            .for_each(|node| seen[*node as usize] = false);
        Ok(tail)
    }

    fn take_columns(&mut self) -> [Column; 2] {
        let depths = std::mem::replace(&mut self.depths, Vec::with_capacity(2 * CHUNK));
        [
            Column::Nodes(self.queue[..depths.len()].to_vec()),
            Column::Counts(depths),
        ]
    }
}
