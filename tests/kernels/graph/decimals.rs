//! Decimals give the rows that their digits give as integers, which have oracles of their own.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type};
use arrow_array::{ArrayRef, Decimal128Array, Int64Array, RecordBatch};
use fastrand::Rng;
use ragged_kernels::graph::*;
use ragged_layouts::seeds;

use super::case::{answer, argument};

/// A scale at which the digits of 1 are past 64 bits.
const WIDE: i8 = 25;

fn batch(nodes: &[Vec<i64>], numbers: &[i64], scale: Option<i8>) -> RecordBatch {
    let numbers: ArrayRef = match scale {
        None => Arc::new(Int64Array::from(numbers.to_vec())),
        Some(scale) => {
            let digits = numbers
                .iter()
                .map(|n| i128::from(*n) * 10_i128.pow(scale as u32));
            let decimals = Decimal128Array::from_iter_values(digits);
            Arc::new(decimals.with_precision_and_scale(38, scale).unwrap())
        }
    };
    let nodes = nodes
        .iter()
        .map(|nodes| Arc::new(Int64Array::from(nodes.clone())) as ArrayRef);
    RecordBatch::try_from_iter(["a", "b"].into_iter().zip(nodes).chain([("n", numbers)])).unwrap()
}

/// The values of each column of numbers, where each decimal must be whole.
fn run(
    question: Question,
    edges: &RecordBatch,
    durations: Option<RecordBatch>,
) -> Vec<Vec<Option<i128>>> {
    let durations = durations.map(|durations| argument(Role::Durations, &durations));
    let rows = answer(question, edges, Vec::from_iter(durations), None).unwrap();
    let numbers = |column: &ArrayRef| {
        let Some(decimals) = column.as_primitive_opt::<Decimal128Type>() else {
            let integers = column.as_primitive_opt::<Int64Type>()?;
            return Some(integers.iter().map(|n| n.map(i128::from)).collect());
        };
        let one = 10_i128.pow(decimals.scale() as u32);
        assert!(decimals.values().iter().all(|digits| digits % one == 0));
        Some(decimals.iter().map(|digits| Some(digits? / one)).collect())
    };
    rows.columns().iter().filter_map(numbers).collect()
}

#[test]
fn decimals_follow_their_digits() {
    for seed in seeds(100) {
        let mut rng = Rng::with_seed(seed);
        let from = Vec::from_iter((0..rng.usize(1..30)).map(|_| rng.i64(0..10)));
        let to = Vec::from_iter(from.iter().map(|from| rng.i64(from + 1..11)));
        let numbers = Vec::from_iter((0..from.len().max(11)).map(|_| rng.i64(0..4)));
        let answers = |scale| {
            let edges = batch(&[from.clone(), to.clone()], &numbers[..from.len()], scale);
            let durations = batch(&[Vec::from_iter(0..11)], &numbers[..11], scale);
            let paths = ShortestPathsOptions::default().with_weight("n");
            let paths = paths.with_max_distance(Distance::Integer(seed as i64 % 9));
            [
                run(Question::ShortestPaths(paths), &edges, None),
                run(Question::Quantities("n".into()), &edges, None),
                run(
                    Question::Paths(PathsOptions::default().with_weight("n").with_quantity("n")),
                    &edges,
                    None,
                ),
                run(
                    Question::Schedule(ScheduleOptions::default().with_lag("n")),
                    &edges,
                    Some(durations.clone()),
                ),
                run(
                    Question::Schedule(ScheduleOptions::default()),
                    &edges,
                    Some(durations),
                ),
            ]
        };
        for scale in [0, 2, WIDE] {
            assert_eq!(
                answers(Some(scale)),
                answers(None),
                "seed {seed}, scale {scale}"
            );
        }
    }
}
