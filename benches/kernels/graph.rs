//! Building and walking a graph, beside a `Vec` of successors for each node.

use std::cell::LazyCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use criterion::Criterion;
use fastrand::Rng;
use ragged_kernels::graph::*;

use crate::{each, group};

const NODES: usize = 1_000_000;
const EDGES: usize = 5_000_000;

fn column(values: Vec<i64>) -> ArrayRef {
    Arc::new(Int64Array::from(values))
}

/// Edges that `edge` draws, between shuffled ids that are `spacing` apart.
fn edges(spacing: i64, edge: impl Fn(&mut Rng) -> (usize, usize)) -> Vec<RecordBatch> {
    let rng = &mut Rng::with_seed(1);
    let mut ids: Vec<i64> = (0..NODES as i64).map(|id| id * spacing).collect();
    rng.shuffle(&mut ids);
    let (from, to) = (0..EDGES)
        .map(|_| edge(rng))
        .map(|(from, to)| (ids[from], ids[to]))
        .unzip();
    vec![RecordBatch::try_from_iter([("from", column(from)), ("to", column(to))]).unwrap()]
}

fn traverse(question: Question, edges: &RecordBatch, sources: Option<RecordBatch>) -> usize {
    let sources =
        sources.map(|sources| Argument::new(Role::Sources, sources.schema(), vec![sources]));
    let query =
        GraphQuery::try_new(question, edges.schema(), Vec::from_iter(sources), None).unwrap();
    query.add_edges(edges).unwrap();
    let batches = query
        .execute(OutputOptions::default().with_columns(vec![]))
        .unwrap();
    batches
        .into_iter()
        .flatten()
        .map(|batch| batch.unwrap().num_rows())
        .sum()
}

fn successors(edges: &RecordBatch) -> Vec<Vec<u32>> {
    let [from, to] = [0, 1].map(|i| edges.column(i).as_primitive::<Int64Type>().values());
    let mut successors = vec![Vec::new(); NODES];
    from.iter()
        .zip(to)
        .for_each(|(from, to)| successors[*from as usize].push(*to as u32));
    successors
}

fn plain_sort(edges: &RecordBatch) -> Vec<u32> {
    let (successors, mut waiting) = (successors(edges), vec![0_u32; NODES]);
    successors
        .iter()
        .flatten()
        .for_each(|to| waiting[*to as usize] += 1);
    let mut order: Vec<u32> = (0..NODES as u32)
        .filter(|node| waiting[*node as usize] == 0)
        .collect();
    for next in 0..NODES {
        for to in &successors[order[next] as usize] {
            waiting[*to as usize] -= 1;
            order.extend((waiting[*to as usize] == 0).then_some(*to));
        }
    }
    order
}

fn plain_walk(edges: &RecordBatch) -> Vec<u32> {
    let (successors, mut visited, mut order) = (successors(edges), vec![false; NODES], Vec::new());
    let mut stack = vec![edges.column(0).as_primitive::<Int64Type>().value(0) as u32];
    while let Some(node) = stack.pop() {
        if !std::mem::replace(&mut visited[node as usize], true) {
            order.push(node);
            stack.extend(&successors[node as usize]);
        }
    }
    order
}

pub fn benchmarks(criterion: &mut Criterion) {
    let downhill = |rng: &mut Rng| {
        let to = rng.usize(1..NODES);
        (rng.usize(..to), to)
    };
    let (dense, sparse) = (
        LazyCell::new(|| edges(1, downhill)),
        LazyCell::new(|| edges(1 << 32, downhill)),
    );
    let sort =
        |edges: &RecordBatch| traverse(Question::Toposort(ToposortOptions::default()), edges, None);
    let mut sorts = group(criterion, "toposort");
    each(&mut sorts, "ragged", || &dense, sort);
    each(&mut sorts, "ragged_sparse_ids", || &sparse, sort);
    each(&mut sorts, "vec_of_vecs", || &dense, plain_sort);
    sorts.finish();

    let cyclic = LazyCell::new(|| edges(1, |rng| (rng.usize(..NODES), rng.usize(..NODES))));
    let first = |edges: &RecordBatch| edges.project(&[0]).unwrap().slice(0, 1);
    let mut walks = group(criterion, "dfs");
    each(
        &mut walks,
        "ragged",
        || &cyclic,
        |edges| {
            traverse(
                Question::Dfs(DfsOptions::default()),
                edges,
                Some(first(edges)),
            )
        },
    );
    each(&mut walks, "vec_of_vecs", || &cyclic, plain_walk);
}
