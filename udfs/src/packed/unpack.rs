//! `str_unpack` and `str_unpack_bytes`.

use datafusion::logical_expr::Expr;
use ragged_kernels::packed;

use super::parameters::PACKED;

use crate::help::Help;
use crate::scalar::ScalarFunction;

pub(crate) static STR_UNPACK: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_unpack",
        description: "The strings of a packed buffer, as a list of text.",
        parameters: &[PACKED],
        required: 1,
        advice: &[],
        example: "SELECT str_unpack(str_pack(['a', 'b'])); -- [a, b]",
    },
    default: None,
    result_type: |call| packed::str_unpack_type(&call.data[0]),
    invoke: |call| packed::str_unpack(&call.data[0].array),
};

/// The strings of a packed buffer, as a list of text.
pub fn str_unpack(packed: Expr) -> Expr {
    STR_UNPACK.udf().call(vec![packed])
}

pub(crate) static STR_UNPACK_BYTES: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_unpack_bytes",
        description: "The strings of a packed buffer, as a list of bytes.",
        parameters: &[PACKED],
        required: 1,
        advice: &[],
        example: "SELECT str_unpack_bytes(str_pack([X'ff'])); -- [ff]",
    },
    default: None,
    result_type: |call| packed::str_unpack_bytes_type(&call.data[0]),
    invoke: |call| packed::str_unpack_bytes(&call.data[0].array),
};

/// The strings of a packed buffer, as a list of bytes.
pub fn str_unpack_bytes(packed: Expr) -> Expr {
    STR_UNPACK_BYTES.udf().call(vec![packed])
}
