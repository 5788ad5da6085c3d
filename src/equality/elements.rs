//! The elements of either argument as keys of `x`'s type.
//!
//! Only `y` is ever converted. A value that `x`'s type cannot hold equals nothing in `x`, so it is
//! marked and left out, never rounded.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::{BooleanBuffer, Buffer, ScalarBuffer};
use arrow_schema::DataType;

use super::canonical::{Canonical, Elements};
use super::comparable::Family;
use super::nested;
use crate::error::Result;
use crate::hash::Keys;
use crate::layout::{Offsets, Strings, is_string};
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

impl Elements<Canonical> {
    /// The type of `array` is comparable with `target`.
    pub(crate) fn canonical(array: &dyn Array, target: &DataType) -> Result<Self> {
        let is_nested = matches!(
            Family::of(array.data_type()),
            Some(Family::List | Family::Struct)
        );
        if !is_nested || Family::of(target) == Some(Family::Null) {
            return Self::flat(array, target);
        }
        let (strings, matchable) = nested::encode(array, target)?;
        Ok(Self::new(
            array,
            Canonical::Strings(strings),
            Some(matchable),
        ))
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
