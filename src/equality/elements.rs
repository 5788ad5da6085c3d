//! The elements of either argument as keys of `x`'s type.
//!
//! Only `y` is ever converted. A value that `x`'s type cannot hold equals nothing in `x`, so it is
//! marked and left out, never rounded.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::comparable::Family;
use super::{exact, nested};
use crate::error::Result;
use crate::hash::Keys;
use crate::layout::{Offsets, Strings, decode, is_string, logical};
use crate::simd::Key;

/// Evaluates `$work` with `$key` naming the [`KeyType`] of elements of `$data_type`.
macro_rules! with_key_type {
    ($data_type:expr, $key:ident => $work:expr) => {
        match $crate::equality::key_width($data_type) {
            4 => {
                type $key = u32;
                $work
            }
            8 => {
                type $key = u64;
                $work
            }
            _ => {
                type $key = u128;
                $work
            }
        }
    };
}
pub(crate) use with_key_type;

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
    /// The type of `array` is comparable with `target`.
    pub(crate) fn canonical(array: &dyn Array, target: &DataType) -> Result<Self> {
        let (len, target) = (array.len(), logical(target));
        let fixed = |bytes, width| Canonical::Fixed { bytes, width };
        let (values, matchable) = match (Family::of(array.data_type()), Family::of(target)) {
            (Some(Family::Null), _) | (_, Some(Family::Null)) => {
                let zeros = fixed(vec![0_u128; len].into(), key_width(target));
                (zeros, Some(BooleanBuffer::new_unset(len)))
            }
            (Some(Family::String), _) => (Canonical::Strings(Strings::new(array, len)?.0), None),
            (Some(Family::List | Family::Struct), _) => {
                let (strings, matchable) = nested::encode(array, target)?;
                (Canonical::Strings(strings), Some(matchable))
            }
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
        Ok(Self {
            values,
            nulls: array.logical_nulls().filter(|n| n.null_count() > 0),
            matchable: matchable.filter(|m| m.count_set_bits() < len),
        })
    }
}

pub(crate) trait KeyType: Key {
    fn keys(values: Canonical, len: usize) -> Result<Keys<Self>>;
}

impl KeyType for u32 {
    fn keys(values: Canonical, len: usize) -> Result<Keys<Self>> {
        let Canonical::Fixed { bytes, width } = values else {
            unreachable!("strings have 16-byte keys")
        };
        Ok(Keys::exact(match width {
            1 => bytes.iter().map(|byte| u32::from(*byte)).collect(),
            2 => bytes
                .typed_data::<u16>()
                .iter()
                .map(|n| u32::from(*n))
                .collect(),
            _ => ScalarBuffer::new(bytes, 0, len),
        }))
    }
}

impl KeyType for u64 {
    fn keys(values: Canonical, len: usize) -> Result<Keys<Self>> {
        let Canonical::Fixed { bytes, .. } = values else {
            unreachable!("strings have 16-byte keys")
        };
        Ok(Keys::exact(words(bytes, len)))
    }
}

impl KeyType for u128 {
    fn keys(values: Canonical, len: usize) -> Result<Keys<Self>> {
        match values {
            Canonical::Fixed { bytes, width: 16 } => Ok(Keys::exact(words(bytes, len))),
            Canonical::Fixed { bytes, width } => {
                Keys::of_strings(Strings::Large(Offsets::fixed(bytes, len, width)))
            }
            Canonical::Strings(strings) => Keys::of_strings(strings),
        }
    }
}

/// Intervals are structs of narrower integers, and so may not be aligned for a word of their size.
fn words<K: Key>(bytes: Buffer, len: usize) -> ScalarBuffer<K> {
    match bytes.as_ptr().cast::<K>().is_aligned() {
        true => ScalarBuffer::new(bytes, 0, len),
        false => ScalarBuffer::new(Buffer::from_slice_ref(bytes.as_slice()), 0, len),
    }
}

impl<K: KeyType> Elements<Keys<K>> {
    pub(crate) fn keys(array: &dyn Array, target: &DataType) -> Result<Self> {
        let canonical = Elements::canonical(array, target)?;
        Ok(Self {
            values: K::keys(canonical.values, array.len())?,
            nulls: canonical.nulls,
            matchable: canonical.matchable,
        })
    }

    /// Passes the keys of `x` to `visit`, with the position of the first. Plain strings come a few at a
    /// time, since their words would otherwise push a set out of the core's cache before they are used.
    pub(crate) fn in_chunks(
        x: &dyn Array,
        target: &DataType,
        mut visit: impl FnMut(usize, Self),
    ) -> Result<()> {
        let is_plain = is_string(x.data_type()) && x.as_any_dictionary_opt().is_none();
        let chunk = if is_plain { 2048 } else { x.len().max(1) };
        for start in (0..x.len()).step_by(chunk) {
            visit(
                start,
                Self::keys(&x.slice(start, chunk.min(x.len() - start)), target)?,
            );
        }
        Ok(())
    }

    /// The elements that can remove a value from `x`, unless all can.
    pub(crate) fn usable(&self) -> Option<BooleanBuffer> {
        match (&self.nulls, &self.matchable) {
            (Some(nulls), Some(matchable)) => Some(nulls.inner() & matchable),
            (Some(nulls), None) => Some(nulls.inner().clone()),
            (None, matchable) => matchable.clone(),
        }
    }
}
