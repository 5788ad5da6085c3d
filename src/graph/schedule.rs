//! `graph_schedule`: the critical path method.
//!
//! A pass in topological order starts each task when its last predecessor finishes. A pass in the
//! opposite order finds the slack. A task can slip by its wait for a successor plus that successor's
//! own slack, whichever successor allows least. On a critical path each wait is a number minus
//! itself, so the slack is exactly 0 with floats too, as a difference of two sums would not be.

use super::adjacency::Successors;
use super::blocks::Block;
use super::digraph::Graph;
use super::edge_list::Direction;
use super::nodes::NONE;
use super::rows::{Column, RowStream, Rows};
use super::signature::{Algorithm, ColumnType, Input, SecondRelation, Signature};
use super::sort::sort_by;
use super::toposort::OnCycle;
use super::traversal::Traversal;
use crate::error::{Result, failed};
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

/// Side by side, so that a task costs one cache miss.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Task {
    start: u64,
    /// The duration, until the task's turn in the first pass.
    finish: u64,
    slack: u64,
    parent: u32,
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
            .sibling(nodes * (size_of::<Task>() + 20))?;
        let mut tasks = tasks(&graph, input.durations)?;
        let mut order = Vec::with_capacity(nodes);
        for step in graph.toposort_from(None, OnCycle::Error)? {
            order.push(step?.node.0);
        }
        let look_ahead = |order: &[u32], i: usize, tasks: &[Task]| {
            edges.prefetch_ahead(order, i);
            if let Some(later) = order.get(i + 6) {
                let used = edges.successors(*later).iter().chain([later]);
                used.for_each(|node| prefetch(tasks.as_ptr(), *node as usize));
            }
            scratch.check_at(i)
        };

        let mut end = 0;
        for (i, node) in order.iter().enumerate() {
            look_ahead(&order, i, &tasks)?;
            let task = &mut tasks[*node as usize];
            let finish = times.add(task.start, task.finish);
            if finish > times.greatest() {
                let (node, data_type) = (graph.nodes.show(*node), times.data_type());
                return Err(failed(
                    NAME,
                    format!("the finish of {node} overflows {data_type}"),
                ));
            }
            (task.finish, end) = (finish, end.max(finish));
            for target in edges.successors(*node) {
                let next = &mut tasks[*target as usize];
                let is_later =
                    (finish > next.start) | ((finish == next.start) & (*node < next.parent));
                next.parent = std::hint::select_unpredictable(is_later, *node, next.parent);
                next.start = next.start.max(finish);
            }
        }
        order.reverse();
        for (i, node) in order.iter().enumerate() {
            look_ahead(&order, i, &tasks)?;
            let finish = tasks[*node as usize].finish;
            let allowed = edges.successors(*node).iter().map(|target| {
                let next = &tasks[*target as usize];
                times.add(times.subtract(next.start, finish), next.slack)
            });
            tasks[*node as usize].slack = allowed.fold(times.subtract(end, finish), u64::min);
        }

        // One wide integer compares faster than a pair does.
        let key = |(task, node): (&Task, u32)| u128::from(task.start) << 32 | u128::from(node);
        let mut keys = Vec::from_iter(tasks.iter().zip(0..).map(key));
        sort_by(&mut keys, &scratch, u128::cmp)?;
        let reservation = scratch.sibling(32 * nodes)?;
        let [mut starts, mut finishes, mut slacks] = [(); 3].map(|()| Vec::with_capacity(nodes));
        let mut parents = Vec::with_capacity(nodes);
        for (node, key) in order.iter_mut().zip(keys) {
            *node = key as u32;
            let task = tasks[*node as usize];
            starts.push(task.start);
            finishes.push(task.finish);
            slacks.push(task.slack);
            parents.push(task.parent);
        }
        let columns = vec![
            Column::Nodes(order),
            Column::Weights(starts, times),
            Column::Weights(finishes, times),
            Column::Weights(slacks, times),
            Column::Nodes(parents),
        ];
        Ok(Rows::new(nodes, columns, reservation).into_streams())
    }
}

/// A task for each node, with its one duration.
fn tasks(graph: &Graph, durations: Vec<Block>) -> Result<Vec<Task>> {
    let blank = Task {
        start: 0,
        finish: MISSING,
        slack: 0,
        parent: NONE,
    };
    let (mut tasks, mut repeated) = (vec![blank; graph.node_count()], NONE);
    for block in durations {
        graph.reservation.check()?;
        for (node, duration) in block.nodes.iter().zip(&block.values) {
            if std::mem::replace(&mut tasks[*node as usize].finish, *duration) != MISSING {
                repeated = repeated.min(*node);
            }
        }
    }
    let (node, fault) = match tasks.iter().position(|task| task.finish == MISSING) {
        _ if repeated != NONE => (repeated, "more than one row"),
        Some(node) => (node as u32, "no row"),
        None => return Ok(tasks),
    };
    Err(failed(
        NAME,
        format!(
            "the node {} has {fault} in `durations`",
            graph.nodes.show(node)
        ),
    ))
}
