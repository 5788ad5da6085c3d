//! `str_join`.

use datafusion::arrow::error::ArrowError;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::lit;
use ragged_kernels::strings::{self, Axis, JoinOptions};

use crate::options::{Options, option_text};

use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static STR_JOIN: ScalarFunction = ScalarFunction {
    help: Help {
        name: "str_join",
        description: "Joins a list into a string, or a list of lists into a list of strings. A NULL \
            element is skipped. Byte elements or a byte delimiter make the result bytes.",
        parameters: &[
            Parameter::new(
                "values",
                Kind::Data,
                "A list, or a list of lists, of anything that casts to text.",
            ),
            Parameter::new("delimiter", Kind::Data, "Text or bytes; ',' by default."),
            Parameter::new(
                "style",
                Kind::Choice(&["plain", "caffe2"]),
                "'plain' (the default), with the delimiter between elements, or 'caffe2', with it \
                 after each and numbers as C prints them.",
            ),
            Parameter::new(
                "axis",
                Kind::Integer { most: 1 },
                "0 (the default) for a string a row of a list of lists, or 1 for one a column.",
            ),
        ],
        required: 1,
        advice: &[
            (
                "needs `values` to be a list of lists",
                "; collect rows into one with array_agg",
            ),
            (
                "`values` must be a list, got",
                "; join rows with string_agg, and columns with concat_ws",
            ),
        ],
        example: "SELECT str_join([[1, 2], [3, 4]], '-', 'plain', 1); -- [1-3, 2-4]",
    },
    default: Some(|| ",".into()),
    result_type: |call| {
        strings::str_join_type(&call.data[0], &call.data[1], join_options(&call.options)?)
    },
    invoke: |call| strings::str_join(&call.data[0], &call.data[1], join_options(&call.options)?),
};

/// A list joined into a string, or a list of lists into a list of strings.
pub fn str_join(values: Expr, delimiter: Expr, options: JoinOptions) -> Expr {
    let (style, axis) = (
        option_text(options.style),
        i64::from(options.axis == Axis::Columns),
    );
    STR_JOIN
        .udf()
        .call(vec![values, delimiter, lit(style), lit(axis)])
}

fn join_options(options: &Options) -> Result<JoinOptions, ArrowError> {
    let axis = options.integer("axis").map(Axis::try_from).transpose()?;
    let style = options.choice("style")?.unwrap_or_default();
    Ok(JoinOptions::default()
        .with_style(style)
        .with_axis(axis.unwrap_or_default()))
}
