//! Reading packed buffers into Arrow views that share their bytes.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, Datum, Int64Array, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType::{self, BinaryView, Utf8View};
use arrow_schema::{ArrowError, Field};

use super::reader::{self, Checked, Fault, PackedStrings};
use crate::error::{Result, failed, wrong_type};
use crate::layout::{
    Integers, Lists, Piece, StringRows, Strings, Views, build_list, check_integer, is_bytes,
    logical, row_count, rows_of,
};
use crate::simd::{prefetch, with_isa};

/// The strings of each packed buffer as a list of text, which shares their bytes.
pub fn str_unpack(packed: &dyn Array) -> Result<ArrayRef> {
    unpack("str_unpack", packed, Utf8View)
}

/// As [`str_unpack`], for strings that need not be UTF-8.
pub fn str_unpack_bytes(packed: &dyn Array) -> Result<ArrayRef> {
    unpack("str_unpack_bytes", packed, BinaryView)
}

/// String `idx` of each packed buffer as text, in constant time; NULL if `idx` is out of range.
pub fn packed_get(packed: &dyn Datum, idx: &dyn Datum) -> Result<ArrayRef> {
    get("packed_get", packed, idx, Utf8View)
}

/// As [`packed_get`], for strings that need not be UTF-8.
pub fn packed_get_bytes(packed: &dyn Datum, idx: &dyn Datum) -> Result<ArrayRef> {
    get("packed_get_bytes", packed, idx, BinaryView)
}

/// The number of strings in each packed buffer, in constant time.
pub fn packed_count(packed: &dyn Array) -> Result<Int64Array> {
    packed_count_type(packed.data_type())?;
    let (buffers, nulls) = buffers(packed, packed.len())?;
    let mut counts = vec![0; packed.len()];
    for row in rows_of(packed.len(), nulls.as_ref()) {
        let strings = PackedStrings::open(buffers.piece(row).bytes());
        counts[row] = strings.map_err(bad("packed_count"))?.len() as i64;
    }
    Ok(Int64Array::new(counts.into(), nulls))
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

/// Utf8View, if [`packed_get`] accepts these types.
pub fn packed_get_type(packed: &DataType, idx: &DataType) -> Result<DataType> {
    check_get("packed_get", packed, idx).and(Ok(Utf8View))
}

/// BinaryView, if [`packed_get_bytes`] accepts these types.
pub fn packed_get_bytes_type(packed: &DataType, idx: &DataType) -> Result<DataType> {
    check_get("packed_get_bytes", packed, idx).and(Ok(BinaryView))
}

/// Int64, if [`packed_count`] accepts this type.
pub fn packed_count_type(packed: &DataType) -> Result<DataType> {
    check_packed("packed_count", packed).and(Ok(DataType::Int64))
}

fn check_packed(function: &str, packed: &DataType) -> Result<()> {
    match is_bytes(packed) || logical(packed).is_null() {
        true => Ok(()),
        false => Err(wrong_type(function, "packed", "bytes", packed)),
    }
}

fn check_get(function: &str, packed: &DataType, idx: &DataType) -> Result<()> {
    check_packed(function, packed)?;
    check_integer(function, "idx", idx)
}

fn unpack_type(function: &str, packed: &DataType, element: DataType) -> Result<DataType> {
    check_packed(function, packed)?;
    Ok(DataType::List(Arc::new(Field::new_list_field(
        element, true,
    ))))
}

fn bad(function: &str) -> impl Fn(Fault) -> ArrowError {
    move |fault| failed(function, format_args!("bad buffer in `packed`: {fault}"))
}

fn buffers(packed: &dyn Array, rows: usize) -> Result<(Views, Option<NullBuffer>)> {
    let (buffers, nulls) = Strings::new(packed, rows)?;
    Ok((buffers.into_views()?, nulls))
}

fn unpack(function: &str, packed: &dyn Array, element: DataType) -> Result<ArrayRef> {
    let list_type = unpack_type(function, packed.data_type(), element.clone())?;
    let rows = packed.len();
    let (buffers, nulls) = buffers(packed, rows)?;
    let mut counts = vec![0; rows];
    for row in rows_of(rows, nulls.as_ref()) {
        let strings = PackedStrings::open(buffers.piece(row).bytes());
        counts[row] = strings.map_err(bad(function))?.len();
    }
    let total = counts.iter().sum();
    Lists::check_elements(total)?;

    let mut views = Vec::with_capacity(total);
    with_isa!(_ => 'rows: {
        for row in rows_of(rows, nulls.as_ref()) {
            let appended = append_views(buffers.piece(row), buffers.place(row), &element, &mut views);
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
    with_isa!(_ => append_views(Piece::whole(&packed), 0, element, &mut views))
        .map_err(|fault| failed(reader::NAME, fault))?;
    // SAFETY: `append_views` made the views from this buffer, and checked text for UTF-8.
    Ok(unsafe { Views::new_unchecked(views, [packed].into()).into_array_unchecked(element, None) })
}

/// Checks the whole buffer, whose bytes are at `place`, and appends a view of each string.
#[inline(always)]
fn append_views(
    packed: Piece,
    place: u64,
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
        *view = packed.part_view(place, span);
    }
    Ok(())
}

fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}

fn get(function: &str, packed: &dyn Datum, idx: &dyn Datum, element: DataType) -> Result<ArrayRef> {
    let rows = row_count(function, &[packed, idx])?;
    let (packed, idx) = (packed.get().0, idx.get().0);
    check_get(function, packed.data_type(), idx.data_type())?;
    let ((buffers, nulls), idx) = (buffers(packed, rows)?, Integers::new(idx, rows)?);
    let view = |row: usize| {
        let packed = buffers.piece(row);
        let strings = PackedStrings::open(packed.bytes())?;
        let Some(index) = usize::try_from(idx.values[row])
            .ok()
            .filter(|i| *i < strings.len())
        else {
            return Ok(None);
        };
        let span = strings.span(index..index + 1)?;
        if element == Utf8View && !is_utf8(&packed.bytes()[span.clone()]) {
            return Err(Fault::Utf8 { index });
        }
        Ok(Some(packed.part_view(buffers.place(row), span)))
    };
    let (mut views, mut found) = (vec![0; rows], vec![false; rows]);
    for row in rows_of(
        rows,
        NullBuffer::union(nulls.as_ref(), idx.nulls.as_ref()).as_ref(),
    ) {
        if let Some(view) = view(row).map_err(bad(function))? {
            (views[row], found[row]) = (view, true);
        }
    }
    let nulls = Some(NullBuffer::from(found)).filter(|nulls| nulls.null_count() > 0);
    // SAFETY: each view is empty or a checked part of a string in these buffers; text is UTF-8.
    Ok(unsafe {
        Views::new_unchecked(views, buffers.buffers()).into_array_unchecked(&element, nulls)
    })
}
