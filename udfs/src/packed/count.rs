//! `packed_count`.

use std::sync::Arc;

use datafusion::logical_expr::Expr;
use ragged_kernels::packed;

use super::parameters::PACKED;

use crate::help::Help;
use crate::scalar::ScalarFunction;

pub(crate) static PACKED_COUNT: ScalarFunction = ScalarFunction {
    help: Help {
        name: "packed_count",
        description: "The number of strings in a packed buffer, in constant time.",
        parameters: &[PACKED],
        required: 1,
        advice: &[],
        example: "SELECT packed_count(str_pack(['a', 'b'])); -- 2",
    },
    default: None,
    result_type: |call| packed::packed_count_type(&call.data[0]),
    invoke: |call| Ok(Arc::new(packed::packed_count(&call.data[0].array)?)),
};

/// The number of strings in a packed buffer.
pub fn packed_count(packed: Expr) -> Expr {
    PACKED_COUNT.udf().call(vec![packed])
}
