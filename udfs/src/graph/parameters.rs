//! Parameters that several graph functions have.

use crate::parameter::{Kind, Parameter};

pub(super) const EDGES: Parameter = Parameter::new(
    "edges",
    Kind::Relation,
    "A relation whose first two columns are from and to: integers, text, bytes, decimals, dates, times, \
     whole floats, or structs of them. A row with one NULL end declares the other as a node.",
);
pub(super) const SOURCES: Parameter = Parameter::new(
    "sources",
    Kind::Sources,
    "A value, a list, or a relation of one column.",
);
pub(super) const DIRECTION: Parameter = Parameter::new(
    "direction",
    Kind::Choice(&["forward", "backward", "both"]),
    "'forward' (the default), 'backward' to reverse every edge, or 'both' to let each lead both ways.",
);
