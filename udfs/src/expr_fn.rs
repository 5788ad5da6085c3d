//! An expression builder for each scalar function. They work without [`crate::register_all`].
//!
//! Positions are 0-based.

use datafusion::logical_expr::{Expr, lit};

use crate::help::option_text;
use crate::scalar::{diff, packed, strings};
use crate::{Axis, IdxType, JoinOptions};

/// The elements of list `x` that are not in list `y`, order and duplicates kept.
pub fn list_diff(x: Expr, y: Expr) -> Expr {
    diff::LIST_DIFF.udf().call(vec![x, y])
}

/// The positions in `x` of the elements that [`list_diff`] keeps.
pub fn list_diff_idx(x: Expr, y: Expr, idx_type: IdxType) -> Expr {
    diff::LIST_DIFF_IDX
        .udf()
        .call(vec![x, y, lit(option_text(idx_type))])
}

/// The elements of `values` at the positions `idx`; NULL where one is out of range.
pub fn list_gather(values: Expr, idx: Expr) -> Expr {
    diff::LIST_GATHER.udf().call(vec![values, idx])
}

/// The first `length` bytes of `s`; on text, the most that splits no character.
pub fn str_prefix(s: Expr, length: Expr) -> Expr {
    strings::STR_PREFIX.udf().call(vec![s, length])
}

/// The last `length` bytes of `s`; on text, the most that splits no character.
pub fn str_suffix(s: Expr, length: Expr) -> Expr {
    strings::STR_SUFFIX.udf().call(vec![s, length])
}

/// Whether `s` begins with the bytes of `prefix`.
pub fn str_starts_with(s: Expr, prefix: Expr) -> Expr {
    strings::STR_STARTS_WITH.udf().call(vec![s, prefix])
}

/// Whether `s` ends with the bytes of `suffix`.
pub fn str_ends_with(s: Expr, suffix: Expr) -> Expr {
    strings::STR_ENDS_WITH.udf().call(vec![s, suffix])
}

/// A list joined into a string, or a list of lists into a list of strings.
pub fn str_join(values: Expr, delimiter: Expr, options: JoinOptions) -> Expr {
    let (style, axis) = (
        option_text(options.style),
        i64::from(options.axis == Axis::Columns),
    );
    strings::STR_JOIN
        .udf()
        .call(vec![values, delimiter, lit(style), lit(axis)])
}

/// A list of text or bytes as one packed buffer.
pub fn str_pack(strings: Expr) -> Expr {
    packed::STR_PACK.udf().call(vec![strings])
}

/// The strings of a packed buffer, as a list of text.
pub fn str_unpack(packed: Expr) -> Expr {
    packed::STR_UNPACK.udf().call(vec![packed])
}

/// The strings of a packed buffer, as a list of bytes.
pub fn str_unpack_bytes(packed: Expr) -> Expr {
    packed::STR_UNPACK_BYTES.udf().call(vec![packed])
}

/// The number of strings in a packed buffer.
pub fn packed_count(packed: Expr) -> Expr {
    packed::PACKED_COUNT.udf().call(vec![packed])
}

/// String `idx` of a packed buffer as text; NULL if out of range.
pub fn packed_get(packed: Expr, idx: Expr) -> Expr {
    packed::PACKED_GET.udf().call(vec![packed, idx])
}

/// String `idx` of a packed buffer as bytes; NULL if out of range.
pub fn packed_get_bytes(packed: Expr, idx: Expr) -> Expr {
    packed::PACKED_GET_BYTES.udf().call(vec![packed, idx])
}
