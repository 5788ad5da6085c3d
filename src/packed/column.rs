//! A column of packed buffers, as each function reads it.

use arrow_array::Array;
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};

use super::reader::Fault;
use crate::error::{Result, failed, wrong_type};
use crate::layout::{Strings, Views, is_bytes, logical};

pub(super) fn check_packed(function: &str, packed: &DataType) -> Result<()> {
    match is_bytes(packed) || logical(packed).is_null() {
        true => Ok(()),
        false => Err(wrong_type(function, "packed", "bytes", packed)),
    }
}

pub(super) fn bad(function: &str) -> impl Fn(Fault) -> ArrowError {
    move |fault| failed(function, format_args!("bad buffer in `packed`: {fault}"))
}

pub(super) fn buffers(packed: &dyn Array, rows: usize) -> Result<(Views, Option<NullBuffer>)> {
    let (buffers, nulls) = Strings::new(packed, rows)?;
    Ok((buffers.into_views()?, nulls))
}

pub(super) fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}
