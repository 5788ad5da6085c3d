//! `list_diff`, `list_diff_idx` and `list_gather`.

use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use ragged_kernels::diff::{self, ConstantDiff};

use super::Function;
use super::arguments::Values;
use crate::help::Help;

const X: (&str, &str) = ("x", "A list.");
pub(super) const Y: (&str, &str) = (
    "y",
    "The list to subtract. A constant is hashed once a query; to make one from a table, write \
     coalesce((SELECT array_agg(w) FROM stop), []).",
);
pub(crate) const IDX_TYPE: (&str, &str) = ("idx_type", "'int64' (the default) or 'int32'.");

pub(crate) static LIST_DIFF: Function = Function {
    help: Help {
        name: "list_diff",
        description: "The elements of list x that are not in list y, order and duplicates kept. \
            Equality is exact, NaN is never removed, and a NULL element stays unless y holds one.",
        parameters: &[X, Y],
        required: 2,
        example: "SELECT list_diff([8, 3, 8, 5], [3]); -- [8, 8, 5]",
    },
    data: 2,
    default: None,
    result_type: |call| diff::list_diff_type(&call.data[0], &call.data[1]),
    invoke: |call| match constant_y(call)? {
        Some(y) => y.list_diff(&call.data[0].array),
        None => diff::list_diff(&call.data[0], &call.data[1]),
    },
};

pub(crate) static LIST_DIFF_IDX: Function = Function {
    help: Help {
        name: "list_diff_idx",
        description: "The positions in x of the elements that list_diff keeps. They are 0-based, \
            unlike SQL's list[i]: pass them to list_gather.",
        parameters: &[X, Y, IDX_TYPE],
        required: 2,
        example: "SELECT list_diff_idx([8, 3, 8, 5], [3]); -- [0, 2, 3]",
    },
    data: 2,
    default: None,
    result_type: |call| {
        diff::list_diff_idx_type(&call.data[0], &call.data[1], call.options.idx_type)
    },
    invoke: |call| match constant_y(call)? {
        Some(y) => y.list_diff_idx(&call.data[0].array, call.options.idx_type),
        None => diff::list_diff_idx(&call.data[0], &call.data[1], call.options.idx_type),
    },
};

pub(crate) static LIST_GATHER: Function = Function {
    help: Help {
        name: "list_gather",
        description: "The elements of a list at the given positions; NULL where one is out of range.",
        parameters: &[
            ("values", "A list."),
            (
                "idx",
                "A list of positions. They are 0-based, unlike SQL's list[i].",
            ),
        ],
        required: 2,
        example: "SELECT list_gather(['a', 'b', 'c'], [2, 0]); -- [c, a]",
    },
    data: 2,
    default: None,
    result_type: |call| diff::list_gather_type(&call.data[0], &call.data[1]),
    invoke: |call| diff::list_gather(&call.data[0], &call.data[1]),
};

fn constant_y(call: &Values) -> Result<Option<Arc<ConstantDiff>>, ArrowError> {
    let (x, y) = (&call.data[0], &call.data[1]);
    y.constant
        .then(|| call.constants.get(x.array.data_type(), &y.array))
        .transpose()
}
