//! Input past a stated limit is refused before anything is allocated for it.

use std::fmt::Debug;
use std::sync::Arc;

use arrow_array::*;
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field};
use ragged_kernels::diff::{list_diff, list_diff_type, list_gather};
use ragged_kernels::graph::Graph;
use ragged_kernels::packed::{PackedBuilder, str_pack, str_unpack_bytes};
use ragged_kernels::strings::{JoinOptions, str_join, str_prefix, str_suffix};

use crate::memory::peak_during;

#[track_caller]
fn refused<T: Debug>(fault: &str, work: impl FnOnce() -> Result<T, ArrowError>) {
    let (result, peak) = peak_during(work);
    let error = result.unwrap_err().to_string();
    assert!(error.contains(fault), "{error}");
    assert!(peak < 8 << 20, "{peak} bytes were allocated");
}

/// `value` in each of `rows` rows, at the cost of one.
fn repeated(value: ArrayRef, rows: usize) -> ArrayRef {
    Arc::new(Int8DictionaryArray::new(vec![0; rows].into(), value))
}

pub fn one_list(elements: ArrayRef) -> ArrayRef {
    let field = Arc::new(Field::new_list_field(elements.data_type().clone(), true));
    Arc::new(ListArray::new(
        field,
        OffsetBuffer::from_lengths([elements.len()]),
        elements,
        None,
    ))
}

#[test]
fn output_past_int32() {
    let strings = repeated(Arc::new(StringArray::from(vec!["x".repeat(1 << 20)])), 2048);
    let list = one_list(Arc::clone(&strings));
    refused("past the int32 limit", || str_pack(&list));
    refused("past the int32 limit", || {
        PackedBuilder::new().add_array(&strings)
    });
    refused("past the int32 limit", || {
        str_join(&list, &StringArray::new_scalar(","), JoinOptions::default())
    });
    refused("past the int32 limit", || {
        str_prefix(&strings, &Int64Array::new_scalar(1 << 20))
    });
}

#[test]
fn too_many_elements() {
    let lists = repeated(one_list(Arc::new(Int8Array::from(vec![1; 1 << 20]))), 2048);
    refused("past the limit of 2^27", || list_diff(&lists, &lists));

    let mut builder = PackedBuilder::new();
    (0..1 << 20).for_each(|_| builder.add("").unwrap());
    let buffers = repeated(
        Arc::new(BinaryArray::from_iter_values([builder.finish()])),
        2048,
    );
    refused("past the limit of 2^27", || str_unpack_bytes(&buffers));
}

#[test]
fn a_gather_that_repeats_a_large_element() {
    let inner = one_list(Arc::new(BooleanArray::from(vec![true; 1 << 20])));
    let zeros = one_list(Arc::new(Int8Array::from(vec![0; 2049])));
    refused("past the limit", || list_gather(&one_list(inner), &zeros));
}

#[test]
fn elements_that_all_share_one_list() {
    let x = one_list(repeated(
        one_list(Arc::new(Int64Array::from_iter_values(0..40_000))),
        40_000,
    ));
    refused("past the limit", || list_diff(&x, &x));
}

#[test]
fn a_count_that_the_buffer_cannot_hold() {
    refused("the count 2147483647 needs", || {
        str_unpack_bytes(&BinaryArray::from_iter_values([[
            0xff, 0xff, 0xff, 0x7f, 0, 0, 0, 0,
        ]]))
    });
}

#[test]
fn nesting() {
    let nested =
        |depth| (0..=depth).fold(DataType::Int8, |inner, _| DataType::new_list(inner, true));
    assert_eq!(
        list_diff_type(&nested(64), &nested(64)).unwrap(),
        nested(64)
    );
    refused("past the limit of 64 levels", || {
        list_diff_type(&nested(65), &nested(65))
    });
}

/// Zeroed memory that is never touched costs only address space.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn edges_past_u32() {
    let ends = UInt8Array::from(vec![0; u32::MAX as usize]);
    refused("past the limit of 4294967294 edges", || {
        Graph::try_new(&ends, &ends)
    });
}

/// A view's offset has 31 bits, and a LargeBinary array's has more.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn strings_far_into_a_large_buffer() {
    let (far, text) = (4_usize << 30, b"a string beyond 32 bits");
    let mut bytes = vec![0; far + text.len()];
    bytes[far..].copy_from_slice(text);
    let both = LargeBinaryArray::new(
        OffsetBuffer::from_lengths([far, text.len()]),
        Buffer::from_vec(bytes),
        None,
    );
    let cut = str_suffix(
        &repeated(Arc::new(both.slice(1, 1)), 1),
        &Int64Array::new_scalar(14),
    )
    .unwrap();
    assert_eq!(
        cut.as_ref(),
        &LargeBinaryArray::from_iter_values([b"beyond 32 bits"])
    );
    let lists = one_list(Arc::new(both));
    refused("a string is past the limit", || list_diff(&lists, &lists));
}
