//! The byte-wise string functions, and `str_join`.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use ragged_kernels::strings;

use super::Function;
use crate::help::Help;

const S: (&str, &str) = ("s", "Text or bytes.");
const LENGTH: (&str, &str) = ("length", "A number of bytes, not negative; 3 by default.");

fn default_length() -> ScalarValue {
    3_i64.into()
}

pub(crate) static STR_PREFIX: Function = Function {
    help: Help {
        name: "str_prefix",
        description: "The first bytes of a string. On text, the most that splits no character.",
        parameters: &[S, LENGTH],
        required: 1,
        example: "SELECT str_prefix('aé€', 5); -- aé",
    },
    data: 2,
    default: Some(default_length),
    result_type: |call| strings::str_prefix_type(&call.data[0], &call.data[1]),
    invoke: |call| strings::str_prefix(&call.data[0], &call.data[1]),
};

pub(crate) static STR_SUFFIX: Function = Function {
    help: Help {
        name: "str_suffix",
        description: "The last bytes of a string. On text, the most that splits no character.",
        parameters: &[S, LENGTH],
        required: 1,
        example: "SELECT str_suffix('aé€', 4); -- €",
    },
    data: 2,
    default: Some(default_length),
    result_type: |call| strings::str_suffix_type(&call.data[0], &call.data[1]),
    invoke: |call| strings::str_suffix(&call.data[0], &call.data[1]),
};

pub(crate) static STR_STARTS_WITH: Function = Function {
    help: Help {
        name: "str_starts_with",
        description: "Whether a string begins with the given bytes. No character is special.",
        parameters: &[S, ("prefix", "Text or bytes.")],
        required: 2,
        example: "SELECT str_starts_with('user/ada', 'user/'); -- true",
    },
    data: 2,
    default: None,
    result_type: |call| strings::str_starts_with_type(&call.data[0], &call.data[1]),
    invoke: |call| {
        Ok(Arc::new(strings::str_starts_with(
            &call.data[0],
            &call.data[1],
        )?))
    },
};

pub(crate) static STR_ENDS_WITH: Function = Function {
    help: Help {
        name: "str_ends_with",
        description: "Whether a string ends with the given bytes. No character is special.",
        parameters: &[S, ("suffix", "Text or bytes.")],
        required: 2,
        example: "SELECT str_ends_with('data.json', '.json'); -- true",
    },
    data: 2,
    default: None,
    result_type: |call| strings::str_ends_with_type(&call.data[0], &call.data[1]),
    invoke: |call| {
        Ok(Arc::new(strings::str_ends_with(
            &call.data[0],
            &call.data[1],
        )?))
    },
};

pub(crate) static STR_JOIN: Function = Function {
    help: Help {
        name: "str_join",
        description: "Joins a list into a string, or a list of lists into a list of strings. A NULL \
            element is skipped. Byte elements or a byte delimiter make the result bytes.",
        parameters: &[
            (
                "values",
                "A list, or a list of lists, of anything that casts to text.",
            ),
            ("delimiter", "Text or bytes; ',' by default."),
            (
                "style",
                "'plain' (the default), with the delimiter between elements, or 'caffe2', with it \
                 after each and numbers as C prints them.",
            ),
            (
                "axis",
                "0 (the default) for a string a row of a list of lists, or 1 for one a column.",
            ),
        ],
        required: 1,
        example: "SELECT str_join([[1, 2], [3, 4]], '-', 'plain', 1); -- [1-3, 2-4]",
    },
    data: 2,
    default: Some(|| ",".into()),
    result_type: |call| strings::str_join_type(&call.data[0], &call.data[1], call.options.join),
    invoke: |call| strings::str_join(&call.data[0], &call.data[1], call.options.join),
};
