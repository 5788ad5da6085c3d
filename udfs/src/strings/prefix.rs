//! `str_prefix`.

use datafusion::logical_expr::Expr;
use ragged_kernels::strings;

use super::parameters::{LENGTH, S};

use crate::help::Help;
use crate::scalar::ScalarFunction;

pub(crate) static STR_PREFIX: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_prefix",
        description: "The first bytes of a string. On text, the most that splits no character.",
        parameters: &[S, LENGTH],
        required: 1,
        advice: &[],
        example: "SELECT str_prefix('aé€', 5); -- aé",
    },
    default: Some(|| 3_i64.into()),
    result_type: |call| strings::str_prefix_type(&call.data[0], &call.data[1]),
    invoke: |call| strings::str_prefix(&call.data[0], &call.data[1]),
};

/// The first `length` bytes of `s`; on text, the most that splits no character.
pub fn str_prefix(s: Expr, length: Expr) -> Expr {
    STR_PREFIX.udf().call(vec![s, length])
}
