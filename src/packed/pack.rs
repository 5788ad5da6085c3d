//! `str_pack`.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::{header_size, write_header};
use crate::error::{Result, failed, wrong_type};
use crate::layout::{
    Cursor, Lists, Offsets, StringRows, Strings, check_output_size, element_field, is_string,
    rows_of, with_strings,
};
use crate::simd::with_isa;

const NAME: &str = "str_pack";

/// Each list of text or bytes as one packed buffer, in a BinaryView array.
///
/// A NULL element is an error. One call gives at most 2 GiB.
pub fn str_pack(strings: &dyn Array) -> Result<ArrayRef> {
    str_pack_type(strings.data_type())?;
    let lists = Lists::new(strings, strings.len())?;
    let (elements, nulls) = Strings::new(&lists.elements, lists.elements.len())?;
    if let Some(nulls) = nulls
        && lists
            .spans
            .iter()
            .cloned()
            .flatten()
            .any(|i| nulls.is_null(i))
    {
        return Err(failed(
            NAME,
            "`strings` holds a NULL element, which cannot be packed",
        ));
    }
    let packed = with_strings!(&elements, elements => with_isa!(_ => pack(&lists, elements)))?;
    Ok(Arc::new(packed.to_views().into_bytes(lists.nulls)))
}

/// BinaryView, if [`str_pack`] accepts this type.
pub fn str_pack_type(strings: &DataType) -> Result<DataType> {
    match element_field(strings) {
        Some(element) if is_string(element.data_type()) => Ok(DataType::BinaryView),
        _ => Err(wrong_type(
            NAME,
            "strings",
            "a list of text or bytes",
            strings,
        )),
    }
}

#[inline(always)]
fn pack(lists: &Lists, elements: &impl StringRows) -> Result<Offsets<i32>> {
    let rows = lists.spans.len();
    let mut size = 0;
    for row in rows_of(rows, lists.nulls.as_ref()) {
        let span = lists.spans[row].clone();
        size += header_size(span.len()) + elements.total_size(span);
        check_output_size(NAME, size)?;
    }
    let (mut offsets, mut bytes) = (
        vec![0; rows + 1],
        Vec::with_capacity(Cursor::capacity_for(size)),
    );
    for (row, span) in lists.spans.iter().enumerate() {
        if lists.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
            write_header(
                elements.ends(span.clone(), header_size(span.len()) as i32),
                &mut bytes,
            );
            elements.append_to(span.clone(), &mut bytes);
        }
        offsets[row + 1] = bytes.len() as i32;
    }
    Ok(Offsets::new(offsets, bytes))
}
