//! The positions of kept elements.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType};

use super::mask::Mask;
use crate::error::{Result, choose, failed};
use crate::simd::{SET_BITS, with_isa};

/// The integer type of positions. Parses from `int32` and `int64`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum IdxType {
    /// A position past `i32::MAX` is an error.
    Int32,
    /// The default.
    #[default]
    Int64,
}

impl IdxType {
    pub(super) fn data_type(self) -> DataType {
        match self {
            Self::Int32 => DataType::Int32,
            Self::Int64 => DataType::Int64,
        }
    }
}

impl FromStr for IdxType {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "idx_type",
            text,
            &[("int64", Self::Int64), ("int32", Self::Int32)],
        )
    }
}

/// The positions of the kept elements within each of `spans`, counted from `first`.
pub(super) fn positions(
    function: &str,
    kept: &Mask,
    spans: &[Range<usize>],
    first: usize,
    idx_type: IdxType,
) -> Result<ArrayRef> {
    if idx_type == IdxType::Int64 {
        return Ok(collect::<Int64Type>(kept, spans, first));
    }
    let fitting = (i32::MAX as usize + 1).saturating_sub(first);
    for span in spans.iter().filter(|span| span.len() > fitting) {
        let ranks = kept.ranks([span.start + fitting, span.end].into_iter());
        if ranks[0] != ranks[1] {
            let fault = "a position does not fit `idx_type` 'int32'; use 'int64'";
            return Err(failed(function, fault));
        }
    }
    Ok(collect::<Int32Type>(kept, spans, first))
}

fn collect<T: ArrowPrimitiveType>(kept: &Mask, spans: &[Range<usize>], first: usize) -> ArrayRef {
    /// Elements to a step. Most short lists take one or two, which the branch predictor can learn.
    const STEP: usize = 48;
    let count = kept.count();
    let mut out = vec![T::Native::default(); count + 8];
    with_isa!(_ => {
        let (out, mut filled) = (out.as_mut_slice(), 0);
        for span in spans {
            for start in span.clone().step_by(STEP) {
                let bytes = kept.get(start..span.end).to_le_bytes();
                for (i, byte) in bytes[..STEP / 8].iter().enumerate() {
                    let base = first + (start - span.start) + 8 * i;
                    let positions = SET_BITS[usize::from(*byte)];
                    let positions = positions.map(|bit| T::Native::usize_as(base + usize::from(bit)));
                    out[filled..filled + 8].copy_from_slice(&positions);
                    filled += byte.count_ones() as usize;
                }
            }
        }
    });
    out.truncate(count);
    Arc::new(PrimitiveArray::<T>::new(out.into(), None))
}
