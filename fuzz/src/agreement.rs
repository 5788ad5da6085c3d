//! What must hold for any bytes at all. The seeded tests share it with the fuzz target.

use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray, Int64Array, Scalar};
use ragged_kernels::packed::*;

/// The format, read the obvious way.
fn naive(buffer: &[u8]) -> Option<Vec<&[u8]>> {
    let word =
        |i: usize| usize::try_from(i32::from_le_bytes(*buffer.get(4 * i..)?.first_chunk()?)).ok();
    let count = word(0)?;
    if !(4 * (count + 2)..=buffer.len()).contains(&word(1)?) {
        return None;
    }
    (0..count)
        .map(|i| buffer.get(word(i + 1)?..word(i + 2)?))
        .collect()
}

/// Panics unless every reader agrees with [`naive`]. Returns whether the buffer is well formed.
pub fn check(buffer: &[u8]) -> bool {
    let expected = naive(buffer);
    let is_text = expected
        .as_ref()
        .is_some_and(|strings| strings.iter().all(|s| str::from_utf8(s).is_ok()));
    let column = BinaryArray::from_iter_values([&[7][..], buffer]).slice(1, 1);

    let bytes = to_bytes_array(buffer.into()).ok();
    assert_eq!(
        bytes.as_ref().map(|bytes| bytes.iter().flatten().collect()),
        expected
    );
    let lists = str_unpack_bytes(&column).ok();
    assert_eq!(
        lists
            .as_ref()
            .map(|lists| lists.as_list::<i32>().values().as_binary_view()),
        bytes.as_ref()
    );
    let text = [
        str_unpack(&column).ok().map(|a| a.to_data()),
        to_text_array(buffer.into()).ok().map(|a| a.to_data()),
    ];
    assert!(text.iter().all(|text| text.is_some() == is_text));
    text.iter()
        .flatten()
        .for_each(|text| text.validate_full().unwrap());

    let reader = PackedStrings::try_new(buffer).ok();
    assert_eq!(
        packed_count(&column)
            .ok()
            .map(|counts| counts.value(0) as usize),
        reader.map(|r| r.len())
    );
    let column = Scalar::new(column);
    for (index, reader) in reader
        .iter()
        .flat_map(|reader| (0..=reader.len().min(20)).map(move |i| (i, reader)))
    {
        let (string, idx) = (reader.get(index).ok(), Int64Array::new_scalar(index as i64));
        assert!(
            expected
                .as_ref()
                .is_none_or(|strings| string == Some(strings.get(index).copied()))
        );
        let got = packed_get_bytes(&column, &idx).ok();
        assert_eq!(
            got.as_ref()
                .map(|got| got.as_binary_view().iter().next().unwrap()),
            string
        );
        let is_text =
            string.is_some_and(|string| str::from_utf8(string.unwrap_or_default()).is_ok());
        assert_eq!(
            packed_get(&column, &idx)
                .map(|text| text.to_data().validate_full().unwrap())
                .is_ok(),
            is_text
        );
    }
    expected.is_some()
}
