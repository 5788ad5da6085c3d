//! The methods that only a large graph, or many pairs, bring into play.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use arrow_schema::DataType;
use arrow_select::concat::concat_batches;
use fastrand::Rng;
use ragged_kernels::graph::*;
use ragged_layouts::seeds;

use super::case::{answer, argument};
use super::kept::{Pool, integers, pool};

/// From, to and weight.
type Edge = (usize, usize, i64);

fn threads(count: usize) -> Arc<Pool> {
    pool(usize::MAX, count, usize::MAX)
}

fn batch(edges: &[Edge], weights: ArrayRef) -> RecordBatch {
    let from = integers(edges.iter().map(|edge| edge.0 as i64));
    let to = integers(edges.iter().map(|edge| edge.1 as i64));
    RecordBatch::try_from_iter([("a", from), ("b", to), ("w", weights)]).unwrap()
}

fn keep(edges: &RecordBatch, owner: &Arc<Pool>) -> Graph {
    let builder = GraphBuilder::try_new(edges.schema(), Some(owner.clone())).unwrap();
    builder.add_edges(edges).unwrap();
    builder.finish().unwrap()
}

fn ask(
    graph: &Graph,
    question: &Question,
    arguments: Vec<Argument>,
    monitor: Arc<Pool>,
    columns: usize,
) -> RecordBatch {
    let options = OutputOptions::default().with_columns((0..columns).collect());
    let streams = graph.ask(question, arguments, Some(monitor), options);
    let batches = Vec::from_iter(streams.unwrap().into_iter().flatten().map(Result::unwrap));
    concat_batches(&batches[0].schema(), &batches).unwrap()
}

fn numbers(column: &ArrayRef) -> Vec<Option<i64>> {
    column.as_primitive::<Int64Type>().iter().collect()
}

/// Each node's least distance, depth and parent, by relaxing every edge until nothing changes.
fn relax(edges: &[Edge], nodes: usize, source: usize) -> Vec<Option<(i64, i64, Option<i64>)>> {
    let (mut best, mut has_changed) = (vec![None; nodes], true);
    best[source] = Some((0, 0, None));
    while std::mem::take(&mut has_changed) {
        for &(from, to, weight) in edges {
            if let Some((distance, depth, _)) = best[from] {
                let offer = (distance + weight, depth + 1, Some(from as i64));
                if best[to].is_none_or(|known| offer < known) {
                    (best[to], has_changed) = (Some(offer), true);
                }
            }
        }
    }
    best
}

/// A grid with gaps, one-way streets, parallel streets and loops, whose weights are below `most`.
fn town(rng: &mut Rng, side: usize, most: i64) -> Vec<Edge> {
    let mut edges = Vec::new();
    for node in 0..side * side {
        let east = (node % side + 1 < side).then_some(node + 1);
        let south = Some(node + side).filter(|next| *next < side * side);
        edges.push((node, node, rng.i64(0..most)));
        for next in [east, south].into_iter().flatten() {
            for (from, to) in [(node, next), (next, node)] {
                let streets = [0, 1, 1, 1, 1, 2][rng.usize(..6)];
                edges.extend((0..streets).map(|_| (from, to, rng.i64(0..most))));
            }
        }
    }
    edges
}

/// The rows by their pair, as text.
fn by_pair(rows: &RecordBatch) -> BTreeSet<String> {
    let row = |row| format!("{:?}", rows.slice(row, 1).columns());
    (0..rows.num_rows()).map(row).collect()
}

#[test]
fn routes_on_a_hierarchy_are_the_shortest() {
    const SIDE: usize = 18;
    const NODES: usize = SIDE * SIDE;
    for seed in seeds(8) {
        let rng = &mut Rng::with_seed(seed);
        // Weights with many ties and zeros, with few, in tenths that round, and none.
        let (is_float, is_weighted) = (seed % 4 == 2, seed % 4 < 3);
        let mut edges = town(rng, SIDE, [3, 1000, 30, 1][seed as usize % 4]);
        (edges.iter_mut().filter(|_| !is_weighted)).for_each(|edge| edge.2 = 1);
        let weights = edges.iter().map(|edge| edge.2);
        let weights = match is_float {
            true => Arc::new(Float64Array::from_iter_values(
                weights.map(|w| w as f64 / 10.0),
            )),
            false => integers(weights),
        };
        let mut options = RoutesOptions::default();
        options.weight = is_weighted.then(|| "w".into());
        let ends = [(); 2].map(|()| ("end", integers((0..3000).map(|_| rng.i64(0..NODES as i64)))));
        let pairs = argument(Role::Pairs, &RecordBatch::try_from_iter(ends).unwrap());
        let (question, owner) = (Question::Routes(options), threads(1));
        let graph = keep(&batch(&edges, weights), &owner);
        let routes = |pairs: &Argument, monitor, columns| {
            ask(&graph, &question, vec![pairs.clone()], monitor, columns)
        };

        // One pair builds the graph and its reverse. What the graph then gains is the hierarchy.
        let one = [0, 1].map(|node| ("end", integers([node].into_iter())));
        let one = argument(Role::Pairs, &RecordBatch::try_from_iter(one).unwrap());
        routes(&one, threads(1), 5);
        let before = owner.used.load(SeqCst);
        let frugal = routes(&pairs, pool(200_000, 1, usize::MAX), 4);
        let rows = routes(&pairs, threads(3), 5);
        assert!(owner.used.load(SeqCst) > before, "seed {seed}");

        let best = Vec::from_iter((0..NODES).map(|source| relax(&edges, NODES, source)));
        for rows in [&rows, &frugal, &routes(&pairs, threads(2), 4)] {
            let [sources, targets, depths] =
                ["source", "target", "depth"].map(|c| numbers(&rows[c]));
            let distances = arrow_cast::cast(&rows["distance"], &DataType::Float64).unwrap();
            let scale = if is_float { 10.0 } else { 1.0 };
            for (row, distance) in distances.as_primitive::<Float64Type>().iter().enumerate() {
                let [source, target] =
                    [sources[row], targets[row]].map(|end| end.unwrap() as usize);
                let units = distance.map(|distance| (distance * scale).round() as i64);
                let expected = best[source][target];
                assert_eq!(units, expected.map(|way| way.0), "seed {seed}");
                assert!(
                    is_float || depths[row] == expected.map(|way| way.1),
                    "seed {seed}"
                );
                if let (Some(paths), Some(units)) = (rows.column_by_name("path"), units) {
                    let path = numbers(&paths.as_list::<i32>().value(row));
                    let path = Vec::from_iter(path.iter().map(|node| node.unwrap() as usize));
                    let step = |step: &[usize]| {
                        let streets = edges.iter().filter(|edge| [edge.0, edge.1] == *step);
                        streets.map(|edge| edge.2).min().unwrap()
                    };
                    assert_eq!(path.windows(2).map(step).sum::<i64>(), units, "seed {seed}");
                    assert_eq!([path[0], path[path.len() - 1]], [source, target]);
                    assert_eq!(
                        BTreeSet::from_iter(&path).len() as i64 - 1,
                        depths[row].unwrap()
                    );
                }
            }
        }

        // Neither the order of the rows, nor threads, nor keeping the graph changes a way.
        let rows_in = concat_batches(&graph.schema(), graph.batches()).unwrap();
        let backward = integers((0..edges.len() as i64).rev());
        let backward = arrow_select::take::take_record_batch(&rows_in, &backward).unwrap();
        let once = answer(question.clone(), &backward, vec![pairs], None).unwrap();
        assert!(by_pair(&once) == by_pair(&rows), "seed {seed}");
    }
}

/// Levels that threads share, and weights that are all at least 0, 1 or 50, so that more nodes settle together.
#[test]
fn wide_searches_find_the_least_parent() {
    const NODES: usize = 60_000;
    for seed in seeds(4) {
        let rng = &mut Rng::with_seed(seed);
        let weights = [1..2, 0..3, 1..9, 50..99][seed as usize % 4].clone();
        let mut edges = Vec::from_iter((0..NODES).map(|node| (node, node, 1)));
        edges.extend((1..9).map(|to| (0, to, weights.start)));
        let edge = |_| {
            (
                rng.usize(..NODES),
                rng.usize(..NODES),
                rng.i64(weights.clone()),
            )
        };
        edges.extend((0..4 * NODES).map(edge));
        let graph = keep(
            &batch(&edges, integers(edges.iter().map(|e| e.2))),
            &threads(1),
        );
        let mut options = ShortestPathsOptions::default();
        options.weight = (weights != (1..2)).then(|| "w".into());
        let source = RecordBatch::try_from_iter([("node", integers(0..1))]).unwrap();

        let reached = (0..).zip(relax(&edges, NODES, 0));
        let mut expected = Vec::from_iter(reached.filter_map(|(node, way)| {
            way.map(|(distance, depth, parent)| [Some(node), Some(distance), Some(depth), parent])
        }));
        expected.sort_by_key(|row| row[1]);
        for (count, columns) in [(1, 4), (3, 4), (3, 3)] {
            let question = Question::ShortestPaths(options.clone());
            let sources = vec![argument(Role::Sources, &source)];
            let rows = ask(&graph, &question, sources, threads(count), columns);
            for (i, column) in rows.columns().iter().enumerate() {
                let is_right = numbers(column)
                    .into_iter()
                    .eq(expected.iter().map(|row| row[i]));
                assert!(is_right, "seed {seed}, column {i}");
            }
        }
    }
}

/// From many small components to one giant, which hubs with many edges join late.
#[test]
fn weak_components_of_a_grouped_graph() {
    const NODES: usize = 30_000;
    for seed in seeds(4) {
        let rng = &mut Rng::with_seed(seed);
        let mut edges = Vec::from_iter((0..NODES).map(|node| (node, node, 0)));
        let count = NODES * [1, 3, 6, 20][seed as usize % 4] / 5;
        edges.extend(
            (0..count).map(|i| (rng.usize(..[NODES, 200][i % 9 / 8]), rng.usize(..NODES), 0)),
        );
        rng.shuffle(&mut edges);
        let (mut least, mut has_changed) = (Vec::from_iter(0..NODES as i64), true);
        while std::mem::take(&mut has_changed) {
            for &(from, to, _) in &edges {
                has_changed |= least[from] != least[to];
                let smaller = least[from].min(least[to]);
                (least[from], least[to]) = (smaller, smaller);
            }
        }
        let graph = keep(
            &batch(&edges, integers(edges.iter().map(|e| e.2))),
            &threads(1),
        );
        // Any search groups the edges by their first node, and the graph keeps that.
        graph.cycles().unwrap().for_each(drop);
        for count in [1, 3] {
            let question = Question::Components(ComponentKind::Weak);
            let rows = ask(&graph, &question, vec![], threads(count), 2);
            assert!(rows["component"].as_primitive::<Int64Type>().values() == &least[..]);
        }
    }
}
