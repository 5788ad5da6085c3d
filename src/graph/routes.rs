//! `graph_routes`: the shortest way for each of many pairs.
//!
//! Pairs are grouped by the end that they share with more others, and threads take groups in turn.
//! `search/two_way.rs` searches each group from both ends, or `search/two_way_hops.rs` if edges have no
//! weights. A pair costs the edges that lie within about
//! half its distance of either end, and a group at most twice one search that reaches all of it.
//!
//! Where a sample of the groups shows that this would take longer than to build `search/hierarchy/`, that is
//! built, and kept with the graph.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::ArrayRef;

use super::build::{Direction, Measure, NONE, Order, View, WeightType};
use super::call::{Algorithm, ColumnType, Input, Role, Signature};
use super::output::{Column, PathTree, RowStream, Rows};
use super::search::{
    CHUNK, Hierarchy, Lengths, Pair, PairSearch, TwoWay, TwoWayHops, Upward, grouped,
};
use crate::error::{Result, failed};
use crate::monitor::Reservation;

const NAME: &str = "graph_routes";

/// A stream hands its rows over once their searches have followed this many edges, or their paths have
/// this many nodes. So the first rows come soon, and long paths take little memory.
const PATIENCE: usize = 1 << 18;

/// Building a hierarchy takes about as long as searches that follow each edge so many times.
const HIERARCHY_COST: usize = 100;

/// The groups whose searches tell what all would cost.
const SAMPLE: usize = 8;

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
        let max_depth = self
            .max_depth
            .map_or(NONE, |depth| depth.try_into().unwrap_or(NONE));
        let shared = Arc::new(Shared {
            max_depth,
            ids: input.edge_ids()?,
            with_paths: input.with_paths,
            next: AtomicUsize::new(0),
            graph,
            pairs,
            own: input.share.of(groups.iter().cloned()).collect(),
            groups,
            _reservation: reservation,
        });
        let (graph, held) = (&shared.graph, &shared.graph.reservation);
        let reversed = match graph.direction {
            Direction::Both => Arc::clone(&graph.edges),
            _ => graph.edges.reversed(held)?,
        };
        let edges = [&graph.edges, &reversed];
        match input.weight_type {
            WeightType::Decimal(_) => {
                let search = || TwoWay::new(edges, Arc::clone(&graph.decimals), max_depth, held);
                streams(&shared, Arc::clone(&graph.decimals), None, search)
            }
            lengths if self.weight.is_some() => streams(&shared, lengths, None, || {
                TwoWay::new(edges, lengths, max_depth, held)
            }),
            lengths => streams(&shared, lengths, Some(1), || {
                TwoWayHops::new(edges, max_depth, held)
            }),
        }
    }
}

struct Shared {
    graph: View,
    ids: Option<ArrayRef>,
    with_paths: bool,
    max_depth: u32,
    pairs: Vec<Pair>,
    groups: Vec<Range<usize>>,
    /// Those of them that are in this call's share.
    own: Vec<Range<usize>>,
    /// The first of those that no stream has taken.
    next: AtomicUsize,
    _reservation: Reservation,
}

/// A stream for each thread. `unit` is the length of every edge, if they have no weights.
fn streams<L: Lengths, S: PairSearch<L::Length> + 'static>(
    shared: &Arc<Shared>,
    lengths: L,
    unit: Option<L::Length>,
    two_way: impl Fn() -> S,
) -> Result<Vec<RowStream>> {
    let (graph, groups) = (&shared.graph, shared.own.len());
    let searches: Vec<Box<dyn PairSearch<L::Length>>> =
        match hierarchy(shared, &lengths, unit, two_way())? {
            Some(hierarchy) => {
                let bytes = Upward::<L>::bytes_a_node() * graph.node_count();
                let upward = |held| Upward::new(Arc::clone(&hierarchy), lengths.clone(), held);
                let shares = graph.reservation.for_threads(groups, bytes)?.into_iter();
                shares.map(|held| Box::new(upward(held)) as _).collect()
            }
            None => {
                // A search reserves as it grows, so this only says how many threads the memory would bear.
                let most = S::bytes_a_node() * graph.node_count();
                let threads = graph.reservation.affordable_threads(groups, most);
                (0..threads).map(|_| Box::new(two_way()) as _).collect()
            }
        };
    let streams = searches.into_iter().map(|search| {
        let mut router = Router {
            shared: Arc::clone(shared),
            search,
            lengths: lengths.clone(),
            unit,
            left: 0..0,
            way: Vec::new(),
        };
        Box::new(std::iter::from_fn(move || router.next_rows().transpose())) as RowStream
    });
    Ok(streams.collect())
}

/// The graph's hierarchy, if these pairs are better off with one.
///
/// The two methods may choose differently among equally short ways. So wherever that would show, the choice
/// of method depends on the edges and the pairs alone, and not on what an earlier call has built.
fn hierarchy<L: Lengths>(
    shared: &Shared,
    lengths: &L,
    unit: Option<L::Length>,
    sampler: impl PairSearch<L::Length>,
) -> Result<Option<Arc<Hierarchy<L::Length>>>> {
    let graph = &shared.graph;
    // A group costs at most about one pass over the edges.
    if shared.max_depth < NONE || shared.groups.len() < HIERARCHY_COST {
        return Ok(None);
    }
    let hides_ties = lengths.is_exact() && !shared.with_paths;
    if !(hides_ties && graph.edges.has_index() || is_slow(shared, sampler)?) {
        return Ok(None);
    }
    let built = graph.edges.index(|owner| {
        let built = Hierarchy::build(&graph.edges, (lengths, unit), &graph.reservation)?;
        let kept = built.map(|mut built| built.move_to(owner).map(|()| built));
        kept.transpose()
    });
    // Unless the call was cancelled, memory was short. The plain searches need far less.
    built.or_else(|_| graph.reservation.check().map(|()| None))
}

/// Whether all groups would take `sampler` longer than a hierarchy takes to build.
fn is_slow<D>(shared: &Shared, mut sampler: impl PairSearch<D>) -> Result<bool> {
    let step = shared.groups.len().div_ceil(SAMPLE);
    let most = HIERARCHY_COST * shared.graph.edges.targets().len() / step;
    for group in shared.groups.iter().step_by(step) {
        let pairs = &shared.pairs[group.clone()];
        sampler.share(pairs[0].side.into(), pairs[0].shared)?;
        for pair in pairs {
            sampler.search(pair.other)?;
            if sampler.followed() > most {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// One thread's work.
struct Router<L: Lengths> {
    shared: Arc<Shared>,
    search: Box<dyn PairSearch<L::Length>>,
    lengths: L,
    unit: Option<L::Length>,
    /// The rest of its current group.
    left: Range<usize>,
    way: Vec<u32>,
}

impl<L: Lengths> Router<L> {
    fn next_pair(&mut self) -> Result<Option<Pair>> {
        if self.left.is_empty()
            && let Some(group) = self
                .shared
                .own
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
            self.search.followed(),
        );
        let [mut sources, mut targets, mut depths] = [const { Vec::new() }; 3];
        let (mut distances, mut is_unreached) = (Vec::new(), Vec::new());
        while sources.len() < CHUNK
            && self.search.followed() - before + tree.step_count() < PATIENCE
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
            sources.push(source);
            targets.push(target);
            let (distance, depth) = match found {
                Some((distance, depth, _)) if self.needs_no_way(distance) => (distance, depth),
                _ => self.follow_way(found.map(|found| found.2), &mut tree)?,
            };
            distances.push(distance);
            depths.push(depth);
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

    fn needs_no_way(&self, distance: L::Length) -> bool {
        !self.shared.with_paths && self.lengths.is_exact() && distance < self.lengths.too_great()
    }

    /// Adds the way that was just `found` to `tree`, and returns its distance and depth. The distance is added
    /// up from the source on, so that floats round as they do in `graph_shortest_paths`.
    fn follow_way(&mut self, found: Option<u32>, tree: &mut PathTree) -> Result<(L::Length, u32)> {
        self.way.clear();
        if let Some(found) = found {
            self.search.way(found, &mut self.way);
        }
        let (graph, lengths) = (&self.shared.graph, &self.lengths);
        let (mut distance, mut step) = (L::Length::default(), NONE);
        for (i, node) in self.way.iter().enumerate() {
            let edge = i
                .checked_sub(1)
                .map(|last| graph.edges.first_edge(self.way[last], *node));
            if let Some(edge) = edge {
                let length = self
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
        let depth = self.way.len().saturating_sub(1) as u32;
        tree.end(step, depth);
        Ok((distance, depth))
    }
}
