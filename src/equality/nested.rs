//! Lists and structs as strings that are equal exactly when the values are.
//!
//! A value is a byte that tells NULL apart, then its contents: a list's length and elements, a
//! struct's fields in `x`'s order, a string's length and bytes, or a number's canonical bytes.
//! `arrow-row` would not do: it orders floats totally, and cannot mix types.

use std::ops::Range;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::canonical::{Canonical, Elements};
use crate::error::Result;
use crate::layout::{
    Lists, Offsets, StringRows, Strings, check_expansion, decode, element_field, logical,
    with_strings,
};

/// Each value's encoding, and whether it can equal anything.
pub(crate) fn encode(array: &dyn Array, target: &DataType) -> Result<(Strings, BooleanBuffer)> {
    let encoded = Encoded::of(array, target)?;
    let strings = Strings::Large(Offsets::new(encoded.offsets, encoded.bytes));
    Ok((strings, encoded.matchable.into()))
}

struct Encoded {
    offsets: Vec<i64>,
    bytes: Vec<u8>,
    matchable: Vec<bool>,
}

impl Encoded {
    fn of(array: &dyn Array, target: &DataType) -> Result<Self> {
        let target = logical(target);
        let untyped = target.is_null() || logical(array.data_type()).is_null();
        match (target, element_field(target)) {
            (DataType::Struct(fields), _) if !untyped => {
                let array = decode(array)?;
                let columns = fields.iter().filter_map(|field| {
                    let column = array.as_struct().column_by_name(field.name())?;
                    Some(Self::of(column, field.data_type()))
                });
                let columns = columns.collect::<Result<Vec<_>>>()?;
                Ok(Self::write(&array, |row, bytes| {
                    columns
                        .iter()
                        .all(|column| column.append_to(row..row + 1, bytes))
                }))
            }
            (_, Some(field)) if !untyped => {
                let lists = Lists::new(array, array.len())?;
                let elements = Self::of(&lists.elements, field.data_type())?;
                let size =
                    |span: &Range<usize>| elements.offsets[span.end] - elements.offsets[span.start];
                let sizes = lists.spans.iter().map(|span| size(span) as usize);
                check_expansion(sizes.fold(0, usize::saturating_add), elements.bytes.len())?;
                Ok(Self::write(array, |row, bytes| {
                    bytes.extend(lists.spans[row].len().to_le_bytes());
                    elements.append_to(lists.spans[row].clone(), bytes)
                }))
            }
            _ => {
                let leaves = Elements::flat(array, target)?;
                if let Canonical::Strings(Strings::Views(views)) = &leaves.values {
                    check_expansion(
                        views.total_size(0..array.len()),
                        array.get_buffer_memory_size(),
                    )?;
                }
                Ok(Self::write(array, |row, out| {
                    match &leaves.values {
                        Canonical::Fixed { bytes, width } => {
                            out.extend_from_slice(&bytes[row * width..][..*width]);
                        }
                        Canonical::Strings(strings) => {
                            let bytes =
                                with_strings!(strings, strings => strings.value(row).bytes());
                            out.extend(bytes.len().to_le_bytes());
                            out.extend_from_slice(bytes);
                        }
                    }
                    leaves.matchable.as_ref().is_none_or(|m| m.value(row))
                }))
            }
        }
    }

    /// `contents` writes a row that is not NULL, and tells whether it can equal anything.
    fn write(array: &dyn Array, contents: impl Fn(usize, &mut Vec<u8>) -> bool) -> Self {
        let nulls = array.logical_nulls();
        let mut encoded = Self {
            offsets: Vec::with_capacity(array.len() + 1),
            bytes: Vec::new(),
            matchable: Vec::with_capacity(array.len()),
        };
        encoded.offsets.push(0);
        for row in 0..array.len() {
            let null = nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
            let start = encoded.bytes.len();
            encoded.bytes.push(u8::from(null));
            let matchable = null || contents(row, &mut encoded.bytes);
            if !matchable {
                // No matchable value starts with this byte, whatever `contents` left unwritten.
                encoded.bytes[start] = 2;
            }
            encoded.matchable.push(matchable);
            encoded.offsets.push(encoded.bytes.len() as i64);
        }
        encoded
    }

    fn append_to(&self, rows: Range<usize>, bytes: &mut Vec<u8>) -> bool {
        let span = self.offsets[rows.start] as usize..self.offsets[rows.end] as usize;
        bytes.extend_from_slice(&self.bytes[span]);
        self.matchable[rows].iter().all(|matchable| *matchable)
    }
}
