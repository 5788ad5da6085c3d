//! Parameters that `list_diff` and `list_keep` share.

use crate::parameter::{Kind, Parameter};

pub(super) const X: Parameter = Parameter::new("x", Kind::Data, "A list.");
pub(super) const Y: Parameter = Parameter::new(
    "y",
    Kind::HashedList,
    "The list to compare with. A constant is hashed once a query; to make one from a table, write \
     coalesce((SELECT array_agg(w) FROM stop), []).",
);
pub(super) const IDX_TYPE: Parameter = Parameter::new(
    "idx_type",
    Kind::Choice(&["int64", "int32"]),
    "'int64' (the default) or 'int32'.",
);
pub(super) const REPEATS: Parameter = Parameter::new(
    "repeats",
    Kind::Choice(&["ignore", "count"]),
    "'ignore' (the default), or 'count': each element of y then matches one of x, the earliest that is left.",
);

/// Those of the table forms.
pub(super) const RELATIONS: &[Parameter] = &[
    Parameter::new(
        "x",
        Kind::Rows,
        "A relation or a list. idx counts in the order of an ORDER BY at its top, or else as stored.",
    ),
    Parameter::new(
        "y",
        Kind::Rows,
        "A relation of one column, or a list. With keys, any relation.",
    ),
    IDX_TYPE,
    Parameter::new(
        "keys",
        Kind::ColumnNames,
        "The columns to compare, which both relations have, as in ['store', 'sku']. The result is then \
         all of x's columns, and idx.",
    ),
    REPEATS,
];
