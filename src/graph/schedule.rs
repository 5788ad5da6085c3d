//! `graph_schedule`: the critical path method.
//!
//! A pass in topological order starts each task when its last predecessor finishes. A pass in the
//! opposite order finds the slack. A task can slip by its wait for a successor plus that successor's
//! own slack, whichever successor allows least. On a critical path each wait is a number minus
//! itself, so the slack is exactly 0 with floats too, as a difference of two sums would not be.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::adjacency::{Successors, ahead};
use super::blocks::Block;
use super::digraph::Graph;
use super::edge_list::Direction;
use super::levels::Levels;
use super::nodes::NONE;
use super::rows::{Column, RowStream, Rows};
use super::signature::{Algorithm, ColumnType, Input, SecondRelation, Signature};
use super::sort::sort_by;
use super::traversal::Traversal;
use crate::error::{Result, failed};
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::for_each;
use crate::simd::prefetch;

const NAME: &str = "graph_schedule";

/// No duration has these bits.
const MISSING: u64 = u64::MAX;

impl Traversal {
    /// `graph_schedule`, with the columns `node`, `start`, `finish`, `slack` and `parent`, the
    /// predecessor that finishes last. Its second relation has the columns node and duration.
    pub fn schedule() -> Self {
        Self::new(Schedule)
    }
}

#[derive(Debug)]
struct Schedule;

/// What an edge reads of its target, side by side so that it costs one cache miss.
#[derive(Default)]
#[repr(align(16))]
struct Task {
    start: AtomicU64,
    slack: AtomicU64,
}

impl Algorithm for Schedule {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: NAME,
            edge_column: None,
            second: SecondRelation::Durations,
            columns: &[
                ("node", ColumnType::Node),
                ("start", ColumnType::Weight),
                ("finish", ColumnType::Weight),
                ("slack", ColumnType::Weight),
                ("parent", ColumnType::NullableNode),
            ],
            ordering: &["start", "node"],
            summarizes: false,
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let graph = input
            .edges
            .into_graph(Direction::Forward, Successors::Unordered)?;
        let (edges, nodes, times) = (&graph.edges, graph.node_count(), input.weight_type);
        let scratch = graph
            .reservation
            .sibling(nodes * (size_of::<Task>() + 32))?;
        let (durations, levels) = (durations(&graph, input.durations)?, Levels::of(&graph)?);
        let tasks = Vec::from_iter((0..nodes).map(|_| Task::default()));
        let parents = Vec::from_iter((0..nodes).map(|_| AtomicU32::new(NONE)));
        // A finish that overflows is held just past the greatest time, so that later sums cannot wrap.
        let finish_of = |node: u32| {
            let start = tasks[node as usize].start.load(Relaxed);
            times
                .add(start, durations[node as usize])
                .min(times.greatest() + 1)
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

        let end = AtomicU64::new(0);
        levels.visit(Direction::Forward, &scratch, |run| {
            let mut latest = 0;
            for (i, node) in run.iter().enumerate() {
                look_ahead(run, i);
                let finish = finish_of(*node);
                latest = latest.max(finish);
                for target in edges.successors(*node) {
                    // Most edges change nothing, and a load costs far less than an exchange.
                    let start = &tasks[*target as usize].start;
                    if start.load(Relaxed) < finish {
                        start.fetch_max(finish, Relaxed);
                    }
                }
            }
            end.fetch_max(latest, Relaxed);
        })?;
        let end = end.into_inner();
        if end > times.greatest() {
            let node = levels.order.iter().find(|node| finish_of(**node) == end);
            let (node, data_type) = (graph.nodes.show(*node.unwrap_or(&0)), times.data_type());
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
                for target in edges.successors(*node) {
                    let next = &tasks[*target as usize];
                    let start = next.start.load(Relaxed);
                    slack = slack
                        .min(times.add(times.subtract(start, finish), next.slack.load(Relaxed)));
                    tight[len] = [*node, *target];
                    len += usize::from(start == finish);
                    if len == tight.len() {
                        offer(&tight[..std::mem::take(&mut len)]);
                    }
                }
                tasks[*node as usize].slack.store(slack, Relaxed);
            }
            offer(&tight[..len]);
        })?;

        let order = by_start(&tasks, end, &scratch)?;
        let reservation = scratch.sibling(32 * nodes)?;
        let ([mut starts, mut finishes, mut slacks], mut before) =
            ([(); 3].map(|()| vec![0; nodes]), vec![0; nodes]);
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
                    (starts[i], slacks[i]) = (task.start.load(Relaxed), task.slack.load(Relaxed));
                    (finishes[i], before[i]) =
                        (finish_of(*node), parents[*node as usize].load(Relaxed));
                }
                Ok(())
            },
        )?;
        let columns = vec![
            Column::Nodes(order),
            Column::Weights(starts, times),
            Column::Weights(finishes, times),
            Column::Weights(slacks, times),
            Column::Nodes(before),
        ];
        Ok(Rows::new(nodes, columns, reservation).into_streams())
    }
}

/// The nodes by their start, which is at most `end`, and then ascending.
fn by_start(tasks: &[Task], end: u64, reservation: &Reservation) -> Result<Vec<u32>> {
    let starts = || {
        tasks
            .iter()
            .map(|task| task.start.load(Relaxed))
            .zip(0_u32..)
    };
    // With fewer possible times than tasks, counting beats comparing.
    if end < tasks.len() as u64 {
        let (mut next, mut order) = (vec![0_u32; end as usize + 2], vec![0; tasks.len()]);
        starts().for_each(|(start, _)| next[start as usize + 1] += 1);
        (1..next.len()).for_each(|time| next[time] += next[time - 1]);
        for (start, node) in starts() {
            order[next[start as usize] as usize] = node;
            next[start as usize] += 1;
        }
        return Ok(order);
    }
    // One integer compares faster than a pair does.
    if u32::try_from(end).is_ok() {
        let mut keys = Vec::from_iter(starts().map(|(start, node)| start << 32 | u64::from(node)));
        sort_by(&mut keys, reservation, u64::cmp)?;
        return Ok(keys.iter().map(|key| *key as u32).collect());
    }
    let mut keys =
        Vec::from_iter(starts().map(|(start, node)| u128::from(start) << 32 | u128::from(node)));
    sort_by(&mut keys, reservation, u128::cmp)?;
    Ok(keys.iter().map(|key| *key as u32).collect())
}

/// Each node's one duration.
fn durations(graph: &Graph, rows: Vec<Block>) -> Result<Vec<u64>> {
    let (mut durations, mut repeated) = (vec![MISSING; graph.node_count()], NONE);
    for block in rows {
        graph.reservation.check()?;
        for (node, duration) in block.nodes.iter().zip(&block.values) {
            if std::mem::replace(&mut durations[*node as usize], *duration) != MISSING {
                repeated = repeated.min(*node);
            }
        }
    }
    let (node, fault) = match durations.iter().position(|duration| *duration == MISSING) {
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
