//! Packing and unpacking a million strings, beside copying the same bytes.

use std::cell::LazyCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use criterion::Criterion;
use fastrand::Rng;
use ragged_kernels::packed::{str_pack, str_unpack, str_unpack_bytes};

use crate::inputs::{list, paths};
use crate::{each, group};

const STRINGS: usize = 1_000_000;

pub fn benchmarks(criterion: &mut Criterion) {
    let lists = LazyCell::new(|| {
        vec![list(
            [STRINGS],
            Arc::new(paths(&mut Rng::with_seed(1), STRINGS)),
        )]
    });
    let buffers = LazyCell::new(|| vec![str_pack(&lists[0]).unwrap()]);
    let mut group = group(criterion, "packed");
    each(
        &mut group,
        "memcpy",
        || &buffers,
        |buffer| buffer.as_binary_view().value(0).to_vec(),
    );
    each(
        &mut group,
        "pack",
        || &lists,
        |list| str_pack(list).unwrap(),
    );
    each(
        &mut group,
        "unpack_bytes",
        || &buffers,
        |buffer| str_unpack_bytes(buffer).unwrap(),
    );
    each(
        &mut group,
        "unpack_text",
        || &buffers,
        |buffer| str_unpack(buffer).unwrap(),
    );
}
