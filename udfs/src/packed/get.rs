//! `packed_get` and `packed_get_bytes`.

use datafusion::logical_expr::Expr;
use ragged_kernels::packed;

use super::parameters::PACKED;

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

const IDX: Parameter = Parameter::new(
    "idx",
    Kind::Integers,
    "A position. It is 0-based, unlike SQL's list[i].",
);

pub(crate) static PACKED_GET: ScalarFunction = ScalarFunction {
    help: Help {
        name: "packed_get",
        description: "One string of a packed buffer as text, in constant time; NULL if out of range.",
        parameters: &[PACKED, IDX],
        required: 2,
        advice: &[],
        example: "SELECT packed_get(str_pack(['a', 'b']), 1); -- b",
    },
    default: None,
    result_type: |call| packed::packed_get_type(&call.data[0], &call.data[1]),
    invoke: |call| packed::packed_get(&call.data[0], &call.data[1]),
};

/// String `idx` of a packed buffer as text; NULL if out of range.
pub fn packed_get(packed: Expr, idx: Expr) -> Expr {
    PACKED_GET.udf().call(vec![packed, idx])
}

pub(crate) static PACKED_GET_BYTES: ScalarFunction = ScalarFunction {
    help: Help {
        name: "packed_get_bytes",
        description: "One string of a packed buffer as bytes, in constant time; NULL if out of range.",
        parameters: &[PACKED, IDX],
        required: 2,
        advice: &[],
        example: "SELECT packed_get_bytes(str_pack([X'ff']), 0); -- ff",
    },
    default: None,
    result_type: |call| packed::packed_get_bytes_type(&call.data[0], &call.data[1]),
    invoke: |call| packed::packed_get_bytes(&call.data[0], &call.data[1]),
};

/// String `idx` of a packed buffer as bytes; NULL if out of range.
pub fn packed_get_bytes(packed: Expr, idx: Expr) -> Expr {
    PACKED_GET_BYTES.udf().call(vec![packed, idx])
}
