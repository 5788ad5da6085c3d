//! What a graph function reads and gives, and the trait that each one implements.

use std::fmt::Debug;
use std::sync::Arc;

use arrow_schema::{DataType, Field};

use super::blocks::Block;
use super::decimals::Decimals;
use super::edge_list::EdgeList;
use super::rows::RowStream;
use super::weights::WeightType;
use crate::error::Result;

/// One graph function with its options. Two are the same call if they print the same.
pub(super) trait Algorithm: Debug + Send + Sync {
    fn signature(&self) -> Signature<'_>;

    /// Checks the options against the type of the weights, before any row is read.
    fn check(&self, _: WeightType) -> Result<()> {
        Ok(())
    }

    /// The result, as one stream of rows, or as several that may run on separate threads.
    fn run(&self, input: Input) -> Result<Vec<RowStream>>;
}

pub(super) struct Signature<'a> {
    pub(super) name: &'static str,
    pub(super) edge_column: Option<EdgeColumn<'a>>,
    pub(super) second: SecondRelation,
    pub(super) columns: &'static [(&'static str, ColumnType)],
    /// The columns by which the rows ascend.
    pub(super) ordering: &'static [&'static str],
    /// Whether the result for some edges can stand in for those edges in a later call.
    pub(super) summarizes: bool,
}

/// A further column of `edges`, by its name.
#[derive(Clone, Copy)]
pub(super) enum EdgeColumn<'a> {
    SortKey(&'a str),
    Weight(&'a str),
    Quantity(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SecondRelation {
    None,
    Sources {
        /// The error if there are none, unless they may be left out.
        if_missing: Option<&'static str>,
        must_be_nodes: MustBeNodes,
    },
    Durations,
}

/// Which of the sources that the user wrote out must be in an edge row. PaddlePaddle takes any node
/// for a source, so the calls that follow it are not held to that.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MustBeNodes {
    All,
    UnlessListed,
    None,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnType {
    Node,
    NullableNode,
    Count,
    /// Of the same kind as the weights, quantities or durations.
    Weight,
    Flag,
    /// A list of nodes.
    Path,
}

impl ColumnType {
    pub(super) fn field(self, name: &str, nodes: &DataType, weights: WeightType) -> Field {
        match self {
            Self::Node => Field::new(name, nodes.clone(), nodes.is_null()),
            Self::NullableNode => Field::new(name, nodes.clone(), true),
            Self::Count => Field::new(name, DataType::Int64, false),
            Self::Weight => Field::new(name, weights.data_type(), false),
            Self::Flag => Field::new(name, DataType::Boolean, false),
            Self::Path => {
                let step = Field::new_list_field(nodes.clone(), true);
                Field::new(name, DataType::List(Arc::new(step)), false)
            }
        }
    }
}

/// Everything that a call has read.
pub(super) struct Input {
    pub(super) edges: EdgeList,
    /// In the order of their list, or else ascending. They may repeat.
    pub(super) sources: Option<Vec<u32>>,
    /// Nodes, each with its duration as the row's value.
    pub(super) durations: Vec<Block>,
    pub(super) weight_type: WeightType,
    /// What the values stand for, if the weights are decimals.
    pub(super) decimals: Decimals,
    /// No later row will be read. An error must be found all the same.
    pub(super) limit: usize,
}
