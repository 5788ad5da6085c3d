//! `graph_schedule`: the critical path method (Kelley and Walker, "Critical-path planning and
//! scheduling", 1959), in time linear in the edges.
//!
//! A pass in topological order starts each task when its last predecessor has finished, plus any lag. A pass in the
//! opposite order finds the slack. A task can slip by its wait for a successor plus that successor's
//! own slack, whichever successor allows least. On a critical path each wait is a number minus
//! itself, so the slack is exactly 0 with floats too, as a difference of two sums would not be.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::build::{Direction, Measure, NONE, View, WeightType, ahead, sort_by};
use super::call::{Algorithm, ColumnType, Durations, Input, Role, Signature};
use super::output::{Column, RowStream, Rows};
use super::search::{Length, Lengths, Levels};
use crate::error::{Result, failed};
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::for_each;
use crate::simd::prefetch;

const NAME: &str = "graph_schedule";

/// The options of [`Graph::schedule`](super::Graph::schedule).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ScheduleOptions {
    /// The edge column that holds the least time from a finish to the next start.
    pub lag: Option<String>,
}

impl ScheduleOptions {
    /// Sets the edge column that holds the least time from a finish to the next start.
    pub fn with_lag(mut self, column: impl Into<String>) -> Self {
        self.lag = Some(column.into());
        self
    }
}

/// What an edge reads of its target, side by side so that it costs one cache miss.
#[derive(Default)]
#[repr(align(16))]
struct Task<T: Length> {
    start: T::Shared,
    slack: T::Shared,
}

impl Algorithm for ScheduleOptions {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            numbers: self.lag.as_deref().map(|lag| (Measure::Lag, lag)),
            roles: &[Role::Durations],
            columns: vec![
                ("node", ColumnType::Node),
                ("start", ColumnType::Weight),
                ("finish", ColumnType::Weight),
                ("slack", ColumnType::Weight),
                ("parent", ColumnType::Node),
            ],
            nullable: &["parent"],
            ordering: &["start", "node"],
            ..Signature::default()
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let (graph, tasks) = (input.graph()?, &input.durations);
        let rows = match input.weight_type {
            WeightType::Decimal(_) => schedule(&graph, tasks, [&tasks.decimals, &graph.decimals]),
            times => schedule(&graph, tasks, [&times; 2]),
        };
        Ok(rows?.into_streams())
    }
}

/// `times` reads the durations, and `lags` the edges' values.
fn schedule<T: Length, L: Lengths<Length = T>>(
    graph: &View,
    rows: &Durations,
    [times, lags]: [&L; 2],
) -> Result<Rows> {
    let (edges, nodes) = (&graph.edges, graph.node_count());
    let scratch = graph
        .reservation
        .sibling(nodes * (size_of::<Task<T>>() + 4 * size_of::<T>()))?;
    let (durations, levels) = (durations(graph, rows, times)?, Levels::of(graph)?);
    let tasks = Vec::from_iter((0..nodes).map(|_| Task::<T>::default()));
    let parents = Vec::from_iter((0..nodes).map(|_| AtomicU32::new(NONE)));
    // A finish that overflows is held just past the greatest time, so that later sums cannot wrap.
    let finish_of = |node: u32| {
        let start = T::load(&tasks[node as usize].start);
        times
            .add(start, durations[node as usize])
            .min(times.too_great())
    };
    let look_ahead = |run: &[u32], i: usize| {
        edges.prefetch_ahead(run, i);
        if let Some(later) = run.get(i + 6) {
            prefetch(durations.as_ptr(), *later as usize);
            prefetch(tasks.as_ptr(), *later as usize);
            for node in edges.successors(*later) {
                prefetch(tasks.as_ptr(), *node as usize);
            }
        }
    };

    let (end, lag_of) = (T::Shared::default(), |edge: usize| {
        edges.all_values().get(edge)
    });
    levels.visit(Direction::Forward, &scratch, |run| {
        let mut latest = T::default();
        for (i, node) in run.iter().enumerate() {
            look_ahead(run, i);
            let finish = finish_of(*node);
            latest = latest.max(finish);
            for (edge, target) in edges.span(*node).zip(edges.successors(*node)) {
                let after = |lag: &u64| lags.after_lag(finish, *lag).min(times.too_great());
                lag_of(edge)
                    .map_or(finish, after)
                    .raise(&tasks[*target as usize].start);
            }
        }
        latest.raise(&end);
    })?;
    let end = T::load(&end);
    if end >= times.too_great() {
        let node = levels.order.iter().find(|node| finish_of(**node) == end);
        let (node, data_type) = (graph.nodes.show(*node.unwrap_or(&0)), times.result_type());
        return Err(failed(
            NAME,
            format!("the finish of {node} overflows {data_type}"),
        ));
    }
    levels.visit(Direction::Backward, &scratch, |run| {
        // An exchange waits out its cache miss, so these wait until their lines have arrived.
        let (mut tight, mut len) = ([[0; 2]; 64], 0);
        let offer = |tight: &[[u32; 2]]| {
            tight
                .iter()
                .for_each(|[_, to]| prefetch(parents.as_ptr(), *to as usize));
            for [from, to] in tight {
                parents[*to as usize].fetch_min(*from, Relaxed);
            }
        };
        for (i, node) in run.iter().enumerate() {
            look_ahead(run, i);
            let finish = finish_of(*node);
            let mut slack = times.subtract(end, finish);
            for (edge, target) in edges.span(*node).zip(edges.successors(*node)) {
                let next = &tasks[*target as usize];
                let start = T::load(&next.start);
                let wait = match lag_of(edge) {
                    Some(lag) => lags.wait(start, finish, *lag),
                    None => times.subtract(start, finish),
                };
                slack = slack.min(times.add(wait, T::load(&next.slack)));
                tight[len] = [*node, *target];
                len += usize::from(wait == T::default());
                if len == tight.len() {
                    offer(&tight[..std::mem::take(&mut len)]);
                }
            }
            slack.store(&tasks[*node as usize].slack);
        }
        offer(&tight[..len]);
    })?;

    let order = by_start(&tasks, end, &scratch)?;
    let reservation = scratch.sibling((3 * size_of::<T>() + 8) * nodes)?;
    let ([mut starts, mut finishes, mut slacks], mut before) =
        ([(); 3].map(|()| vec![T::default(); nodes]), vec![0; nodes]);
    let times_of = starts
        .chunks_mut(CHECK_EVERY)
        .zip(finishes.chunks_mut(CHECK_EVERY));
    let others = slacks
        .chunks_mut(CHECK_EVERY)
        .zip(before.chunks_mut(CHECK_EVERY));
    let parts = order.chunks(CHECK_EVERY).zip(times_of.zip(others));
    for_each(
        &scratch,
        parts,
        |(run, ((starts, finishes), (slacks, before)))| {
            for (i, node) in run.iter().enumerate() {
                prefetch(tasks.as_ptr(), ahead(run, i));
                prefetch(durations.as_ptr(), ahead(run, i));
                prefetch(parents.as_ptr(), ahead(run, i));
                let task = &tasks[*node as usize];
                (starts[i], slacks[i]) = (T::load(&task.start), T::load(&task.slack));
                (finishes[i], before[i]) =
                    (finish_of(*node), parents[*node as usize].load(Relaxed));
            }
            Ok(())
        },
    )?;
    let columns = vec![
        Column::Nodes(order),
        times.column(starts),
        times.column(finishes),
        times.column(slacks),
        Column::Nodes(before),
    ];
    Ok(Rows::new(&graph.nodes, nodes, columns, reservation))
}

/// The nodes by their start, which is at most `end`, and then ascending.
fn by_start<T: Length>(tasks: &[Task<T>], end: T, reservation: &Reservation) -> Result<Vec<u32>> {
    let starts = || tasks.iter().map(|task| T::load(&task.start)).zip(0_u32..);
    let small_starts = || starts().map(|(start, node)| (start.into() as usize, node));
    let end: u128 = end.into();
    // With fewer possible times than tasks, counting beats comparing.
    if end < tasks.len() as u128 {
        let (mut next, mut order) = (vec![0_u32; end as usize + 2], vec![0; tasks.len()]);
        small_starts().for_each(|(start, _)| next[start + 1] += 1);
        (1..next.len()).for_each(|time| next[time] += next[time - 1]);
        for (start, node) in small_starts() {
            order[next[start] as usize] = node;
            next[start] += 1;
        }
        return Ok(order);
    }
    // One integer compares faster than a pair does.
    if u32::try_from(end).is_ok() {
        let keys = small_starts().map(|(start, node)| (start as u64) << 32 | u64::from(node));
        let mut keys = Vec::from_iter(keys);
        sort_by(&mut keys, reservation, u64::cmp)?;
        return Ok(keys.iter().map(|key| *key as u32).collect());
    }
    let mut keys = Vec::from_iter(starts());
    sort_by(&mut keys, reservation, Ord::cmp)?;
    Ok(keys.iter().map(|(_, node)| *node).collect())
}

/// Each node's one duration.
fn durations<T: Length>(
    graph: &View,
    rows: &Durations,
    times: &impl Lengths<Length = T>,
) -> Result<Vec<T>> {
    let (mut durations, mut repeated) = (vec![T::MAX; graph.node_count()], NONE);
    for (row, (node, duration)) in rows.nodes.iter().zip(&rows.values).enumerate() {
        graph.reservation.check_at(row)?;
        if std::mem::replace(&mut durations[*node as usize], times.of(*duration)) != T::MAX {
            repeated = repeated.min(*node);
        }
    }
    let (node, fault) = match durations.iter().position(|duration| *duration == T::MAX) {
        _ if repeated != NONE => (repeated, "more than one row"),
        Some(node) => (node as u32, "no row"),
        None => return Ok(durations),
    };
    Err(failed(
        NAME,
        format!(
            "the node {} has {fault} in `durations`",
            graph.nodes.show(node)
        ),
    ))
}
