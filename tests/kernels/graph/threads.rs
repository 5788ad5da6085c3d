//! Graphs that are large enough to be built and searched in parts.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::ArrowError;
use fastrand::Rng;
use ragged_kernels::Monitor;
use ragged_kernels::graph::*;
use ragged_layouts::{decode, seeds};

use super::case::{answer, argument};

#[derive(Debug)]
pub struct Threads(pub usize);

impl Monitor for Threads {
    fn try_grow(&self, _: usize) -> Result<(), ArrowError> {
        Ok(())
    }

    fn shrink(&self, _: usize) {}

    fn check(&self) -> Result<(), ArrowError> {
        Ok(())
    }

    fn threads(&self) -> usize {
        self.0
    }
}

/// Short edges forward, among nodes whose names are dense, sparse or text by the `seed`.
pub fn layered(seed: u64, nodes: usize) -> (Vec<(usize, usize)>, RecordBatch) {
    let mut rng = Rng::with_seed(seed);
    let mut edges = Vec::from_iter((0..3 * nodes).map(|i| (i / 3, i / 3 + rng.usize(1..12))));
    rng.shuffle(&mut edges);
    let column = |end: fn(&(usize, usize)) -> usize| -> ArrayRef {
        let ids = edges.iter().map(|edge| end(edge) as i64);
        match seed % 3 {
            0 => Arc::new(Int64Array::from_iter_values(ids)),
            1 => Arc::new(Int64Array::from_iter_values(ids.map(|id| id << 33))),
            _ => Arc::new(StringArray::from_iter_values(
                ids.map(|id| format!("a node named {id:06}")),
            )),
        }
    };
    let weights = Int64Array::from_iter_values(edges.iter().map(|_| rng.i64(0..1 << 20)));
    let columns = [
        ("a", column(|e| e.0)),
        ("b", column(|e| e.1)),
        ("w", Arc::new(weights) as _),
    ];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    (edges, batch)
}

fn run(
    question: &Question,
    edges: &RecordBatch,
    threads: usize,
) -> Result<Vec<String>, ArrowError> {
    let monitor = Arc::new(Threads(threads));
    let pairs = edges.project(&[0, 1])?;
    let [sources, targets] = [0, 1].map(|i| pairs.column(i).slice(9 * i, 40));
    let pairs = RecordBatch::try_new(pairs.schema(), vec![sources, targets])?;
    let arguments = matches!(question, Question::Routes(_)).then(|| argument(Role::Pairs, &pairs));
    let query = GraphQuery::try_new(
        question.clone(),
        edges.schema(),
        Vec::from_iter(arguments),
        Some(monitor),
    )?;
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let [start, end] = [thread, thread + 1].map(|at| at * edges.num_rows() / threads);
            let (query, part) = (&query, edges.slice(start, end - start));
            scope.spawn(move || query.add_edges(&part).unwrap());
        }
    });
    let (mut rows, columns) = (
        Vec::new(),
        (0..query.schema().fields().len().min(5)).collect(),
    );
    for batch in query
        .execute(OutputOptions::default().with_columns(columns))?
        .into_iter()
        .flatten()
    {
        let columns = Vec::from_iter(batch?.columns().iter().map(|column| decode(column)));
        let row = |row| {
            format!(
                "{:?}",
                Vec::from_iter(columns.iter().map(|column| &column[row]))
            )
        };
        rows.extend((0..columns[0].len()).map(row));
    }
    if question.ordering().is_empty() {
        rows.sort();
    }
    Ok(rows)
}

#[test]
fn threads_change_no_answer() {
    for seed in seeds(3) {
        let (_, edges) = layered(seed, 20_000);
        for question in [
            Question::Toposort(ToposortOptions::default()),
            Question::Components(ComponentKind::Weak),
            Question::ShortestPaths(ShortestPathsOptions::default().with_weight("w")),
            Question::Closure(ClosureOptions::default().with_max_depth(1)),
            Question::Reduction(OnCycle::Error),
            Question::Routes(RoutesOptions::default()),
        ] {
            let alone = run(&question, &edges, 1).unwrap();
            assert!(
                alone.len() >= 40 && alone == run(&question, &edges, 5).unwrap(),
                "{question:?}"
            );
        }
    }
}

/// Levels that are wide enough to be shared, and a node with more incoming edges than a byte counts.
#[test]
fn wide_levels() {
    const NODES: usize = 40_000;
    for seed in seeds(3) {
        let mut rng = Rng::with_seed(seed);
        let mut edges = Vec::from_iter(
            (NODES / 4..NODES)
                .flat_map(|to| [to; 2])
                .map(|to| (rng.usize(..to - NODES / 5), to)),
        );
        edges.extend((0..9_000).flat_map(|from| [(from, NODES - 1), (0, from + 9_000)]));
        let durations = Vec::from_iter((0..NODES).map(|_| rng.i64(0..4) << (17 * (seed % 3))));
        edges.extend((0..NODES / 4).map(|from| (from, NODES - 2)));
        edges.sort_unstable();

        let (mut levels, mut starts, mut parents) =
            (vec![0; NODES], vec![0; NODES], vec![None; NODES]);
        for &(from, to) in &edges {
            levels[to] = levels[to].max(levels[from] + 1);
            let finish = starts[from] + durations[from];
            if parents[to].is_none() || finish > starts[to] {
                (starts[to], parents[to]) = (finish, Some(from as i64));
            }
        }
        let mut tails = durations.clone();
        edges
            .iter()
            .rev()
            .for_each(|&(from, to)| tails[from] = tails[from].max(durations[from] + tails[to]));
        let end = *tails.iter().max().unwrap();

        let integers = |values: Vec<i64>| Arc::new(Int64Array::from(values)) as ArrayRef;
        let (from, to) = edges
            .iter()
            .map(|(from, to)| (*from as i64, *to as i64))
            .unzip();
        let edges =
            RecordBatch::try_from_iter([("a", integers(from)), ("b", integers(to))]).unwrap();
        let tasks = [
            ("n", integers((0..NODES as i64).collect())),
            ("d", integers(durations)),
        ];
        let tasks = RecordBatch::try_from_iter(tasks).unwrap();
        let result = |question, second: Option<Argument>| {
            let rows = answer(
                question,
                &edges,
                Vec::from_iter(second),
                Some(Arc::new(Threads(3))),
            )
            .unwrap();
            move |name: &str| Vec::from_iter(rows[name].as_primitive::<Int64Type>())
        };
        let sorted_by = |key: &[i64]| {
            let mut order = Vec::from_iter(0..NODES);
            order.sort_by_key(|node| key[*node]);
            move |value: &dyn Fn(usize) -> Option<i64>| {
                Vec::from_iter(order.iter().map(|node| value(*node)))
            }
        };

        let (got, expected) = (
            result(Question::Toposort(ToposortOptions::default()), None),
            sorted_by(&levels),
        );
        assert!(got("node") == expected(&|node| Some(node as i64)));
        assert!(got("level") == expected(&|node| Some(levels[node])));
        let sort = Question::Toposort(ToposortOptions::default());
        let from_all = result(
            sort,
            Some(argument(Role::Sources, &tasks.project(&[0]).unwrap())),
        );
        assert!(from_all("node") == got("node"));
        let (got, expected) = (
            result(
                Question::Schedule(ScheduleOptions::default()),
                Some(argument(Role::Durations, &tasks)),
            ),
            sorted_by(&starts),
        );
        assert!(got("start") == expected(&|node| Some(starts[node])));
        assert!(got("slack") == expected(&|node| Some(end - starts[node] - tails[node])));
        assert!(got("parent") == expected(&|node| parents[node]));
    }
}

/// More start nodes than one sweep holds.
#[test]
fn a_reduction_of_many_sweeps() {
    for seed in seeds(3) {
        let (edges, batch) = layered(seed, 700);
        let edges = BTreeSet::from_iter(edges);
        let (mut beyond, mut expected) = (vec![HashSet::new(); 712], Vec::new());
        let mut reach = beyond.clone();
        for &(from, to) in edges.iter().rev() {
            let further: HashSet<usize> = reach[to].clone();
            reach[from].extend(further.iter().chain([&to]));
            beyond[from].extend(further);
        }
        expected.extend(
            edges
                .iter()
                .map(|(from, to)| Some(beyond[*from].contains(to))),
        );
        let result = answer(Question::Reduction(OnCycle::Error), &batch, vec![], None).unwrap();
        assert_eq!(Vec::from_iter(result["implied"].as_boolean()), expected);
    }
}

#[test]
fn a_graph_that_lost_part_of_a_batch_does_not_finish() {
    let ids =
        |last| arrow_array::Float64Array::from_iter_values((0..9000).map(f64::from).chain([last]));
    let edges = RecordBatch::try_from_iter([
        ("a", Arc::new(ids(1.0)) as _),
        ("b", Arc::new(ids(0.5)) as _),
    ])
    .unwrap();
    let builder = GraphBuilder::try_new(edges.schema(), None).unwrap();
    assert!(
        builder
            .add_edges(&edges)
            .unwrap_err()
            .to_string()
            .contains("0.5")
    );
    assert!(
        builder
            .finish()
            .unwrap_err()
            .to_string()
            .contains("incomplete")
    );
}

/// Walks that are long enough to take shortcuts, from sources that others have partly covered.
#[test]
fn a_long_depth_first_walk() {
    const NODES: usize = 70_001;
    for seed in seeds(3) {
        let mut rng = Rng::with_seed(seed);
        let mut edges = Vec::from_iter((0..NODES).step_by(7).map(|node| (node, node)));
        let count = NODES * (1 + 2 * (seed as usize % 3));
        edges.extend((0..count).map(|_| (rng.usize(..NODES), rng.usize(..NODES))));
        edges.sort_unstable();

        let mut successors = vec![Vec::new(); NODES];
        edges
            .iter()
            .for_each(|(from, to)| successors[*from].push(*to));
        let (mut visited, mut expected) = (vec![false; NODES], Vec::new());
        let mut stack = Vec::from_iter((0..NODES).rev().map(|node| (node, 0, None)));
        while let Some((node, depth, parent)) = stack.pop() {
            if !std::mem::replace(&mut visited[node], true) {
                expected.push((node, depth, parent));
                stack.extend(
                    successors[node]
                        .iter()
                        .rev()
                        .map(|to| (*to, depth + 1, Some(node))),
                );
            }
        }

        let column = |end: fn(&(usize, usize)) -> usize| {
            Int64Array::from_iter_values(edges.iter().map(|edge| end(edge) as i64))
        };
        let graph = Graph::try_new(&column(|edge| edge.0), &column(|edge| edge.1)).unwrap();
        let walk = graph.dfs(
            &Int64Array::from_iter_values(0..NODES as i64),
            DfsOptions::default(),
        );
        let visits = walk.unwrap().flat_map(|batch| {
            let batch = batch.unwrap();
            let [nodes, depths, parents] =
                ["node", "depth", "parent"].map(|name| batch[name].as_primitive::<Int64Type>());
            let visit = |((node, depth), parent): ((&i64, &i64), Option<i64>)| {
                (*node as usize, *depth, parent.map(|parent| parent as usize))
            };
            Vec::from_iter(
                nodes
                    .values()
                    .iter()
                    .zip(depths.values())
                    .zip(parents)
                    .map(visit),
            )
        });
        assert!(visits.eq(expected));
    }
}

/// Several blocks of edges in three components, of which a thread keeps track of only one.
#[test]
fn large_components_stay_apart() {
    const NODES: i64 = 30_000;
    let mut rng = Rng::with_seed(0);
    let mut edges = Vec::from_iter((3..NODES).map(|node| (node, node - 3)));
    edges.extend((0..5 * NODES).map(|i| (i % NODES, 3 * rng.i64(0..NODES / 3) + i % 3)));
    rng.shuffle(&mut edges);
    let (from, to): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
    let integers = |values| Arc::new(Int64Array::from(values)) as ArrayRef;
    let edges = RecordBatch::try_from_iter([("a", integers(from)), ("b", integers(to))]).unwrap();
    let question = Question::Components(ComponentKind::Weak);
    let rows = answer(question, &edges, vec![], Some(Arc::new(Threads(3)))).unwrap();
    let components = rows["component"].as_primitive::<Int64Type>().values();
    assert!(
        components
            .iter()
            .copied()
            .eq((0..NODES).map(|node| node % 3))
    );
}
