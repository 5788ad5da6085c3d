//! Seeded inputs, in batches of DataFusion's default size.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, Int64Array, ListArray, StringArray, StringViewArray, UInt32Array,
};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use arrow_select::take::take;
use fastrand::Rng;

pub const BATCH: usize = 8192;

/// `make(rows)` for each batch of `total` rows.
pub fn batches<B>(total: usize, mut make: impl FnMut(&mut Rng, usize) -> B) -> Vec<B> {
    let rng = &mut Rng::with_seed(1);
    (0..total)
        .step_by(BATCH)
        .map(|start| make(rng, BATCH.min(total - start)))
        .collect()
}

fn word(rng: &mut Rng) -> String {
    (0..rng.usize(2..15)).map(|_| rng.lowercase()).collect()
}

pub fn words(count: usize) -> ArrayRef {
    let rng = &mut Rng::with_seed(2);
    Arc::new(StringViewArray::from_iter_values(
        (0..count).map(|_| word(rng)),
    ))
}

/// The layout in which a list's strings come from Parquet.
pub fn utf8(strings: &ArrayRef) -> ArrayRef {
    arrow_cast::cast(strings, &DataType::Utf8).unwrap()
}

pub fn ids(count: usize, below: i64) -> ArrayRef {
    let rng = &mut Rng::with_seed(3);
    Arc::new(Int64Array::from_iter_values(
        (0..count).map(|_| rng.i64(0..below)),
    ))
}

/// Strings of about 26 bytes, like `user/abcdefg_hijklmn.json`; 5% are not ASCII.
pub fn paths(rng: &mut Rng, rows: usize) -> StringArray {
    StringArray::from_iter_values((0..rows).map(|_| {
        let head = ["user/", "users/", "item/", "ad/", ""][rng.usize(..5)];
        let tail = [".json", ".bson", ".csv", ".gz", ""][rng.usize(..5)];
        let accents = if rng.usize(..20) == 0 { "é日ж" } else { "" };
        format!("{head}{accents}{}_{}{tail}", word(rng), word(rng))
    }))
}

pub fn pick(rng: &mut Rng, pool: &dyn Array, count: usize) -> ArrayRef {
    take(
        pool,
        &UInt32Array::from_iter_values((0..count).map(|_| rng.u32(..pool.len() as u32))),
        None,
    )
    .unwrap()
}

pub fn list(sizes: impl IntoIterator<Item = usize>, elements: ArrayRef) -> ListArray {
    let field = Arc::new(Field::new_list_field(elements.data_type().clone(), true));
    ListArray::new(field, OffsetBuffer::from_lengths(sizes), elements, None)
}

fn sizes(rng: &mut Rng, rows: usize, mean: usize) -> Vec<usize> {
    (0..rows)
        .map(|_| rng.usize(mean.div_ceil(2)..=mean * 3 / 2))
        .collect()
}

pub fn lists(rng: &mut Rng, pool: &dyn Array, rows: usize, mean: usize) -> ListArray {
    let sizes = sizes(rng, rows, mean);
    let elements = pick(rng, pool, sizes.iter().sum());
    list(sizes, elements)
}

/// Rows of `x` and `y`, where about four of `y`'s elements come from the same row's `x`.
pub fn pairs(pool: &dyn Array, total: usize, x_mean: usize, y_mean: usize) -> Vec<[ListArray; 2]> {
    batches(total, |rng, rows| {
        let sizes = [sizes(rng, rows, x_mean), sizes(rng, rows, y_mean)];
        let (mut x, mut y) = (Vec::new(), Vec::new());
        for (x_size, y_size) in sizes[0].iter().zip(&sizes[1]) {
            x.extend((0..*x_size).map(|_| rng.u32(..pool.len() as u32)));
            y.extend((0..*y_size).map(|_| match rng.usize(..y_mean) < 4 {
                true => x[x.len() - 1 - rng.usize(..*x_size)],
                false => rng.u32(..pool.len() as u32),
            }));
        }
        let [x, y] = [x, y].map(|picks| take(pool, &UInt32Array::from(picks), None).unwrap());
        let [x_sizes, y_sizes] = sizes;
        [list(x_sizes, x), list(y_sizes, y)]
    })
}
