//! One graph that is asked many times, by many threads, and under a memory limit.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use ragged_kernels::Monitor;
use ragged_kernels::graph::*;

use super::case::{answer, argument};
use super::threads::layered;
use crate::memory::peak_during;

#[derive(Debug)]
pub struct Pool {
    limit: usize,
    threads: usize,
    pub used: AtomicUsize,
    peak: AtomicUsize,
    checks_left: AtomicUsize,
}

pub fn pool(limit: usize, threads: usize, checks: usize) -> Arc<Pool> {
    let (used, peak, checks_left) = (0.into(), 0.into(), checks.into());
    Arc::new(Pool {
        limit,
        threads,
        used,
        peak,
        checks_left,
    })
}

impl Monitor for Pool {
    fn try_grow(&self, bytes: usize) -> Result<(), ArrowError> {
        let grown = |used: usize| Some(used + bytes).filter(|used| *used <= self.limit);
        let before = self.used.fetch_update(SeqCst, SeqCst, grown);
        let before = before.map_err(|_| ArrowError::MemoryError("full".into()))?;
        self.peak.fetch_max(before + bytes, SeqCst);
        Ok(())
    }

    fn shrink(&self, bytes: usize) {
        self.used.fetch_sub(bytes, SeqCst);
    }

    fn check(&self) -> Result<(), ArrowError> {
        let left = self
            .checks_left
            .fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1));
        left.map(drop)
            .map_err(|_| ArrowError::ComputeError("stop".into()))
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn available(&self) -> usize {
        self.limit - self.used.load(SeqCst)
    }
}

fn keep(edges: &RecordBatch) -> Graph {
    Graph::try_from_reader(RecordBatchIterator::new(
        [Ok(edges.clone())],
        edges.schema(),
    ))
    .unwrap()
}

/// Every question, with arguments from the ends of the `rows` of `edges` from `first` on.
fn questions(edges: &RecordBatch, first: usize, rows: usize) -> Vec<(Question, Vec<Argument>)> {
    let ends = edges.slice(first, rows).project(&[0, 1]).unwrap();
    let sources = || vec![argument(Role::Sources, &ends.project(&[0]).unwrap())];
    let near = ShortestPathsOptions::default()
        .with_weight("w")
        .with_max_distance(Distance::Integer(1 << 19));
    vec![
        (
            Question::Closure(
                ClosureOptions::default()
                    .with_max_depth(2)
                    .with_direction(Direction::Backward),
            ),
            sources(),
        ),
        (Question::ShortestPaths(near.with_edge_id("w")), sources()),
        (
            Question::Paths(PathsOptions::default().with_max_depth(2).with_order_by("w")),
            sources(),
        ),
        (
            Question::Routes(RoutesOptions::default().with_weight("w")),
            vec![argument(Role::Pairs, &ends)],
        ),
        (Question::Toposort(ToposortOptions::default()), sources()),
        (
            Question::Dfs(DfsOptions::default().with_order_by("w")),
            sources(),
        ),
        (
            Question::Dominators(DominatorsOptions::default()),
            sources(),
        ),
        (Question::Components(ComponentKind::Weak), vec![]),
        (Question::SimpleCycles(SimpleCyclesOptions::new(3)), vec![]),
        (Question::Reduction(OnCycle::Error), vec![]),
    ]
}

/// The number of rows, and the sum of their integers.
fn digest(batches: Result<Vec<GraphBatches>, ArrowError>) -> Result<(usize, i64), ArrowError> {
    batches?
        .into_iter()
        .flatten()
        .try_fold((0, 0), |(rows, sum), batch| {
            let batch = batch?;
            let integers = batch
                .columns()
                .iter()
                .filter_map(|column| column.as_primitive_opt::<Int64Type>());
            Ok((
                rows + batch.num_rows(),
                integers.flatten().flatten().fold(sum, i64::wrapping_add),
            ))
        })
}

fn once(
    edges: &RecordBatch,
    (question, arguments): &(Question, Vec<Argument>),
    pool: &Arc<Pool>,
) -> Result<(usize, i64), ArrowError> {
    let query = GraphQuery::try_new(
        question.clone(),
        edges.schema(),
        arguments.clone(),
        Some(Arc::clone(pool) as _),
    )?;
    query.add_edges(edges)?;
    digest(query.execute(OutputOptions::default()))
}

#[test]
fn eight_threads_ask_one_graph_at_once() {
    let (_, edges) = layered(0, 20_000);
    let (graph, all) = (keep(&edges), questions(&edges, 0, 30));
    let expected = Vec::from_iter(
        all.iter()
            .map(|call| once(&edges, call, &pool(usize::MAX, 1, usize::MAX)).unwrap()),
    );
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let (graph, all, expected) = (&graph, &all, &expected);
            scope.spawn(move || {
                for i in (0..all.len()).map(|i| (i + thread / 2) % all.len()) {
                    let (question, arguments) = all[i].clone();
                    let batches = graph.ask(
                        &question,
                        arguments,
                        Some(pool(usize::MAX, 3, usize::MAX)),
                        OutputOptions::default(),
                    );
                    assert_eq!(digest(batches).unwrap(), expected[i], "{question:?}");
                }
            });
        }
    });
}

/// A Rayon thread that waits runs its pool's other jobs, and these wait for what the first is building.
#[test]
fn the_jobs_of_a_callers_own_rayon_pool_ask_one_graph() {
    let (_, edges) = layered(0, 40_000);
    let (graph, call) = (keep(&edges), questions(&edges, 0, 30).remove(0));
    let expected = once(&edges, &call, &pool(usize::MAX, 1, usize::MAX)).unwrap();
    let own = rayon_core::ThreadPoolBuilder::new().num_threads(1).build();
    own.unwrap().scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|_| {
                let (monitor, output) = (pool(usize::MAX, 3, usize::MAX), OutputOptions::default());
                let batches = graph.ask(&call.0, call.1.clone(), Some(monitor), output);
                assert_eq!(digest(batches).unwrap(), expected);
            });
        }
    });
}

#[test]
fn several_batches_give_the_graph_of_one_unless_any_is_refused() {
    let (_, edges) = layered(2, 10_000);
    let mut batches = Vec::from_iter((0..30).map(|i| edges.slice(1000 * i, 1000)));
    let build = |batches: &[RecordBatch]| {
        let builder = GraphBuilder::try_new(edges.schema(), Some(pool(usize::MAX, 3, usize::MAX)))?;
        builder.add_batches(batches).ok();
        builder.finish()
    };
    let graph = build(&batches).unwrap();
    for call in questions(&edges, 0, 30) {
        let batches = graph.ask(&call.0, call.1.clone(), None, OutputOptions::default());
        let expected = once(&edges, &call, &pool(usize::MAX, 1, usize::MAX));
        assert_eq!(digest(batches).unwrap(), expected.unwrap(), "{:?}", call.0);
    }
    batches[7].remove_column(2);
    assert!(
        build(&batches)
            .unwrap_err()
            .to_string()
            .contains("incomplete")
    );
}

#[test]
fn what_fits_on_one_thread_fits_on_64() {
    let (_, edges) = layered(0, 60_000);
    for call in questions(&edges, 0, 200) {
        let alone = pool(usize::MAX, 1, usize::MAX);
        let expected = once(&edges, &call, &alone).unwrap();
        for limit in [1, 2, 40].map(|times| times * alone.peak.load(SeqCst)) {
            let many = pool(limit, 64, usize::MAX);
            assert_eq!(
                once(&edges, &call, &many).unwrap(),
                expected,
                "{:?}",
                call.0
            );
            assert_eq!(many.used.load(SeqCst), 0);
        }
    }
}

#[test]
fn a_cancelled_call_leaves_the_graph_whole_and_its_memory_is_the_graphs() {
    let ((_, edges), owner) = (layered(1, 30_000), pool(usize::MAX, 64, usize::MAX));
    let builder = GraphBuilder::try_new(edges.schema(), Some(Arc::clone(&owner) as _)).unwrap();
    builder.add_edges(&edges).unwrap();
    let (graph, before) = (builder.finish().unwrap(), owner.used.load(SeqCst));
    for call in questions(&edges, 0, 30) {
        let count = |rows: (usize, i64)| rows.0;
        let expected = once(&edges, &call, &pool(usize::MAX, 1, usize::MAX));
        let mut outcomes = (0..).map(|i| i * i).map(|checks| {
            let pool = pool(usize::MAX, 64, checks);
            let batches = graph.ask(
                &call.0,
                call.1.clone(),
                Some(Arc::clone(&pool) as _),
                OutputOptions::default(),
            );
            let outcome = digest(batches)
                .map_err(|error| assert_eq!(error.to_string(), "Compute error: stop"));
            assert_eq!(pool.used.load(SeqCst), 0);
            outcome
        });
        assert!(outcomes.next().unwrap().is_err());
        assert_eq!(
            outcomes.flatten().next().map(count),
            expected.ok().map(count)
        );
    }
    assert!(owner.used.load(SeqCst) > before);
    drop(graph);
    assert_eq!(owner.used.load(SeqCst), 0);
}

pub fn integers(values: impl Iterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn chain(nodes: i64) -> RecordBatch {
    let columns = [("a", 0..nodes - 1), ("b", 1..nodes)].map(|(name, ends)| (name, integers(ends)));
    RecordBatch::try_from_iter(
        columns
            .into_iter()
            .chain([("w", integers((1..nodes).map(|_| 1)))]),
    )
    .unwrap()
}

#[test]
fn a_small_question_allocates_nothing_of_the_graphs_size() {
    let edges = chain(1_000_000);
    let (graph, mut all) = (keep(&edges), questions(&edges, 999_990, 2));
    all.retain(|(_, arguments)| !arguments.is_empty());
    all.push((Question::Quantities("w".into()), all[0].1.clone()));
    for (question, arguments) in all {
        let ask = || {
            digest(graph.ask(&question, arguments.clone(), None, OutputOptions::default())).unwrap()
        };
        let (first, (again, bytes)) = (ask(), peak_during(ask));
        assert!(
            first == again && first.0 > 1 && bytes < 100_000,
            "{question:?}: {bytes}"
        );
    }
}

#[test]
fn a_chain_of_a_million_nodes() {
    const NODES: i64 = 1_000_000;
    let (edges, ends) = (
        chain(NODES),
        [0, NODES - 1].map(|node| integers(node..node + 1)),
    );
    let (graph, [first, last]) = (keep(&edges), &ends);
    let only_row =
        |batches: Result<GraphBatches, ArrowError>| batches.unwrap().next().unwrap().unwrap();
    let length = |batch: RecordBatch| batch["path"].as_list::<i32>().value_length(0) as i64;
    assert_eq!(
        length(only_row(graph.routes(
            first,
            last,
            RoutesOptions::default().with_weight("w")
        ))),
        NODES
    );
    assert_eq!(
        length(only_row(graph.paths(
            None,
            Some(last),
            PathsOptions::default()
        ))),
        NODES
    );
    let depths = graph.ask(
        &Question::Paths(PathsOptions::default()),
        vec![],
        None,
        OutputOptions::default().with_columns(vec![3]),
    );
    assert_eq!(
        digest(depths).unwrap(),
        (NODES as usize, NODES * (NODES - 1) / 2)
    );
    let dominators = only_row(graph.dominators(None, DominatorsOptions::default()));
    assert_eq!(
        dominators["retained"].as_primitive::<Int64Type>().value(0),
        NODES
    );

    let ring = [
        ("a", integers(0..NODES)),
        ("b", integers((0..NODES).map(|node| (node + 1) % NODES))),
    ];
    let all = Question::SimpleCycles(SimpleCyclesOptions::new(u64::MAX));
    assert_eq!(
        length(
            answer(
                all,
                &RecordBatch::try_from_iter(ring).unwrap(),
                vec![],
                None
            )
            .unwrap()
        ),
        NODES
    );
}

/// Beside the one way to the target lie 2^60 paths that lead nowhere.
#[test]
fn paths_spend_no_time_where_no_target_is() {
    let ladder = (0..120).flat_map(|node| [(node, node / 2 * 2 + 2), (node, node / 2 * 2 + 3)]);
    let (from, to): (Vec<_>, Vec<_>) = ladder.chain([(0, 500)]).unzip();
    let graph = Graph::try_new(&Int64Array::from(from), &Int64Array::from(to)).unwrap();
    let paths = graph.paths(
        Some(&integers(0..1)),
        Some(&integers(500..501)),
        PathsOptions::default(),
    );
    assert_eq!(digest(paths.map(|paths| vec![paths])).unwrap().0, 1);
    let first = graph.ask(
        &Question::Paths(PathsOptions::default()),
        vec![],
        None,
        OutputOptions::default().with_limit(5),
    );
    assert_eq!(digest(first).unwrap().0, 5);
}
