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
pub(super) const ONE_DIRECTION: Parameter = Parameter::new(
    "direction",
    Kind::Choice(&["forward", "backward"]),
    "'forward' (the default), or 'backward' to reverse every edge.",
);
pub(super) const WEIGHT: Parameter = Parameter::new(
    "weight",
    Kind::Text,
    "The column of edges that holds weights: numbers or durations, not negative.",
);
pub(super) const MAX_DEPTH: Parameter = Parameter::new(
    "max_depth",
    Kind::Integer { most: i64::MAX },
    "The most edges on a path.",
);
pub(super) const ORDER_BY: Parameter = Parameter::new(
    "order_by",
    Kind::Text,
    "The column of edges that orders successors, ahead of the nodes' own order.",
);
pub(super) const EDGE_ID: Parameter = Parameter::new(
    "edge_id",
    Kind::Text,
    "A column of edges, whose values along each path make a last column, edges.",
);
