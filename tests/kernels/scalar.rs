//! Every scalar kernel on every layout.

use std::sync::Arc;

use arrow_array::builder::StringViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, Int64Array, StringViewArray};
use arrow_schema::{ArrowError, DataType};
use ragged_kernels::diff::*;
use ragged_kernels::packed::*;
use ragged_kernels::strings::*;
use ragged_layouts::{Call, check_scalar_functions, seeds};

pub fn run(call: &Call) -> Result<(DataType, ArrayRef), ArrowError> {
    let (a, b) = (&call.arguments[0], call.arguments.last().unwrap());
    let (s, t) = (a.array.data_type(), b.array.data_type());
    let repeats = || call.options.last().unwrap().parse();
    Ok(match call.function {
        "list_diff" if b.constant && !a.constant && call.rows % 2 == 1 => (
            list_diff_type(s, t)?,
            ConstantDiff::try_new_with_repeats(s, &b.array, repeats()?)?.list_diff(&a.array)?,
        ),
        "list_diff" => (
            list_diff_type(s, t)?,
            list_diff_with_repeats(a, b, repeats()?)?,
        ),
        "list_diff_idx" => {
            let idx_type = call.options[0].parse()?;
            (
                list_diff_idx_type(s, t, idx_type)?,
                list_diff_idx_with_repeats(a, b, idx_type, repeats()?)?,
            )
        }
        "list_keep" if b.constant && !a.constant && call.rows % 2 == 1 => (
            list_keep_type(s, t)?,
            ConstantDiff::try_new_with_repeats(s, &b.array, repeats()?)?.list_keep(&a.array)?,
        ),
        "list_keep" => (
            list_keep_type(s, t)?,
            list_keep_with_repeats(a, b, repeats()?)?,
        ),
        "list_keep_idx" => {
            let idx_type = call.options[0].parse()?;
            (
                list_keep_idx_type(s, t, idx_type)?,
                list_keep_idx_with_repeats(a, b, idx_type, repeats()?)?,
            )
        }
        "list_lookup" => {
            let vocabulary = &call.arguments[1];
            let ids = match vocabulary.constant && !a.constant && call.rows % 2 == 1 {
                true => Vocabulary::try_new(s, &vocabulary.array)?.list_lookup(&a.array, b)?,
                false => list_lookup(a, vocabulary, b)?,
            };
            (list_lookup_type(s, vocabulary.array.data_type(), t)?, ids)
        }
        "list_gather" => (list_gather_type(s, t)?, list_gather(a, b)?),
        "str_prefix" => (str_prefix_type(s, t)?, str_prefix(a, b)?),
        "str_suffix" => (str_suffix_type(s, t)?, str_suffix(a, b)?),
        "str_starts_with" => (
            str_starts_with_type(s, t)?,
            Arc::new(str_starts_with(a, b)?),
        ),
        "str_ends_with" => (str_ends_with_type(s, t)?, Arc::new(str_ends_with(a, b)?)),
        "str_join" => {
            let axis = call.options[1].parse::<i64>().unwrap().try_into()?;
            let options = JoinOptions::default()
                .with_style(call.options[0].parse()?)
                .with_axis(axis);
            (str_join_type(s, t, options)?, str_join(a, b, options)?)
        }
        "str_pack" => (str_pack_type(s)?, str_pack(&a.array)?),
        "str_unpack" => (str_unpack_type(s)?, str_unpack(&a.array)?),
        "str_unpack_bytes" => (str_unpack_bytes_type(s)?, str_unpack_bytes(&a.array)?),
        "packed_count" => (packed_count_type(s)?, Arc::new(packed_count(&a.array)?)),
        "packed_get" => (packed_get_type(s, t)?, packed_get(a, b)?),
        "packed_get_bytes" => (packed_get_bytes_type(s, t)?, packed_get_bytes(a, b)?),
        other => panic!("no kernel for {other}"),
    })
}

#[test]
fn every_layout_gives_the_oracles_answer() {
    let covered = check_scalar_functions(seeds(5000), |call| run(call).map_err(|e| e.to_string()));
    let lists = [
        "List",
        "LargeList",
        "FixedSizeList",
        "ListView",
        "LargeListView",
        "Dictionary",
    ];
    let bytes = [
        "Binary",
        "LargeBinary",
        "BinaryView",
        "FixedSizeBinary",
        "Dictionary",
    ];
    let strings = [&bytes[..], &["Utf8", "LargeUtf8", "Utf8View"]].concat();
    for (functions, layouts) in [
        (
            &[
                "list_diff",
                "list_diff_idx",
                "list_keep",
                "list_keep_idx",
                "list_lookup",
                "list_gather",
                "str_join",
                "str_pack",
            ][..],
            &lists[..],
        ),
        (
            &[
                "str_prefix",
                "str_suffix",
                "str_starts_with",
                "str_ends_with",
            ],
            &strings,
        ),
        (
            &[
                "str_unpack",
                "str_unpack_bytes",
                "packed_count",
                "packed_get",
                "packed_get_bytes",
            ],
            &bytes,
        ),
    ] {
        for (function, layout) in functions
            .iter()
            .flat_map(|f| layouts.iter().map(move |l| (*f, *l)))
        {
            assert!(
                covered.contains(&(function, layout.to_owned())),
                "{function} never saw {layout}"
            );
        }
    }
}

#[test]
fn cutting_a_view_copies_no_string() {
    let text = StringViewArray::from(vec!["a string that is too long to be inline"]);
    let whole = text.value(0).as_bytes().as_ptr_range();
    let length = Int64Array::new_scalar(20);
    assert_eq!(
        str_prefix(&text, &length)
            .unwrap()
            .as_string_view()
            .value(0)
            .as_ptr(),
        whole.start
    );
    let suffix = str_suffix(&text, &length).unwrap();
    assert_eq!(
        suffix
            .as_string_view()
            .value(0)
            .as_bytes()
            .as_ptr_range()
            .end,
        whole.end
    );
}

#[test]
fn columns_of_different_lengths_are_an_error() {
    let error = str_prefix(
        &StringViewArray::from(vec!["a", "b"]),
        &Int64Array::from(vec![1]),
    )
    .unwrap_err();
    assert!(
        error.to_string().contains("differ in length: 2 and 1"),
        "{error}"
    );
}

/// Blocks of many rows, over buffers from smaller than a word to larger than a block.
#[test]
fn short_cuts_of_many_views() {
    let mut rng = fastrand::Rng::with_seed(1);
    for buffer_size in [13, 100, 10_000] {
        let mut builder = StringViewBuilder::new().with_fixed_block_size(buffer_size);
        for _ in 0..1000 {
            let letters =
                (0..rng.usize(..14)).filter_map(|_| rng.choice(['\0', 'a', 'b', 'é', '€', '😀']));
            builder.append_value(letters.collect::<String>());
        }
        let text = builder.finish().slice(3, 990);
        let bytes = text.clone().to_binary_view();
        for n in 0..=13 {
            let length = Int64Array::new_scalar(n as i64);
            let (mut heads, mut tails) = (vec![], vec![]);
            let (mut first_bytes, mut last_bytes) = (vec![], vec![]);
            for s in text.iter().flatten() {
                let (head, tail) = (n.min(s.len()), s.len().saturating_sub(n));
                heads.push(&s[..s.floor_char_boundary(head)]);
                tails.push(&s[s.ceil_char_boundary(tail)..]);
                first_bytes.push(&s.as_bytes()[..head]);
                last_bytes.push(&s.as_bytes()[tail..]);
            }
            let cases: [(_, &dyn Array); 4] = [
                (str_prefix(&text, &length), &StringViewArray::from(heads)),
                (str_suffix(&text, &length), &StringViewArray::from(tails)),
                (
                    str_prefix(&bytes, &length),
                    &BinaryViewArray::from(first_bytes),
                ),
                (
                    str_suffix(&bytes, &length),
                    &BinaryViewArray::from(last_bytes),
                ),
            ];
            for (cut, expected) in cases {
                let cut = cut.unwrap();
                cut.to_data().validate_full().unwrap();
                assert_eq!(cut.as_ref(), expected, "{n} bytes");
            }
        }
    }
}
