//! `graph_shortest_paths`: how far each node is from its nearest source, and by what way.
//!
//! Without weights the search is breadth-first. With them it is Dijkstra's ("A note on two problems in
//! connexion with graphs", 1959), on a radix heap. Either takes time about linear in the edges that it reaches.
//!
//! The nearest nodes that
//! are not yet settled cannot be reached more cheaply, so they are settled, and make offers to their
//! successors. All nodes at one distance are settled together, in ascending order. That is the order
//! of the result, and lets their edges be prefetched.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use arrow_array::ArrayRef;

use super::build::{
    Direction, Distance, Measure, NONE, NodeSet, Order, View, WeightType, sort_nodes,
};
use super::call::{Algorithm, ColumnType, Input, Signature, Sources};
use super::output::{Column, Paths, RowStream, Rows, Steps};
use super::search::{Length, Lengths, Radius, RadixHeap};
use crate::error::{Result, failed};
use crate::simd::prefetch;

const NAME: &str = "graph_shortest_paths";

/// The options of [`Graph::shortest_paths`](super::Graph::shortest_paths).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShortestPathsOptions {
    /// The edge column that holds weights.
    pub weight: Option<String>,
    /// The greatest distance that is in the result.
    pub max_distance: Option<Distance>,
    /// Which way edges lead.
    pub direction: Direction,
    /// The edge column whose values along each path make a last column, `edges`.
    pub edge_id: Option<String>,
}

impl ShortestPathsOptions {
    /// Sets the edge column that holds weights.
    pub fn with_weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Sets the greatest distance that is in the result.
    pub fn with_max_distance(mut self, max_distance: Distance) -> Self {
        self.max_distance = Some(max_distance);
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }

    /// Sets the edge column whose values along each path make a last column, `edges`.
    pub fn with_edge_id(mut self, column: impl Into<String>) -> Self {
        self.edge_id = Some(column.into());
        self
    }

    fn bound(&self, weight_type: WeightType) -> Result<u128> {
        (self.max_distance).map_or(Ok(u128::MAX), |bound| weight_type.within(NAME, bound))
    }
}

impl Algorithm for ShortestPathsOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            direction: self.direction,
            order: self
                .edge_id
                .as_ref()
                .map_or(Order::Any, |_| Order::LeastFirst),
            edge_id: self.edge_id.as_deref(),
            numbers: self
                .weight
                .as_deref()
                .map(|weight| (Measure::Weight, weight)),
            sources: Sources::or_roots(self.direction),
            columns: vec![
                ("node", ColumnType::Node),
                ("distance", ColumnType::Weight),
                ("depth", ColumnType::Count),
                ("parent", ColumnType::Node),
                ("source", ColumnType::Node),
                ("path", ColumnType::Path),
            ],
            nullable: &["parent"],
            ordering: &["distance", "node"],
            ..Signature::default()
        }
    }

    fn check(&self, weight_type: WeightType) -> Result<()> {
        self.bound(weight_type).map(drop)
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let (graph, bound) = (input.graph()?, self.bound(input.weight_type)?);
        let decimals = Arc::clone(&graph.decimals);
        let rows = match (&self.weight, input.weight_type) {
            (None, _) => search(input, graph, None::<WeightType>, bound),
            (_, WeightType::Decimal(_)) => search(input, graph, Some(decimals), bound),
            (_, lengths) => search(input, graph, Some(lengths), bound),
        };
        Ok(rows?.into_streams())
    }
}

/// With no `lengths`, each edge weighs 1.
fn search<L: Lengths>(
    mut input: Input,
    graph: View,
    lengths: Option<L>,
    bound: u128,
) -> Result<Rows> {
    let graph = match &lengths {
        _ if bound == u128::MAX => input.narrow(graph, Radius::Depth(None))?,
        None => input.narrow(graph, Radius::Depth(bound.try_into().ok()))?,
        Some(lengths) => {
            let add = |distance: u128, value| {
                let distance = distance
                    .try_into()
                    .unwrap_or(L::Length::MAX)
                    .min(lengths.too_great());
                lengths.add(distance, lengths.of(value)).into()
            };
            input.narrow(graph, Radius::Distance(bound, &add))?
        }
    };
    let (nodes, ids) = (graph.node_count(), input.edge_ids()?);
    let bytes = 36 + size_of::<L::Length>() + 12 * usize::from(ids.is_some());
    let reservation = graph.reservation.sibling(bytes * nodes)?;
    let sources = match &input.sources {
        Some(sources) => NodeSet::of(nodes, sources.iter().copied()),
        None => graph.roots()?,
    };
    let tree = match lengths {
        Some(lengths) => Dijkstra::search(&graph, &sources, lengths, bound)?,
        None => breadth_first(&graph, &sources, bound)?,
    };
    let len = tree.order.len();
    if input.sources.is_none() && len < nodes {
        graph.check_all_are_reached(&sources)?;
    }
    Ok(Rows::new(
        &graph.nodes,
        len,
        tree.into_columns(&graph, ids),
        reservation,
    ))
}

/// The shortest paths, which form a tree under each source.
struct Tree {
    /// The nodes that are reached, by distance and then by node, with each one's distance and depth.
    order: Vec<u32>,
    distances: Column,
    depths: Vec<u32>,
    /// By node, not in that order.
    parents: Vec<u32>,
}

impl Tree {
    fn into_columns(self, graph: &View, ids: Option<ArrayRef>) -> Vec<Column> {
        let parents = Arc::new(self.parents);
        let mut sources = vec![NONE; parents.len()];
        let by_row = self.order.iter().map(|node| {
            // Mostly the parent came earlier, and knows. Across an edge of weight 0 it may not have.
            let mut known = *node as usize;
            while sources[known] == NONE && parents[known] != NONE {
                known = parents[known] as usize;
            }
            let source = if sources[known] == NONE {
                known as u32
            } else {
                sources[known]
            };
            let mut below = *node as usize;
            while below != known {
                (sources[below], below) = (source, parents[below] as usize);
            }
            source
        });
        let sources = by_row.collect();
        let list = |lens, steps| {
            let (ends, parents) = (self.order.clone(), Arc::clone(&parents));
            Column::Paths(Paths {
                ends,
                lens,
                parents,
                steps,
            })
        };
        let edges = ids.map(|ids| {
            let row = |(node, parent): (u32, &u32)| match *parent {
                NONE => NONE,
                parent => graph.edges.all_rows()[graph.edges.first_edge(parent, node)],
            };
            list(
                self.depths.clone(),
                Steps::Edges((0..).zip(parents.iter()).map(row).collect(), ids),
            )
        });
        let mut columns = vec![
            Column::Nodes(self.order.clone()),
            self.distances,
            Column::Counts(self.depths.clone()),
            Column::Nodes(
                self.order
                    .iter()
                    .map(|node| parents[*node as usize])
                    .collect(),
            ),
            Column::Nodes(sources),
            list(
                self.depths.iter().map(|depth| depth + 1).collect(),
                Steps::EveryNode,
            ),
        ];
        columns.extend(edges);
        columns
    }
}

/// Each level is expanded in ascending order, so the first node to reach another is its least parent.
fn breadth_first(graph: &View, sources: &NodeSet, max_depth: u128) -> Result<Tree> {
    let (edges, nodes) = (&graph.edges, graph.node_count());
    let (mut seen, mut parents) = (sources.clone(), vec![NONE; nodes]);
    let (mut order, mut depths) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
    order.extend(sources.iter());
    // The next level's nodes, each with its parent.
    let mut found = vec![[0; 2]; nodes + 1];
    for depth in 0.. {
        let start = depths.len();
        depths.resize(order.len(), depth);
        if start == order.len() || u128::from(depth) == max_depth {
            break;
        }
        let (level, mut len) = (&order[start..], 0);
        for (i, node) in level.iter().enumerate() {
            graph.reservation.check_at(start + i)?;
            edges.prefetch_ahead(level, i);
            for target in edges.successors(*node) {
                found[len] = [*target, *node];
                len += usize::from(!seen.contains(*target));
                seen.insert(*target);
            }
        }
        for [node, parent] in &found[..len] {
            parents[*node as usize] = *parent;
            order.push(*node);
        }
        sort_nodes(&mut order[depths.len()..], nodes, &graph.reservation)?;
    }
    Ok(Tree {
        distances: WeightType::Integer
            .column(depths.iter().map(|depth| u64::from(*depth)).collect()),
        order,
        depths,
        parents,
    })
}

/// The best way to a node that is known so far. The least one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer<D> {
    distance: D,
    depth: u32,
    parent: u32,
}

struct Dijkstra<'a, L: Lengths> {
    graph: &'a View,
    lengths: L,
    best: Vec<Offer<L::Length>>,
    /// Has an entry for each time that a node's distance fell. Only the last one counts.
    queue: RadixHeap<L::Length>,
    settled: NodeSet,
}

impl<'a, L: Lengths> Dijkstra<'a, L> {
    const UNREACHED: Offer<L::Length> = Offer {
        distance: L::Length::MAX,
        depth: 0,
        parent: NONE,
    };

    fn search(graph: &'a View, sources: &NodeSet, lengths: L, bound: u128) -> Result<Tree> {
        let nodes = graph.node_count();
        let reservation = graph
            .reservation
            .sibling(nodes * (size_of::<Offer<L::Length>>() + 8))?;
        let mut search = Self {
            graph,
            lengths: lengths.clone(),
            best: vec![Self::UNREACHED; nodes],
            queue: RadixHeap::new(&reservation),
            settled: NodeSet::new(nodes),
        };
        for source in sources.iter() {
            search.best[source as usize].distance = Default::default();
            search.queue.push(Default::default(), source)?;
        }
        let weights = graph
            .edges
            .all_values()
            .iter()
            .map(|value| lengths.of(*value));
        let lightest = weights.min().unwrap_or_default();
        let mut order = Vec::with_capacity(nodes);
        let (mut distances, mut depths) = (Vec::with_capacity(nodes), Vec::with_capacity(nodes));
        while let Some(distance) = search
            .settle_nearest(&mut order)?
            .filter(|d| (*d).into() <= bound)
        {
            let start = depths.len();
            if start == order.len() {
                continue;
            }
            if distance >= lengths.too_great() {
                let node = graph
                    .nodes
                    .show(order[start..].iter().fold(NONE, |a, b| a.min(*b)));
                let fault = format!("the distance to {node} overflows {}", lengths.result_type());
                return Err(failed(NAME, fault));
            }
            if lengths.add(distance, lightest) == distance {
                search.settle_weightless(distance, &mut order, start)?;
            }
            sort_nodes(&mut order[start..], nodes, &reservation)?;
            distances.resize(order.len(), distance);
            search.make_offers(&order, &mut depths)?;
        }
        order.truncate(depths.len());
        let parents = search.best.iter().map(|offer| offer.parent).collect();
        Ok(Tree {
            order,
            distances: lengths.column(distances),
            depths,
            parents,
        })
    }

    /// Appends the unsettled nodes at the least distance in the queue to `order`.
    fn settle_nearest(&mut self, order: &mut Vec<u32>) -> Result<Option<L::Length>> {
        self.queue.pop_least(|_, node| {
            if !self.settled.contains(node) {
                self.settled.insert(node);
                order.push(node);
            }
        })
    }

    /// Adds what `order[start..]` reaches by edges that add nothing to `distance`. Among those nodes
    /// depth decides, so this is a search of its own, by depth.
    fn settle_weightless(
        &mut self,
        distance: L::Length,
        order: &mut Vec<u32>,
        start: usize,
    ) -> Result<()> {
        let by_depth = |node: &u32| Reverse((self.best[*node as usize].depth, *node));
        let mut queue = BinaryHeap::from_iter(order[start..].iter().map(by_depth));
        let (edges, mut steps) = (&self.graph.edges, 0);
        while let Some(Reverse((depth, node))) = queue.pop() {
            steps += 1;
            self.graph.reservation.check_at(steps)?;
            if depth > self.best[node as usize].depth {
                continue;
            }
            let offer = Offer {
                distance,
                depth: depth + 1,
                parent: node,
            };
            for (target, weight) in edges.successors(node).iter().zip(edges.values(node)) {
                let best = &mut self.best[*target as usize];
                if self.lengths.add(distance, self.lengths.of(*weight)) != distance
                    || offer >= *best
                {
                    continue;
                }
                if (best.distance, best.depth) != (distance, offer.depth) {
                    queue.push(Reverse((offer.depth, *target)));
                }
                *best = offer;
                if !self.settled.contains(*target) {
                    self.settled.insert(*target);
                    order.push(*target);
                }
            }
        }
        Ok(())
    }

    /// For each node of `order` that has no entry in `depths` yet.
    fn make_offers(&mut self, order: &[u32], depths: &mut Vec<u32>) -> Result<()> {
        let edges = &self.graph.edges;
        for (i, node) in order.iter().enumerate().skip(depths.len()) {
            self.graph.reservation.check_at(i)?;
            edges.prefetch_ahead(order, i);
            if let Some(later) = order.get(i + 4) {
                prefetch(self.best.as_ptr(), *later as usize);
                (edges.successors(*later).iter())
                    .for_each(|t| prefetch(self.best.as_ptr(), *t as usize));
            }
            let Offer {
                distance, depth, ..
            } = self.best[*node as usize];
            depths.push(depth);
            for (target, weight) in edges.successors(*node).iter().zip(edges.values(*node)) {
                let distance = self.lengths.add(distance, self.lengths.of(*weight));
                let offer = Offer {
                    distance,
                    depth: depth + 1,
                    parent: *node,
                };
                let best = &mut self.best[*target as usize];
                if distance < best.distance {
                    self.queue.push(distance, *target)?;
                    *best = offer;
                } else if offer < *best {
                    *best = offer;
                }
            }
        }
        Ok(())
    }
}
