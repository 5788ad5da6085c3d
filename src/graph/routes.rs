//! `graph_routes`: the shortest way for each of many pairs.
//!
//! Pairs are grouped by the end that they share with more others, and threads take groups in turn.
//! `search/two_way.rs` searches each group from both ends. A pair costs the edges that lie within about
//! half its distance of either end, and a group at most twice one search that reaches all of it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::ArrayRef;

use super::build::{Direction, Measure, NONE, Order, View, WeightType, sort_by};
use super::call::{Algorithm, ColumnType, Input, Role, Signature};
use super::output::{Column, PathTree, RowStream, Rows};
use super::search::{CHUNK, Lengths, Limits, TwoWay};
use crate::error::{Result, failed};
use crate::monitor::Reservation;

const NAME: &str = "graph_routes";

/// A stream hands its rows over once their searches have followed this many edges, or their paths have
/// this many nodes. So the first rows come soon, and long paths take little memory.
const PATIENCE: usize = 1 << 18;

/// The options of [`Graph::routes`](super::Graph::routes).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RoutesOptions {
    /// The edge column that holds weights.
    pub weight: Option<String>,
    /// The most edges on a path.
    pub max_depth: Option<u64>,
    /// The edge column whose values along each path make a last column, `edges`.
    pub edge_id: Option<String>,
    /// Which way edges lead.
    pub direction: Direction,
}

impl RoutesOptions {
    /// Sets the edge column that holds weights.
    pub fn with_weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Sets the most edges on a path.
    pub fn with_max_depth(mut self, max_depth: u64) -> Self {
        self.max_depth = Some(max_depth);
        self
    }

    /// Sets the edge column whose values along each path make a last column, `edges`.
    pub fn with_edge_id(mut self, column: impl Into<String>) -> Self {
        self.edge_id = Some(column.into());
        self
    }

    /// Sets which way edges lead.
    pub fn with_direction(mut self, direction: Direction) -> Self {
        self.direction = direction;
        self
    }
}

impl Algorithm for RoutesOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            direction: self.direction,
            order: Order::LeastFirst,
            edge_id: self.edge_id.as_deref(),
            numbers: self
                .weight
                .as_deref()
                .map(|weight| (Measure::Weight, weight)),
            roles: &[Role::Pairs],
            columns: vec![
                ("source", ColumnType::Node),
                ("target", ColumnType::Node),
                ("distance", ColumnType::Weight),
                ("depth", ColumnType::Count),
                ("path", ColumnType::Path),
            ],
            nullable: &["distance", "depth", "path", "edges"],
            ..Signature::default()
        }
    }

    fn run(&self, mut input: Input) -> Result<Vec<RowStream>> {
        let graph = input.graph()?;
        let mut reservation = graph.reservation.new_empty();
        let (pairs, groups) = grouped(std::mem::take(&mut input.pairs), &mut reservation)?;
        let groups = input.share.of(groups.into_iter()).collect();
        let shared = Arc::new(Shared {
            ids: input.edge_ids()?,
            with_paths: input.with_paths,
            next: AtomicUsize::new(0),
            graph,
            pairs,
            groups,
            _reservation: reservation,
        });
        let max_depth = self
            .max_depth
            .map_or(NONE, |depth| depth.try_into().unwrap_or(NONE));
        match input.weight_type {
            WeightType::Decimal(_) => streams(
                &shared,
                Arc::clone(&shared.graph.decimals),
                Limits {
                    max_depth,
                    unit: None,
                },
            ),
            lengths => {
                let unit = self.weight.is_none().then_some(1);
                streams(&shared, lengths, Limits { max_depth, unit })
            }
        }
    }
}

/// A pair, seen from the end that it shares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    /// 0 if that is its source, and 1 if it is its target.
    side: u8,
    shared: u32,
    other: u32,
}

/// The distinct `pairs`, and where each group lies among them.
fn grouped(
    mut pairs: Vec<[u32; 2]>,
    reservation: &mut Reservation,
) -> Result<(Vec<Pair>, Vec<Range<usize>>)> {
    reservation.grow(pairs.len() * (size_of::<Pair>() + size_of::<Range<usize>>()))?;
    sort_by(&mut pairs, reservation, Ord::cmp)?;
    pairs.dedup();
    let mut targets = Vec::from_iter(pairs.iter().map(|pair| pair[1]));
    sort_by(&mut targets, reservation, Ord::cmp)?;
    let with_target =
        |node| targets.partition_point(|t| *t <= node) - targets.partition_point(|t| *t < node);
    let by_source = pairs.chunk_by(|a, b| a[0] == b[0]).flat_map(|with_source| {
        with_source.iter().map(
            |&[source, target]| match with_target(target) > with_source.len() {
                true => Pair {
                    side: 1,
                    shared: target,
                    other: source,
                },
                false => Pair {
                    side: 0,
                    shared: source,
                    other: target,
                },
            },
        )
    });
    let (mut pairs, mut end) = (Vec::from_iter(by_source), 0);
    sort_by(&mut pairs, reservation, Ord::cmp)?;
    let groups = pairs
        .chunk_by(|a, b| (a.side, a.shared) == (b.side, b.shared))
        .map(|group| {
            end += group.len();
            end - group.len()..end
        });
    let groups = groups.collect();
    Ok((pairs, groups))
}

struct Shared {
    graph: View,
    ids: Option<ArrayRef>,
    with_paths: bool,
    pairs: Vec<Pair>,
    groups: Vec<Range<usize>>,
    /// The first group that no stream has taken.
    next: AtomicUsize,
    _reservation: Reservation,
}

/// A stream for each thread.
fn streams<L: Lengths>(
    shared: &Arc<Shared>,
    lengths: L,
    limits: Limits<L::Length>,
) -> Result<Vec<RowStream>> {
    let graph = &shared.graph;
    let reversed = match graph.direction {
        Direction::Both => Arc::clone(&graph.edges),
        _ => graph.edges.reversed(&graph.reservation)?,
    };
    // A search reserves as it grows, so this only says how many threads the memory would bear.
    let most = TwoWay::<L>::BYTES_A_NODE * graph.node_count();
    let streams = (0..graph
        .reservation
        .affordable_threads(shared.groups.len(), most))
        .map(|_| {
            let mut router = Router {
                shared: Arc::clone(shared),
                search: TwoWay::new(
                    [&graph.edges, &reversed],
                    lengths.clone(),
                    limits,
                    &graph.reservation,
                ),
                lengths: lengths.clone(),
                limits,
                left: 0..0,
                way: Vec::new(),
            };
            Box::new(std::iter::from_fn(move || router.next_rows().transpose())) as RowStream
        });
    Ok(streams.collect())
}

/// One thread's work.
struct Router<L: Lengths> {
    shared: Arc<Shared>,
    search: TwoWay<L>,
    lengths: L,
    limits: Limits<L::Length>,
    /// The rest of its current group.
    left: Range<usize>,
    way: Vec<u32>,
}

impl<L: Lengths> Router<L> {
    fn next_pair(&mut self) -> Result<Option<Pair>> {
        if self.left.is_empty()
            && let Some(group) = self
                .shared
                .groups
                .get(self.shared.next.fetch_add(1, Ordering::Relaxed))
        {
            let first = self.shared.pairs[group.start];
            self.search.share(first.side.into(), first.shared)?;
            self.left = group.clone();
        }
        Ok(self.left.next().map(|pair| self.shared.pairs[pair]))
    }

    fn next_rows(&mut self) -> Result<Option<Rows>> {
        let (mut tree, before) = (
            PathTree::new(&self.shared.graph.reservation),
            self.search.followed,
        );
        let [mut sources, mut targets, mut depths] = [const { Vec::new() }; 3];
        let (mut distances, mut is_unreached) = (Vec::new(), Vec::new());
        while sources.len() < CHUNK
            && self.search.followed - before + tree.step_count() < PATIENCE
            && let Some(Pair {
                side,
                shared,
                other,
            }) = self.next_pair()?
        {
            tree.reservation.check()?;
            let [source, target] = if side == 0 {
                [shared, other]
            } else {
                [other, shared]
            };
            let found = self.search.search(other)?;
            self.search.way(found.map(|found| found.2), &mut self.way);
            sources.push(source);
            targets.push(target);
            depths.push(found.map_or(0, |found| found.1));
            distances.push(self.follow_way(&mut tree)?);
            is_unreached.push(found.is_none());
        }
        let len = sources.len();
        let (lists, reservation) = tree.into_lists(self.shared.ids.as_ref(), false);
        let mut columns = vec![
            Column::Nodes(sources),
            Column::Nodes(targets),
            Column::NullIf(
                Box::new(self.lengths.column(distances)),
                is_unreached.clone(),
            ),
            Column::NullIf(Box::new(Column::Counts(depths)), is_unreached),
        ];
        columns.extend(lists.into_iter().map(Column::Paths));
        Ok((len > 0).then(|| Rows::new(&self.shared.graph.nodes, len, columns, reservation)))
    }

    /// Adds the way that was just found to `tree`, and returns its length. That is added up from the
    /// source on, so that floats round as they do in `graph_shortest_paths`.
    fn follow_way(&self, tree: &mut PathTree) -> Result<L::Length> {
        let (graph, lengths) = (&self.shared.graph, &self.lengths);
        let (mut distance, mut step) = (L::Length::default(), NONE);
        for (i, node) in self.way.iter().enumerate() {
            let edge = i
                .checked_sub(1)
                .map(|last| graph.edges.first_edge(self.way[last], *node));
            if let Some(edge) = edge {
                let length = self
                    .limits
                    .unit
                    .unwrap_or_else(|| lengths.of(graph.edges.all_values()[edge]));
                distance = lengths.add(distance, length);
            }
            if distance >= lengths.too_great() {
                let [source, target] =
                    [0, self.way.len() - 1].map(|end| graph.nodes.show(self.way[end]));
                let fault = format!(
                    "the distance from {source} to {target} overflows {}",
                    lengths.result_type()
                );
                return Err(failed(NAME, fault));
            }
            if self.shared.with_paths {
                let row = edge.and_then(|edge| graph.edges.all_rows().get(edge));
                step = tree.step(step, *node, row.copied().unwrap_or(NONE))?;
            }
        }
        tree.end(step, self.way.len().saturating_sub(1) as u32);
        Ok(distance)
    }
}
