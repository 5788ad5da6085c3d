//! `str_unpack`: reading packed buffers into Arrow views that share their bytes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::Buffer;
use arrow_schema::DataType::{self, BinaryView, Utf8View};
use arrow_schema::Field;

use super::column::{bad, buffers, check_packed, is_utf8};
use super::reader::{self, Checked, Fault, PackedStrings};
use crate::error::{Result, failed};
use crate::layout::{Lists, PaddedBytes, StringRows, Views, build_list, rows_of};
use crate::simd::{prefetch, with_isa};

/// The strings of each packed buffer as a list of text, which shares their bytes.
pub fn str_unpack(packed: &dyn Array) -> Result<ArrayRef> {
    unpack("str_unpack", packed, Utf8View)
}

/// As [`str_unpack`], for strings that need not be UTF-8.
pub fn str_unpack_bytes(packed: &dyn Array) -> Result<ArrayRef> {
    unpack("str_unpack_bytes", packed, BinaryView)
}

/// The strings of one packed buffer, at any alignment, as an array that shares their bytes.
///
/// ```
/// use arrow_array::StringViewArray;
/// use ragged_kernels::packed::{PackedBuilder, to_text_array};
///
/// let mut builder = PackedBuilder::new();
/// builder.add("naïve")?;
/// assert_eq!(to_text_array(builder.finish().into())?, StringViewArray::from(vec!["naïve"]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn to_text_array(packed: Buffer) -> Result<StringViewArray> {
    Ok(to_array(packed, &Utf8View)?.as_string_view().clone())
}

/// As [`to_text_array`], for strings that need not be UTF-8.
pub fn to_bytes_array(packed: Buffer) -> Result<BinaryViewArray> {
    Ok(to_array(packed, &BinaryView)?.as_binary_view().clone())
}

/// A List of Utf8View, if [`str_unpack`] accepts this type.
pub fn str_unpack_type(packed: &DataType) -> Result<DataType> {
    unpack_type("str_unpack", packed, Utf8View)
}

/// A List of BinaryView, if [`str_unpack_bytes`] accepts this type.
pub fn str_unpack_bytes_type(packed: &DataType) -> Result<DataType> {
    unpack_type("str_unpack_bytes", packed, BinaryView)
}

fn unpack_type(function: &str, packed: &DataType, element: DataType) -> Result<DataType> {
    check_packed(function, packed)?;
    Ok(DataType::List(Arc::new(Field::new_list_field(
        element, true,
    ))))
}

fn unpack(function: &str, packed: &dyn Array, element: DataType) -> Result<ArrayRef> {
    let list_type = unpack_type(function, packed.data_type(), element.clone())?;
    let rows = packed.len();
    let (buffers, nulls) = buffers(packed, rows)?;
    let mut counts = vec![0; rows];
    for row in rows_of(rows, nulls.as_ref()) {
        let strings = PackedStrings::open(buffers.value(row).bytes());
        counts[row] = strings.map_err(bad(function))?.len();
    }
    let total = counts.iter().sum();
    Lists::check_elements(total, packed.get_buffer_memory_size() / 4)?;

    let mut views = Vec::with_capacity(total);
    with_isa!(_ => 'rows: {
        for row in rows_of(rows, nulls.as_ref()) {
            let appended = append_views(buffers.value(row), buffers.location(row), &element, &mut views);
            if appended.is_err() {
                break 'rows appended;
            }
        }
        Ok(())
    })
    .map_err(bad(function))?;
    // SAFETY: `append_views` made the views from these buffers, and checked text for UTF-8.
    let strings = unsafe {
        Views::new_unchecked(views, buffers.buffers()).into_array_unchecked(&element, None)
    };
    let ends = counts.iter().scan(0, |end, count| {
        *end += count;
        Some(*end)
    });
    build_list(function, &list_type, ends, strings, nulls)
}

fn to_array(packed: Buffer, element: &DataType) -> Result<ArrayRef> {
    let mut views = Vec::new();
    with_isa!(_ => append_views(PaddedBytes::whole(&packed), 0, element, &mut views))
        .map_err(|fault| failed(reader::NAME, fault))?;
    // SAFETY: `append_views` made the views from this buffer, and checked text for UTF-8.
    Ok(unsafe { Views::new_unchecked(views, [packed].into()).into_array_unchecked(element, None) })
}

/// Checks the whole buffer, whose bytes are at `location`, and appends a view of each string.
#[inline(always)]
fn append_views(
    packed: PaddedBytes,
    location: u64,
    element: &DataType,
    views: &mut Vec<u128>,
) -> Checked<()> {
    let (bytes, first) = (packed.bytes(), views.len());
    let strings = PackedStrings::open(bytes)?;
    let all = strings.span(0..strings.len())?;
    // Valid text cut before a byte that starts a character is valid on both sides.
    let splits_character = |at: usize| at < all.end && (bytes[at] as i8) < -0x40;
    if *element == Utf8View
        && (!is_utf8(&bytes[all.clone()])
            || strings.spans().any(|span| splits_character(span.start)))
    {
        let index = strings
            .spans()
            .take_while(|span| is_utf8(&bytes[span.clone()]))
            .count();
        return Err(Fault::Utf8 { index });
    }
    views.resize(first + strings.len(), 0);
    for (view, span) in views[first..].iter_mut().zip(strings.spans()) {
        prefetch(bytes.as_ptr(), span.start + 2048);
        *view = packed.part_view(location, span);
    }
    Ok(())
}
