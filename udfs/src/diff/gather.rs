//! `list_gather`.

use datafusion::logical_expr::Expr;
use ragged_kernels::diff;

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static LIST_GATHER: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_gather",
        description: "The elements of a list at the given positions; NULL where one is out of range.",
        parameters: &[
            Parameter::new("values", Kind::Data, "A list."),
            Parameter::new(
                "idx",
                Kind::Data,
                "A list of positions. They are 0-based, unlike SQL's list[i].",
            ),
        ],
        required: 2,
        advice: &[],
        example: "SELECT list_gather(['a', 'b', 'c'], [2, 0]); -- [c, a]",
    },
    default: None,
    result_type: |call| diff::list_gather_type(&call.data[0], &call.data[1]),
    invoke: |call| diff::list_gather(&call.data[0], &call.data[1]),
};

/// The elements of `values` at the positions `idx`; NULL where one is out of range.
pub fn list_gather(values: Expr, idx: Expr) -> Expr {
    LIST_GATHER.udf().call(vec![values, idx])
}
