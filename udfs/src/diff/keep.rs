//! `list_keep` and `list_keep_idx` on lists, and `FROM list_keep` on relations.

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

pub(crate) static LIST_KEEP: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_keep",
        description: "The elements of list x that are in list y, order and duplicates kept. \
            They are exactly those that list_diff removes.",
        parameters: &[X, Y, REPEATS],
        required: 2,
        advice: &[],
        example: "SELECT list_keep([8, 3, 8, 5], [3]); -- [3]",
    },
    default: None,
    result_type: |call| diff::list_keep_type(&call.data[0], &call.data[1]),
    invoke: |call| match hashed(call)? {
        Some(y) => y.list_keep(&call.data[0].array),
        None => diff::list_keep_with_repeats(&call.data[0], &call.data[1], repeats(call)?),
    },
};

pub(crate) static LIST_KEEP_IDX: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_keep_idx",
        description: "The positions in x of the elements that list_keep keeps. They are 0-based, \
            unlike SQL's list[i]: pass them to list_gather.",
        parameters: &[X, Y, IDX_TYPE, REPEATS],
        required: 2,
        advice: &[],
        example: "SELECT list_keep_idx([8, 3, 8, 5], [3]); -- [1]",
    },
    default: None,
    result_type: |call| {
        let idx_type = call.options.choice("idx_type")?.unwrap_or_default();
        diff::list_keep_idx_type(&call.data[0], &call.data[1], idx_type)
    },
    invoke: |call| {
        let idx_type = call.options.choice("idx_type")?.unwrap_or_default();
        match hashed(call)? {
            Some(y) => y.list_keep_idx(&call.data[0].array, idx_type),
            None => diff::list_keep_idx_with_repeats(
                &call.data[0],
                &call.data[1],
                idx_type,
                repeats(call)?,
            ),
        }
    },
};

pub(crate) static TABLE_KEEP: TableFunction = TableFunction {
    help: Help {
        name: "list_keep",
        description: "The rows of x whose first column is in y: value, idx (0-based), then \
            x's further columns. x streams and only y is held.",
        parameters: RELATIONS,
        required: 2,
        advice: &[],
        example: "SELECT idx FROM list_keep((SELECT * FROM range(3)), [2, 7]); -- 2",
    },
    prepare: |options| prepare(TableDiffOptions::keep(), options),
};

/// The elements of list `x` that are in list `y`, order and duplicates kept.
pub fn list_keep(x: Expr, y: Expr) -> Expr {
    LIST_KEEP.udf().call(vec![x, y])
}

/// The positions in `x` of the elements that [`list_keep`] keeps.
pub fn list_keep_idx(x: Expr, y: Expr, idx_type: IdxType) -> Expr {
    LIST_KEEP_IDX
        .udf()
        .call(vec![x, y, lit(option_text(idx_type))])
}

/// As [`list_keep`], where `repeats` says how many elements of `x` one of `y` matches.
pub fn list_keep_with_repeats(x: Expr, y: Expr, repeats: Repeats) -> Expr {
    LIST_KEEP.udf().call(vec![x, y, lit(option_text(repeats))])
}

/// The positions in `x` of the elements that [`list_keep_with_repeats`] keeps.
pub fn list_keep_idx_with_repeats(x: Expr, y: Expr, idx_type: IdxType, repeats: Repeats) -> Expr {
    let (idx_type, repeats) = (option_text(idx_type), option_text(repeats));
    LIST_KEEP_IDX
        .udf()
        .call(vec![x, y, lit(idx_type), lit(repeats)])
}

/// The rows of `x` whose first column is in `y`'s only one: `value`, `idx`, and `x`'s further
/// columns. If `x` ends in a sort, `idx` counts in that order.
pub fn table_keep(
    x: DataFrame,
    y: DataFrame,
    options: impl Into<DiffOptions>,
) -> Result<DataFrame> {
    on_frames(&TABLE_KEEP, [x, y], options.into())
}
