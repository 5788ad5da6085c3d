//! `list_diff` and `list_diff_idx` on lists, and `FROM list_diff` on relations.

use datafusion::error::Result;
use datafusion::logical_expr::{Expr, lit};
use datafusion::prelude::DataFrame;
use ragged_kernels::diff::{self, IdxType, Repeats, TableDiffOptions};

use super::constant::{hashed, repeats};
use super::operator::{DiffOptions, on_frames, prepare};
use super::parameters::{IDX_TYPE, RELATIONS, REPEATS, X, Y};
use crate::help::Help;
use crate::options::option_text;
use crate::scalar::ScalarFunction;
use crate::table::function::TableFunction;

pub(crate) static LIST_DIFF: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_diff",
        description: "The elements of list x that are not in list y, order and duplicates kept. \
            Equality is exact, NaN is never removed, and a NULL element stays unless y holds one.",
        parameters: &[X, Y, REPEATS],
        required: 2,
        advice: &[],
        example: "SELECT list_diff([8, 3, 8, 5], [3]); -- [8, 8, 5]",
    },
    default: None,
    result_type: |call| diff::list_diff_type(&call.data[0], &call.data[1]),
    invoke: |call| match hashed(call)? {
        Some(y) => y.list_diff(&call.data[0].array),
        None => diff::list_diff_with_repeats(&call.data[0], &call.data[1], repeats(call)?),
    },
};

pub(crate) static LIST_DIFF_IDX: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_diff_idx",
        description: "The positions in x of the elements that list_diff keeps. They are 0-based, \
            unlike SQL's list[i]: pass them to list_gather.",
        parameters: &[X, Y, IDX_TYPE, REPEATS],
        required: 2,
        advice: &[],
        example: "SELECT list_diff_idx([8, 3, 8, 5], [3]); -- [0, 2, 3]",
    },
    default: None,
    result_type: |call| {
        let idx_type = call.options.choice("idx_type")?.unwrap_or_default();
        diff::list_diff_idx_type(&call.data[0], &call.data[1], idx_type)
    },
    invoke: |call| {
        let idx_type = call.options.choice("idx_type")?.unwrap_or_default();
        match hashed(call)? {
            Some(y) => y.list_diff_idx(&call.data[0].array, idx_type),
            None => diff::list_diff_idx_with_repeats(
                &call.data[0],
                &call.data[1],
                idx_type,
                repeats(call)?,
            ),
        }
    },
};

pub(crate) static TABLE_DIFF: TableFunction = TableFunction {
    help: Help {
        name: "list_diff",
        description: "The rows of x whose first column is not in y: value, idx (0-based), then \
            x's further columns. x streams and only y is held.",
        parameters: RELATIONS,
        required: 2,
        advice: &[],
        example: "SELECT idx FROM list_diff((SELECT * FROM range(3)), [0, 1]); -- 2",
    },
    prepare: |options| prepare(TableDiffOptions::default(), options),
};

/// The elements of list `x` that are not in list `y`, order and duplicates kept.
pub fn list_diff(x: Expr, y: Expr) -> Expr {
    LIST_DIFF.udf().call(vec![x, y])
}

/// The positions in `x` of the elements that [`list_diff`] keeps.
pub fn list_diff_idx(x: Expr, y: Expr, idx_type: IdxType) -> Expr {
    LIST_DIFF_IDX
        .udf()
        .call(vec![x, y, lit(option_text(idx_type))])
}

/// As [`list_diff`], where `repeats` says how many elements of `x` one of `y` matches.
pub fn list_diff_with_repeats(x: Expr, y: Expr, repeats: Repeats) -> Expr {
    LIST_DIFF.udf().call(vec![x, y, lit(option_text(repeats))])
}

/// The positions in `x` of the elements that [`list_diff_with_repeats`] keeps.
pub fn list_diff_idx_with_repeats(x: Expr, y: Expr, idx_type: IdxType, repeats: Repeats) -> Expr {
    let (idx_type, repeats) = (option_text(idx_type), option_text(repeats));
    LIST_DIFF_IDX
        .udf()
        .call(vec![x, y, lit(idx_type), lit(repeats)])
}

/// The rows of `x` whose first column is not in `y`'s only one: `value`, `idx`, and `x`'s further
/// columns. If `x` ends in a sort, `idx` counts in that order.
pub fn table_diff(
    x: DataFrame,
    y: DataFrame,
    options: impl Into<DiffOptions>,
) -> Result<DataFrame> {
    on_frames(&TABLE_DIFF, [x, y], options.into())
}
