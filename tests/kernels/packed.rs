//! The packed format: stored files, damaged buffers and shared bytes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray, Int64Array, StringArray};
use arrow_buffer::{Buffer, OffsetBuffer};
use fastrand::Rng;
use ragged_kernels::packed::*;
use ragged_layouts::seeds;

#[path = "../../fuzz/src/agreement.rs"]
mod agreement;

fn pack(strings: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut builder = PackedBuilder::new();
    strings
        .iter()
        .for_each(|string| builder.add(string).unwrap());
    builder.finish()
}

/// Users have stored such files. Never change the sample.
#[test]
fn format_version_1_opens() {
    let stored = include_bytes!("../data/format-v1.packed");
    let strings = [
        "",
        "hello",
        "a\0b",
        "naïve",
        "日本語",
        "a string longer than twelve bytes",
    ];
    assert_eq!(
        to_text_array(stored.into())
            .unwrap()
            .iter()
            .flatten()
            .collect::<Vec<_>>(),
        strings
    );
    assert_eq!(pack(&strings), stored);
}

#[test]
fn damaged_buffers_are_refused_or_read_alike() {
    let mut refused = 0;
    for seed in seeds(3000) {
        let rng = &mut Rng::with_seed(seed);
        let strings: Vec<String> = (0..rng.usize(..6))
            .map(|_| "aé€".repeat(rng.usize(..4)))
            .collect();
        let mut buffer = pack(&strings);
        let at = rng.usize(..buffer.len());
        match rng.usize(..4) {
            0 => buffer.truncate(at),
            1 => buffer[at] = rng.u8(..),
            2 => buffer[at & !3] = buffer[at & !3].wrapping_add_signed(rng.i8(-4..5)),
            _ => buffer.extend((0..at).map(|_| rng.u8(..))),
        }
        refused += usize::from(!agreement::check(&buffer));
    }
    assert!(
        (1000..seeds(2500).end as usize).contains(&refused),
        "{refused}"
    );
}

#[test]
fn readers_share_the_bytes_at_any_alignment() {
    let (long, packed) = (
        "a string that is not inline",
        pack(&["x", "a string that is not inline"]),
    );
    for shift in 0..8 {
        let bytes = Buffer::from([&vec![0; shift][..], &packed].concat());
        let original = bytes[bytes.len() - long.len()..].as_ptr();
        let column = BinaryArray::new(
            OffsetBuffer::from_lengths([shift, packed.len()]),
            bytes.clone(),
            None,
        )
        .slice(1, 1);
        let one = Int64Array::new_scalar(1);
        let second = |lists: Arc<dyn Array>| lists.as_list::<i32>().values().slice(1, 1);
        for text in [
            second(str_unpack(&column).unwrap()),
            packed_get(&column, &one).unwrap(),
        ] {
            assert_eq!(
                (
                    text.as_string_view().value(0),
                    text.as_string_view().value(0).as_ptr()
                ),
                (long, original)
            );
        }
        for bytes in [
            second(str_unpack_bytes(&column).unwrap()),
            packed_get_bytes(&column, &one).unwrap(),
        ] {
            assert_eq!(bytes.as_binary_view().value(0).as_ptr(), original);
        }
        assert_eq!(
            to_text_array(bytes.slice(shift)).unwrap().value(1).as_ptr(),
            original
        );
        assert_eq!(
            to_bytes_array(bytes.slice(shift))
                .unwrap()
                .value(1)
                .as_ptr(),
            original
        );
    }
}

#[test]
fn the_builder_joins_and_takes_arrays() {
    let mut builder = PackedBuilder::new();
    builder.add_joined(["", "", "k"], "-").unwrap();
    builder.add_joined([""; 0], "-").unwrap();
    builder
        .add_array(&StringArray::from(vec!["x", "yz", "w"]).slice(1, 2))
        .unwrap();
    assert!(
        builder
            .add_array(&StringArray::from(vec![Some("a"), None]))
            .is_err()
    );
    assert_eq!(builder.size(), 30);
    assert_eq!(builder.finish(), pack(&["--k", "", "yz", "w"]));
}
