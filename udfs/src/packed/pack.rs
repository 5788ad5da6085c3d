//! `str_pack`.

use datafusion::logical_expr::Expr;
use ragged_kernels::packed;

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static STR_PACK: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_pack",
        description: "A list of strings as one buffer in TensorFlow Lite's string tensor layout.",
        parameters: &[Parameter::new(
            "strings",
            Kind::Data,
            "A list of text or bytes, with no NULL element.",
        )],
        required: 1,
        advice: &[],
        example: "SELECT str_pack(['a']); -- 010000000c0000000d00000061",
    },
    default: None,
    result_type: |call| packed::str_pack_type(&call.data[0]),
    invoke: |call| packed::str_pack(&call.data[0].array),
};

/// A list of text or bytes as one packed buffer.
pub fn str_pack(strings: Expr) -> Expr {
    STR_PACK.udf().call(vec![strings])
}
