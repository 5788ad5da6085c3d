//! `list_lookup`.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use ragged_kernels::diff::{self, Vocabulary};

use super::parameters::X;
use crate::help::Help;
use crate::parameter::{Kind, Parameter};
use crate::scalar::ScalarFunction;

pub(crate) static LIST_LOOKUP: ScalarFunction = ScalarFunction {
    help: Help {
        name: "list_lookup",
        description: "For each element of list x, its first position (0-based) in a vocabulary. It \
            turns tokens into ids, and list_gather turns them back.",
        parameters: &[
            X,
            Parameter::new(
                "vocabulary",
                Kind::HashedList,
                "A list. A constant is hashed once a query; to make one from a file, write \
                 (SELECT array_agg(value ORDER BY idx) FROM read_lines('vocab.txt')).",
            ),
            Parameter::new(
                "missing",
                Kind::Integers,
                "The integer for an element that is not found; NULL by default.",
            ),
        ],
        required: 2,
        advice: &[],
        example: "SELECT list_lookup(['cat', 'emu'], ['[UNK]', 'ant', 'cat'], 0); -- [2, 0]",
    },
    default: Some(|| ScalarValue::Null),
    result_type: |call| diff::list_lookup_type(&call.data[0], &call.data[1], &call.data[2]),
    invoke: |call| {
        let (x, missing) = (&call.data[0], &call.data[2]);
        match call.hashed(Vocabulary::try_new)? {
            Some(vocabulary) if x.constant && !missing.constant => {
                vocabulary.list_lookup(&x.repeated(missing.array.len())?, missing)
            }
            Some(vocabulary) => vocabulary.list_lookup(&x.array, missing),
            None => diff::list_lookup(x, &call.data[1], missing),
        }
    },
};

/// For each element of list `x`, its first position in list `vocabulary`, or else `missing` or NULL.
pub fn list_lookup(x: Expr, vocabulary: Expr, missing: Option<Expr>) -> Expr {
    LIST_LOOKUP
        .udf()
        .call([x, vocabulary].into_iter().chain(missing).collect())
}
