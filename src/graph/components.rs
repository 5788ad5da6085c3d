//! `graph_components`: which nodes belong together.
//!
//! Weak components come from `search/union_find.rs`, and strong ones from `search/strong_components.rs`. Either
//! takes time all but linear in the edges.

use std::str::FromStr;

use arrow_schema::ArrowError;

use super::call::{Algorithm, ColumnType, Input, Signature};
use super::output::{Column, RowStream, Rows};
use super::search::{Forest, StrongComponents};
use crate::error::{Result, choose};

/// What joins nodes into a component. Parses from `weak` and `strong`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComponentKind {
    /// A path, whichever way its edges point.
    #[default]
    Weak,
    /// A path from each to the other.
    Strong,
}

impl FromStr for ComponentKind {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "kind",
            text,
            &[("weak", Self::Weak), ("strong", Self::Strong)],
        )
    }
}

impl Algorithm for ComponentKind {
    fn signature(&self) -> Signature<'_> {
        Signature {
            name: "graph_components",
            columns: vec![("node", ColumnType::Node), ("component", ColumnType::Node)],
            ordering: &["node"],
            summarizes: *self == Self::Weak,
            ..Signature::default()
        }
    }

    fn run(&self, input: Input) -> Result<Vec<RowStream>> {
        let nodes = input.nodes();
        let reservation = input.reservation.sibling(4 * nodes.len())?;
        let smallest = match self {
            Self::Weak if input.is_grouped() => Forest::of_graph(&input.graph()?)?.into_roots(),
            Self::Weak => {
                Forest::of_blocks(nodes.len(), &input.blocks()?, &reservation)?.into_roots()
            }
            Self::Strong => StrongComponents::of(&input.graph()?)?.smallest,
        };
        let columns = vec![Column::EveryNode, Column::Nodes(smallest)];
        Ok(Rows::new(nodes, nodes.len(), columns, reservation).into_streams())
    }
}
