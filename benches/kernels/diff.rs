//! List difference, beside a `contains` loop and a `HashSet`.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::hash::Hash;
use std::hint::black_box;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch};
use criterion::Criterion;
use ragged_kernels::diff::{ConstantDiff, IdxType, TableDiff, list_diff, list_diff_idx};

use crate::inputs::{batches, ids, list, lists, pairs, pick, utf8, words};
use crate::{each, group};

fn spans(list: &ListArray) -> impl Iterator<Item = Range<usize>> {
    list.offsets()
        .windows(2)
        .map(|ends| ends[0] as usize..ends[1] as usize)
}

fn integers(array: &ArrayRef) -> &[i64] {
    array.as_primitive::<Int64Type>().values()
}

fn strings(array: &ArrayRef) -> Vec<&str> {
    match array.as_string_view_opt() {
        Some(views) => views.iter().flatten().collect(),
        None => array.as_string::<i32>().iter().flatten().collect(),
    }
}

/// The kept values and each row's end, where `subtract` appends one row's.
fn by_row<T>(
    lists: &[ListArray; 2],
    [x, y]: [&[T]; 2],
    subtract: fn(&[T], &[T], &mut Vec<T>),
) -> (Vec<T>, Vec<i32>) {
    let (mut kept, mut ends) = (
        Vec::with_capacity(x.len()),
        Vec::with_capacity(lists[0].len()),
    );
    for (x_span, y_span) in spans(&lists[0]).zip(spans(&lists[1])) {
        subtract(&x[x_span], &y[y_span], &mut kept);
        ends.push(kept.len() as i32);
    }
    (kept, ends)
}

fn contains<T: Copy + Eq>(x: &[T], y: &[T], kept: &mut Vec<T>) {
    kept.extend(x.iter().filter(|value| !y.contains(value)));
}

fn hash_set<T: Copy + Eq + Hash>(x: &[T], y: &[T], kept: &mut Vec<T>) {
    let y: HashSet<&T> = y.iter().collect();
    kept.extend(x.iter().filter(|value| !y.contains(value)));
}

pub fn benchmarks(criterion: &mut Criterion) {
    let rows = LazyCell::new(|| pairs(&ids(10_000, 1 << 36), 500_000, 32, 8));
    let plain = |subtract| {
        move |xy: &[ListArray; 2]| by_row(xy, xy.each_ref().map(|l| integers(l.values())), subtract)
    };
    let mut ints = group(criterion, "diff_rows_int");
    each(
        &mut ints,
        "ragged",
        || &rows,
        |[x, y]| list_diff(x, y).unwrap(),
    );
    each(
        &mut ints,
        "ragged_positions",
        || &rows,
        |[x, y]| list_diff_idx(x, y, IdxType::Int64).unwrap(),
    );
    each(&mut ints, "contains", || &rows, plain(contains));
    each(&mut ints, "hash_set", || &rows, plain(hash_set));
    ints.finish();

    let mut by_y = group(criterion, "diff_rows_by_y");
    for (x, y) in [
        (32, 1),
        (32, 100),
        (32, 10_000),
        (1000, 30),
        (1000, 60),
        (1000, 120),
        (1000, 1000),
    ] {
        let rows = LazyCell::new(|| pairs(&ids(1_000_000, 1 << 36), 4_000_000 / (x + y), x, y));
        each(
            &mut by_y,
            &format!("{x}_minus_{y}/ragged"),
            || &rows,
            |[x, y]| list_diff(x, y).unwrap(),
        );
        each(
            &mut by_y,
            &format!("{x}_minus_{y}/hash_set"),
            || &rows,
            plain(hash_set),
        );
    }
    by_y.finish();

    let rows = LazyCell::new(|| pairs(&utf8(&words(10_000)), 200_000, 32, 8));
    let mut text = group(criterion, "diff_rows_str");
    each(
        &mut text,
        "ragged",
        || &rows,
        |[x, y]| list_diff(x, y).unwrap(),
    );
    each(
        &mut text,
        "contains",
        || &rows,
        |xy| {
            by_row(
                xy,
                [&strings(xy[0].values()), &strings(xy[1].values())],
                contains,
            )
            .1
        },
    );
    text.finish();

    constant(criterion);
    tables(criterion);
}

fn constant(criterion: &mut Criterion) {
    let pool = utf8(&words(40_000));
    let (x, y) = (
        LazyCell::new(|| batches(500_000, |rng, rows| lists(rng, &pool, rows, 16))),
        pool.slice(0, 30_000),
    );
    let mut group = group(criterion, "diff_const_str");
    group.bench_function("ragged", |bencher| {
        let (x, y) = (&*x, list([y.len()], y.clone()));
        bencher.iter(|| {
            let diff = ConstantDiff::try_new(x[0].data_type(), &y).unwrap();
            x.iter()
                .for_each(|x| drop(black_box(diff.list_diff(x).unwrap())));
        });
    });
    group.bench_function("hash_set", |bencher| {
        let x = &*x;
        bencher.iter(|| subtract_plainly(x.iter().map(|x| strings(x.values())), strings(&y)));
    });
}

fn subtract_plainly<T: Eq + Hash>(x: impl Iterator<Item = Vec<T>>, y: Vec<T>) {
    let y: HashSet<T> = y.into_iter().collect();
    for mut x in x {
        x.retain(|value| !y.contains(value));
        black_box(x);
    }
}

fn tables(criterion: &mut Criterion) {
    let table = |column| RecordBatch::try_from_iter([("value", column)]).unwrap();
    for (name, text) in [("diff_table_int", false), ("diff_table_str", true)] {
        let input = LazyCell::new(|| {
            let pool = if text {
                words(2_000_000)
            } else {
                ids(2_000_000, 1 << 36)
            };
            (
                batches(10_000_000, |rng, rows| table(pick(rng, &pool, rows))),
                table(pool.slice(0, 1_000_000)),
            )
        });
        let mut group = group(criterion, name);
        let hashed = |y: &RecordBatch| {
            let diff = TableDiff::try_new(&y.schema(), &y.schema(), IdxType::Int64).unwrap();
            diff.exclude(y).unwrap();
            diff
        };
        group.bench_function("ragged_only_y", |bencher| bencher.iter(|| hashed(&input.1)));
        group.bench_function("ragged", |bencher| {
            let (x, y) = &*input;
            bencher.iter(|| {
                let diff = hashed(y);
                x.iter()
                    .for_each(|x| drop(black_box(diff.filter(x, 0).unwrap())));
            });
        });
        group.bench_function("hash_set", |bencher| {
            let (x, y) = (input.0.iter().map(|x| x.column(0)), input.1.column(0));
            bencher.iter(|| match text {
                true => subtract_plainly(x.clone().map(strings), strings(y)),
                false => subtract_plainly(
                    x.clone().map(|x| integers(x).to_vec()),
                    integers(y).to_vec(),
                ),
            });
        });
    }
}
