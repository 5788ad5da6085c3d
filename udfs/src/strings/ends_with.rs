//! `str_ends_with`.

use std::sync::Arc;

use datafusion::logical_expr::Expr;
use ragged_kernels::strings;

use super::parameters::S;

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static STR_ENDS_WITH: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_ends_with",
        description: "Whether a string ends with the given bytes. No character is special.",
        parameters: &[S, Parameter::new("suffix", Kind::Data, "Text or bytes.")],
        required: 2,
        advice: &[],
        example: "SELECT str_ends_with('data.json', '.json'); -- true",
    },
    default: None,
    result_type: |call| strings::str_ends_with_type(&call.data[0], &call.data[1]),
    invoke: |call| {
        Ok(Arc::new(strings::str_ends_with(
            &call.data[0],
            &call.data[1],
        )?))
    },
};

/// Whether `s` ends with the bytes of `suffix`.
pub fn str_ends_with(s: Expr, suffix: Expr) -> Expr {
    STR_ENDS_WITH.udf().call(vec![s, suffix])
}
