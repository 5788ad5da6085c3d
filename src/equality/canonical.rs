//! Values in `x`'s type, as bytes that are equal exactly when the values are.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType;

use super::comparable::Family;
use super::exact;
use crate::error::Result;
use crate::layout::{Strings, decode, logical};

pub(crate) fn key_width(data_type: &DataType) -> usize {
    match logical(data_type) {
        DataType::Null | DataType::Boolean => 4,
        other => other.primitive_width().unwrap_or(16).clamp(4, 16),
    }
}

/// Values in a form where equal bytes mean equal elements.
pub(crate) enum Canonical {
    /// Values of `width` bytes each.
    Fixed {
        bytes: Buffer,
        width: usize,
    },
    Strings(Strings),
}

pub(crate) struct Elements<V> {
    pub(crate) values: V,
    pub(crate) nulls: Option<NullBuffer>,
    /// Clear for an element that equals nothing. Meaningless for a NULL one.
    pub(crate) matchable: Option<BooleanBuffer>,
}

impl Elements<Canonical> {
    /// Of values that are no lists or structs, unless `target` is the type Null.
    pub(super) fn flat(array: &dyn Array, target: &DataType) -> Result<Self> {
        let (len, target) = (array.len(), logical(target));
        let fixed = |bytes, width| Canonical::Fixed { bytes, width };
        let (values, matchable) = match (Family::of(array.data_type()), Family::of(target)) {
            (Some(Family::Null), _) | (_, Some(Family::Null)) => {
                let zeros = fixed(vec![0_u128; len].into(), key_width(target));
                (zeros, Some(BooleanBuffer::new_unset(len)))
            }
            (Some(Family::String), _) => (Canonical::Strings(Strings::new(array, len)?.0), None),
            (Some(Family::Boolean), _) => {
                let array = decode(array)?;
                let bytes = array.as_boolean().values().iter().map(u8::from).collect();
                (fixed(bytes, 1), None)
            }
            (Some(Family::Interval(_)), _) => (
                fixed(exact::value_bytes(&decode(array)?), exact::width(target)),
                None,
            ),
            _ => {
                let (array, width): (ArrayRef, _) = (decode(array)?, exact::width(target));
                if exact::same_bits(array.data_type(), target) {
                    (fixed(exact::value_bytes(&array), width), None)
                } else {
                    let (bytes, exact) = exact::convert(&array, target);
                    (fixed(bytes, width), Some(exact))
                }
            }
        };
        Ok(Self::new(array, values, matchable))
    }

    pub(super) fn new(
        array: &dyn Array,
        values: Canonical,
        matchable: Option<BooleanBuffer>,
    ) -> Self {
        Self {
            values,
            nulls: array.logical_nulls().filter(|n| n.null_count() > 0),
            matchable: matchable.filter(|m| m.count_set_bits() < array.len()),
        }
    }
}
