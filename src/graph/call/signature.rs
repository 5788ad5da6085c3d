//! What a graph function reads and gives.

use std::sync::Arc;

use arrow_schema::{DataType, Field};

use super::argument::Role;
use crate::graph::build::{Direction, Measure, Order};

#[derive(Default)]
pub(crate) struct Signature<'a> {
    pub(crate) name: &'static str,
    pub(crate) direction: Direction,
    pub(crate) order: Order,
    // Further columns of `edges`, by name. A `Layout` says what each is for.
    pub(crate) order_by: Option<&'a str>,
    pub(crate) edge_id: Option<&'a str>,
    pub(crate) numbers: Option<(Measure, &'a str)>,
    pub(crate) row_numbers: Option<(Measure, &'a str)>,
    pub(crate) sources: Option<Sources>,
    /// The other relations that it takes. Pairs and durations must be given.
    pub(crate) roles: &'static [Role],
    /// With an `edge_id`, the column `edges` follows these.
    pub(crate) columns: Vec<(&'static str, ColumnType)>,
    /// Those of them that can be NULL.
    pub(crate) nullable: &'static [&'static str],
    /// The columns by which the rows ascend.
    pub(crate) ordering: &'static [&'static str],
    /// Whether the result for some edges can stand in for those edges in a later call.
    pub(crate) summarizes: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Sources {
    /// The error if there are none, unless they may be left out.
    pub(crate) if_missing: Option<&'static str>,
    pub(crate) must_be_nodes: MustBeNodes,
}

impl Sources {
    /// Sources that are the roots if they are left out. Where every edge leads both ways, there are none.
    pub(crate) fn or_roots(direction: Direction) -> Option<Self> {
        Some(Self {
            if_missing: (direction == Direction::Both)
                .then_some("`direction` 'both' needs `sources`"),
            ..Self::default()
        })
    }
}

/// Which of the sources that the user wrote out must be in an edge row. PaddlePaddle takes any node
/// for a source, so the calls that follow it are not held to that.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum MustBeNodes {
    #[default]
    All,
    UnlessListed,
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ColumnType {
    Node,
    Count,
    /// Of the same kind as the edges' values, or the durations.
    Weight,
    /// Of the same kind as the numbers that are found by row.
    RowNumber,
    Flag,
    /// A list of nodes.
    Path,
}

pub(super) fn list_of(item: &DataType) -> DataType {
    DataType::List(Arc::new(Field::new_list_field(item.clone(), true)))
}
