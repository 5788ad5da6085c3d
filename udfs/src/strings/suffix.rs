//! `str_suffix`.

use datafusion::logical_expr::Expr;
use ragged_kernels::strings;

use super::parameters::{LENGTH, S};

use crate::help::Help;
use crate::scalar::ScalarFunction;

pub(crate) static STR_SUFFIX: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_suffix",
        description: "The last bytes of a string. On text, the most that splits no character.",
        parameters: &[S, LENGTH],
        required: 1,
        advice: &[],
        example: "SELECT str_suffix('aé€', 4); -- €",
    },
    default: Some(|| 3_i64.into()),
    result_type: |call| strings::str_suffix_type(&call.data[0], &call.data[1]),
    invoke: |call| strings::str_suffix(&call.data[0], &call.data[1]),
};

/// The last `length` bytes of `s`; on text, the most that splits no character.
pub fn str_suffix(s: Expr, length: Expr) -> Expr {
    STR_SUFFIX.udf().call(vec![s, length])
}
