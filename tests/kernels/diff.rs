//! The table form of the difference, against a plain set.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::DataType;
use fastrand::Rng;
use ragged_kernels::diff::{IdxType, TableDiff};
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

        let mut diff = TableDiff::try_new(&x.schema(), &y.schema(), IdxType::Int64).unwrap();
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
    let mut diff = TableDiff::try_new(&x.schema(), &x.schema(), IdxType::Int32).unwrap();
    let error = diff.filter(&x, last).unwrap_err().to_string();
    assert!(error.contains("does not fit `idx_type` 'int32'"), "{error}");
    diff.exclude(&x.slice(1, 1)).unwrap();
    assert_eq!(
        decode(diff.filter(&x, last).unwrap().column(1)),
        [Value::Integer(last as i128)]
    );
}
