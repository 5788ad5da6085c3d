//! The type in which nodes come out.

use arrow_array::{Array, ArrayRef};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::DataType::{self, *};

use crate::error::{Result, failed, invalid, wrong_type};
use crate::layout::{decode, is_string, is_text, logical};

/// The one type that holds every Int64 and every UInt64.
pub(super) const WIDE: DataType = Decimal128(20, 0);

/// The smallest type that holds every value of both columns exactly.
pub(super) fn common_type(function: &str, from: &DataType, to: &DataType) -> Result<DataType> {
    let (a, b) = (logical(from), logical(to));
    if let Some(other) = [a, b]
        .into_iter()
        .find(|t| !t.is_integer() && !is_string(t))
    {
        return Err(wrong_type(
            function,
            "edges",
            "pairs of integers, text or bytes",
            other,
        ));
    }
    Ok(match (a, b) {
        (Null, only) | (only, Null) => only.clone(),
        _ if a == b => a.clone(),
        _ if a.is_integer() && b.is_integer() => common_integer(a, b),
        _ if is_string(a) && is_string(b) => common_string(a, b),
        _ => {
            let fault = format!(
                "the first two columns of `edges` are {from} and {to}, which have no exact common \
                 type; cast one to the other's type"
            );
            return Err(invalid(function, fault));
        }
    })
}

fn common_integer(a: &DataType, b: &DataType) -> DataType {
    let signed = a.is_signed_integer() || b.is_signed_integer();
    let width = |t: &DataType| {
        t.primitive_width().unwrap_or(0) << usize::from(signed && t.is_unsigned_integer())
    };
    match (width(a).max(width(b)), signed) {
        (2, true) => Int16,
        (4, true) => Int32,
        (8, true) => Int64,
        (2, false) => UInt16,
        (4, false) => UInt32,
        (8, false) => UInt64,
        _ => WIDE,
    }
}

fn common_string(a: &DataType, b: &DataType) -> DataType {
    let either = |types: [DataType; 2]| types.contains(a) || types.contains(b);
    let [text, bytes] = if either([Utf8View, BinaryView]) {
        [Utf8View, BinaryView]
    } else if either([LargeUtf8, LargeBinary]) {
        [LargeUtf8, LargeBinary]
    } else {
        [Utf8, Binary]
    };
    if is_text(a) && is_text(b) {
        text
    } else {
        bytes
    }
}

/// Checks that values of `given` can be nodes of `node_type`, if they fit.
pub(super) fn check_nodes(
    function: &str,
    argument: &str,
    given: &DataType,
    node_type: &DataType,
) -> Result<()> {
    let plain = logical(given);
    let (accepted, fits) = match node_type {
        Null => ("NULL", false),
        text if is_text(text) => ("text", is_text(plain)),
        bytes if is_string(bytes) => ("text or bytes", is_string(plain)),
        _ => ("integers", plain.is_integer() || *plain == WIDE),
    };
    if fits || plain.is_null() {
        return Ok(());
    }
    let accepted = format!("{accepted}, like the graph's nodes");
    Err(wrong_type(function, argument, &accepted, given))
}

/// `values` as integers of `node_type`, or an error if one does not fit.
pub(super) fn cast_integers(
    function: &str,
    values: &dyn Array,
    node_type: &DataType,
) -> Result<ArrayRef> {
    let options = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    cast_with_options(&decode(values)?, node_type, &options).map_err(|cause| {
        failed(
            function,
            format_args!("a source does not fit the nodes' type {node_type}: {cause}"),
        )
    })
}
