//! Sets and lists that are large enough to take the paths for large inputs, against plain Rust.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, ListArray, RecordBatch, Scalar, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use fastrand::Rng;
use ragged_kernels::diff::{
    IdxType, Repeats, TableDiff, TableDiffOptions, list_diff, list_diff_with_repeats, list_lookup,
};
use ragged_layouts::{Kind, Value, decode, encode, seeds};

fn batch(columns: &[(&str, &ArrayRef)]) -> RecordBatch {
    RecordBatch::try_from_iter(
        columns
            .iter()
            .map(|(name, array)| (*name, Arc::clone(array))),
    )
    .unwrap()
}

/// Sets of up to thousands, which grow while long and short strings arrive in turn.
#[test]
fn a_growing_set_keeps_every_member() {
    for seed in seeds(24) {
        let rng = &mut Rng::with_seed(seed);
        let kinds = [
            Kind::Text,
            Kind::Plain(DataType::Int64),
            Kind::Plain(DataType::Int32),
            Kind::Plain(DataType::Decimal128(38, 0)),
        ];
        let kind = &kinds[seed as usize % 4];
        let value = |id: &u32| match (kind, *id) {
            (_, 7) => Value::Null,
            (Kind::Text, 0) => Value::String(Vec::new()),
            (Kind::Text, id) => {
                Value::String(format!("{id:0width$}", width = id as usize / 200).into_bytes())
            }
            (Kind::Plain(DataType::Int32), id) => Value::Integer(id.into()),
            (_, id) => Value::Integer(i128::from(id) << 32),
        };
        let mut draw = |count| {
            (0..rng.usize(..count))
                .map(|_| rng.u32(..6000))
                .collect::<Vec<_>>()
        };
        let (xs, mut ys) = (draw(4000), draw(5000));
        ys.sort_unstable();
        let [x, y] =
            [&xs, &ys].map(|ids| encode(rng, kind, &ids.iter().map(value).collect::<Vec<_>>()));
        let ids: ArrayRef = Arc::new(UInt32Array::from(xs.clone()));
        let (x, y) = (batch(&[("x", &x), ("id", &ids)]), batch(&[("y", &y)]));

        let diff = TableDiff::try_new(&x.schema(), &y.schema(), IdxType::Int64).unwrap();
        let mut start = 0;
        while start < ys.len() {
            let rows = rng.usize(..=start + 3).min(ys.len() - start);
            diff.exclude(&y.slice(start, rows)).unwrap();
            start += rows;
        }
        let result = diff.filter(&x, 100).unwrap();

        let removed: HashSet<u32> = ys.into_iter().collect();
        let kept = || {
            xs.iter()
                .enumerate()
                .filter(|(_, id)| !removed.contains(id))
        };
        assert_eq!(
            decode(result.column(0)),
            kept().map(|(_, id)| value(id)).collect::<Vec<_>>()
        );
        assert_eq!(
            decode(result.column(1)),
            kept()
                .map(|(i, _)| Value::Integer(100 + i as i128))
                .collect::<Vec<_>>()
        );
        assert_eq!(
            decode(result.column(2)),
            kept()
                .map(|(_, id)| Value::Integer((*id).into()))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
fn only_a_kept_position_can_overflow_int32() {
    let x = batch(&[("x", &(Arc::new(UInt32Array::from(vec![1, 2])) as _))]);
    let last = i32::MAX as usize;
    let diff = TableDiff::try_new(&x.schema(), &x.schema(), IdxType::Int32).unwrap();
    let error = diff.filter(&x, last).unwrap_err().to_string();
    assert!(error.contains("does not fit `idx_type` 'int32'"), "{error}");
    diff.exclude(&x.slice(1, 1)).unwrap();
    assert_eq!(
        decode(diff.filter(&x, last).unwrap().column(1)),
        [Value::Integer(last as i128)]
    );
}

/// Strings of up to 70 bytes that differ in one, in many rows, against a `y` for each and one for all.
#[test]
fn strings_that_nearly_match() {
    for seed in seeds(12) {
        let rng = &mut Rng::with_seed(seed);
        let shortest = [0, 14, 30, 46, 66][seed as usize % 5];
        let pool = Vec::from_iter(
            (0..60)
                .map(|_| {
                    let mut text = vec![b'a'; shortest + rng.usize(1..5)];
                    let at = rng.usize(..text.len());
                    text[at] = b'b';
                    Value::String(text)
                })
                .chain([Value::Null]),
        );
        let rows = 300;
        let mut lists = |rows: usize, longest: usize| {
            let lists = Vec::from_iter((0..rows).map(|_| {
                Vec::from_iter(
                    (0..rng.usize(..longest)).map(|_| rng.choice(&pool).unwrap().clone()),
                )
            }));
            let elements = encode(rng, &Kind::Text, &lists.concat());
            let field = Arc::new(Field::new_list_field(elements.data_type().clone(), true));
            (
                ListArray::new(
                    field,
                    OffsetBuffer::from_lengths(lists.iter().map(Vec::len)),
                    elements,
                    None,
                ),
                lists,
            )
        };
        let ((x, xs), (y, ys), (constant, one)) = (lists(rows, 80), lists(rows, 20), lists(1, 60));
        let each = |expected: &dyn Fn(usize) -> Vec<Value>| {
            Vec::from_iter((0..rows).map(|row| Value::List(expected(row))))
        };
        let without = |row: usize, y: &[Value]| {
            Vec::from_iter(xs[row].iter().filter(|v| !y.contains(v)).cloned())
        };
        let position = |v: &Value| {
            Value::Integer(
                one[0]
                    .iter()
                    .position(|known| known == v)
                    .map_or(-1, |at| at as i128),
            )
        };
        let constant = Scalar::new(constant);
        assert_eq!(
            decode(&list_diff(&x, &y).unwrap()),
            each(&|row| without(row, &ys[row])),
            "seed {seed}"
        );
        assert_eq!(
            decode(&list_diff(&x, &constant).unwrap()),
            each(&|row| without(row, &one[0])),
            "seed {seed}"
        );
        let ids = list_lookup(&x, &constant, &Int64Array::new_scalar(-1)).unwrap();
        assert_eq!(
            decode(&ids),
            each(&|row| xs[row].iter().map(position).collect()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_set_that_outgrows_the_cache() {
    let ids = |step: usize| {
        batch(&[(
            "id",
            &(Arc::new(Int64Array::from_iter_values((0..600_000).step_by(step))) as _),
        )])
    };
    let diff = TableDiff::try_new(&ids(1).schema(), &ids(2).schema(), IdxType::Int64).unwrap();
    diff.exclude(&ids(2)).unwrap();
    let odd = Int64Array::from_iter_values((1..600_000).step_by(2));
    assert!(diff.filter(&ids(1), 0).unwrap().column(0).as_ref() == &odd);
}

/// Rows of `x` that take several blocks, against a `y` that is scanned or hashed.
#[test]
fn repeats_count_in_long_rows() {
    for seed in seeds(12) {
        let (rng, kind) = (
            &mut Rng::with_seed(seed),
            [Kind::Text, Kind::Plain(DataType::Int32)][seed as usize % 2].clone(),
        );
        let value = |id: u32| match (id, &kind) {
            (0, _) => Value::Null,
            (_, Kind::Text) => {
                Value::String(format!("{id:0width$}", width = id as usize).into_bytes())
            }
            _ => Value::Integer(id.into()),
        };
        let [(x, xs), (y, ys)] = [300, 130].map(|longest| {
            let rows =
                Vec::from_iter((0..40).map(|_| {
                    Vec::from_iter((0..rng.usize(..longest)).map(|_| value(rng.u32(..30))))
                }));
            let elements = encode(rng, &kind, &rows.concat());
            let field = Arc::new(Field::new_list_field(elements.data_type().clone(), true));
            (
                ListArray::new(
                    field,
                    OffsetBuffer::from_lengths(rows.iter().map(Vec::len)),
                    elements,
                    None,
                ),
                rows,
            )
        });
        let expected = xs.into_iter().zip(ys).map(|(mut x, y)| {
            for value in y {
                x.iter()
                    .position(|other| *other == value)
                    .map(|at| x.remove(at));
            }
            Value::List(x)
        });
        assert_eq!(
            decode(&list_diff_with_repeats(&x, &y, Repeats::Count).unwrap()),
            Vec::from_iter(expected),
            "seed {seed}"
        );
    }
}

#[test]
fn counts_past_16_bits_survive_the_growth_of_their_set() {
    let column = |values: Vec<i64>| batch(&[("v", &(Arc::new(Int64Array::from(values)) as _))]);
    let x = column([0, 7].repeat(70_002));
    let options = TableDiffOptions::default().with_repeats(Repeats::Count);
    let diff = TableDiff::try_new(&x.schema(), &x.schema(), options).unwrap();
    let y = [[0, 7].repeat(70_000), (7..300_000).collect()].map(column);
    diff.exclude_batches(&y).unwrap();
    let positions = Int64Array::from(vec![140_000, 140_002, 140_003]);
    assert_eq!(diff.filter(&x, 0).unwrap().column(1).as_ref(), &positions);
    let late = diff.exclude(&x).unwrap_err().to_string();
    assert!(late.contains("all of `y` must come before `x`"), "{late}");
}
