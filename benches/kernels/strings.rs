//! The string kernels, beside `arrow-string` and plain loops.

use std::cell::LazyCell;

use arrow_array::builder::StringViewBuilder;
use arrow_array::{Array, ArrayRef, Int64Array, ListArray, Scalar, StringArray, StringViewArray};
use arrow_cast::cast;
use arrow_schema::DataType;
use arrow_string::like::{ends_with, starts_with};
use arrow_string::substring::substring;
use criterion::Criterion;
use ragged_kernels::strings::*;

use crate::inputs::{batches, ids, lists, paths, utf8, words};
use crate::{each, group};

pub fn benchmarks(criterion: &mut Criterion) {
    let text = LazyCell::new(|| batches(10_000_000, paths));
    for layout in [DataType::Utf8View, DataType::Utf8, DataType::Binary] {
        let strings = LazyCell::new(|| {
            text.iter()
                .map(|batch| cast(batch, &layout).unwrap())
                .collect::<Vec<_>>()
        });
        let constant = |text| Scalar::new(cast(&StringArray::from(vec![text]), &layout).unwrap());
        let (eight, user, json) = (
            Int64Array::new_scalar(8),
            constant("user/"),
            constant(".json"),
        );
        let mut group = group(criterion, &layout.to_string());
        each(
            &mut group,
            "prefix/ragged",
            || &strings,
            |s| str_prefix(s, &eight).unwrap(),
        );
        each(
            &mut group,
            "suffix/ragged",
            || &strings,
            |s| str_suffix(s, &eight).unwrap(),
        );
        // On text, `substring` refuses a cut inside a character.
        if layout == DataType::Binary {
            each(
                &mut group,
                "prefix/arrow",
                || &strings,
                |s| substring(s, 0, Some(8)).unwrap(),
            );
            each(
                &mut group,
                "suffix/arrow",
                || &strings,
                |s| substring(s, -8, None).unwrap(),
            );
        }
        each(
            &mut group,
            "starts_with/ragged",
            || &strings,
            |s| str_starts_with(s, &user).unwrap(),
        );
        each(
            &mut group,
            "starts_with/arrow",
            || &strings,
            |s| starts_with(s, &user).unwrap(),
        );
        each(
            &mut group,
            "ends_with/ragged",
            || &strings,
            |s| str_ends_with(s, &json).unwrap(),
        );
        each(
            &mut group,
            "ends_with/arrow",
            || &strings,
            |s| ends_with(s, &json).unwrap(),
        );
    }

    join(
        criterion,
        "join_str",
        utf8(&words(50_000)),
        |words: &StringArray, i, line| line.push_str(words.value(i)),
    );
    join(
        criterion,
        "join_int",
        ids(1_000_000, 1_000_000),
        |ids: &Int64Array, i, line| {
            line.push_str(itoa::Buffer::new().format(ids.value(i)));
        },
    );
}

fn join<A: Array + 'static>(
    criterion: &mut Criterion,
    name: &str,
    pool: ArrayRef,
    print: impl Fn(&A, usize, &mut String),
) {
    let rows = LazyCell::new(|| batches(1_000_000, |rng, rows| lists(rng, &pool, rows, 8)));
    let plain = |lists: &ListArray| -> StringViewArray {
        let (mut joined, mut line) = (StringViewBuilder::with_capacity(lists.len()), String::new());
        let elements = lists.values().as_any().downcast_ref().unwrap();
        for ends in lists.offsets().windows(2) {
            line.clear();
            for element in ends[0]..ends[1] {
                print(elements, element as usize, &mut line);
                line.push(',');
            }
            joined.append_value(line.strip_suffix(',').unwrap_or(""));
        }
        joined.finish()
    };
    let (mut group, comma) = (group(criterion, name), StringArray::new_scalar(","));
    each(
        &mut group,
        "ragged",
        || &rows,
        |lists| str_join(lists, &comma, JoinOptions::default()).unwrap(),
    );
    each(&mut group, "push_str", || &rows, plain);
}
