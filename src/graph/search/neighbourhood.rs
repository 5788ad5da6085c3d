//! The part of a graph that a small question can reach, as a graph of its own.
//!
//! The algorithms keep arrays with an item for each node. That is the fastest way through a large part
//! of a graph, but for a few nodes of a large one, making the arrays costs far more than the search. So a
//! call first explores from its sources with a hash map. If that ends soon, the algorithm runs on a copy
//! of what was found. The copy's nodes and edges keep their order, so every tie is broken as before.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use crate::error::Result;
use crate::graph::build::View;

/// A step of exploring costs as much as making the arrays for this many nodes.
const NODES_A_STEP: usize = 128;

/// The steps that any graph allows.
const LEAST_STEPS: usize = 32;

/// For a step's entries in the map, the queue and the lists, as each doubles.
const BYTES_A_STEP: usize = 128;

/// How far from its sources a question looks.
#[derive(Clone, Copy)]
pub(crate) enum Radius<'a> {
    /// This many edges, if there is a bound.
    Depth(Option<u64>),
    /// This distance. The function adds an edge's value to a distance.
    Distance(u128, &'a dyn Fn(u128, u64) -> u128),
}

pub(crate) struct Neighbourhood {
    pub(crate) graph: View,
    /// For each of its nodes, the id in the whole graph.
    ids: Vec<u32>,
}

impl Neighbourhood {
    /// All that lies within `radius` of `sources`, unless that is a large part of `graph`.
    pub(crate) fn of(graph: &View, sources: &[u32], radius: Radius) -> Result<Option<Self>> {
        let allowed = LEAST_STEPS + graph.node_count() / NODES_A_STEP;
        let Some(mut steps) = allowed.checked_sub(sources.len()) else {
            return Ok(None);
        };
        let _scratch = graph.reservation.sibling(BYTES_A_STEP * allowed)?;
        let (mut distances, mut edges) = (HashMap::with_capacity(64), Vec::new());
        let is_new = |source: &&u32| distances.insert(**source, 0).is_none();
        let mut queue = BinaryHeap::from_iter(
            sources
                .iter()
                .filter(is_new)
                .map(|node| Reverse((0, *node))),
        );
        while let Some(Reverse((distance, node))) = queue.pop() {
            let is_at_rim = matches!(radius, Radius::Depth(Some(most)) if distance == most.into());
            if is_at_rim || distance > distances[&node] {
                continue;
            }
            let span = graph.edges.span(node);
            let Some(left) = steps.checked_sub(span.len()) else {
                return Ok(None);
            };
            steps = left;
            for (edge, target) in span.zip(graph.edges.successors(node)) {
                let (further, bound) = match radius {
                    Radius::Depth(most) => (distance + u128::from(most.is_some()), u128::MAX),
                    Radius::Distance(most, add) => {
                        (add(distance, graph.edges.all_values()[edge]), most)
                    }
                };
                if further <= bound {
                    edges.push([node, *target, edge as u32]);
                    let known = distances.entry(*target).or_insert(u128::MAX);
                    if further < *known {
                        *known = further;
                        queue.push(Reverse((further, *target)));
                    }
                }
            }
        }
        let mut ids = Vec::from_iter(distances.keys().copied());
        ids.sort_unstable();
        let local: HashMap<u32, u32> = ids.iter().copied().zip(0..).collect();
        edges.sort_unstable_by_key(|edge| edge[2]);
        for [from, to, _] in &mut edges {
            (*from, *to) = (local[from], local[to]);
        }
        let graph = View {
            nodes: Arc::new(graph.nodes.select(ids.clone(), &graph.reservation)?),
            edges: Arc::new(graph.edges.select(ids.len(), &edges, &graph.reservation)?),
            decimals: Arc::clone(&graph.decimals),
            reservation: graph.reservation.new_empty(),
            ..*graph
        };
        Ok(Some(Self { graph, ids }))
    }

    /// Gives `nodes` of the whole graph their ids here, and drops those that are not here.
    pub(crate) fn renumber(&self, nodes: &mut Vec<u32>) {
        nodes.retain_mut(|node| {
            self.ids
                .binary_search(node)
                .map(|id| *node = id as u32)
                .is_ok()
        });
    }
}
