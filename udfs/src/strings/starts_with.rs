//! `str_starts_with`.

use std::sync::Arc;

use datafusion::logical_expr::Expr;
use ragged_kernels::strings;

use super::parameters::S;

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static STR_STARTS_WITH: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_starts_with",
        description: "Whether a string begins with the given bytes. No character is special.",
        parameters: &[S, Parameter::new("prefix", Kind::Data, "Text or bytes.")],
        required: 2,
        advice: &[],
        example: "SELECT str_starts_with('user/ada', 'user/'); -- true",
    },
    default: None,
    result_type: |call| strings::str_starts_with_type(&call.data[0], &call.data[1]),
    invoke: |call| {
        Ok(Arc::new(strings::str_starts_with(
            &call.data[0],
            &call.data[1],
        )?))
    },
};

/// Whether `s` begins with the bytes of `prefix`.
pub fn str_starts_with(s: Expr, prefix: Expr) -> Expr {
    STR_STARTS_WITH.udf().call(vec![s, prefix])
}
