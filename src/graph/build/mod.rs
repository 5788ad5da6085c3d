//! From columns to numbered nodes and an adjacency.
//!
//! A [`Collector`] takes batches of edges, and gives each node a provisional code. At the end the codes
//! become ids, which order as the nodes' values do. The result is [`Edges`], which arranges itself as a
//! call needs it, and hands that to the algorithm as a [`View`].

mod adjacency;
mod blocks;
mod codes;
mod collector;
mod columns;
mod decimals;
mod direction;
mod edges;
mod grouping;
mod memo;
mod node_keys;
mod node_set;
mod node_type;
mod nodes;
mod ranks;
mod sort;
mod string_order;
mod view;
mod weights;

pub(crate) use adjacency::{Adjacency, FEW, RUN, ahead};
pub(crate) use blocks::{Block, Blocks};
pub(crate) use collector::{CHUNK, Collector};
pub(crate) use columns::{NumberColumn, Numbers, read_numbers, valid};
pub(crate) use decimals::{Decimals, GREATEST, QUANTITY_SCALE};
pub use direction::Direction;
pub(crate) use edges::{Edges, Layout, Order};
pub(crate) use grouping::Successors;
pub(crate) use node_keys::{NodeKeys, show};
pub(crate) use node_set::{NodeSet, NodeSorter};
pub(crate) use node_type::{ACCEPTED, common_type, own_type};
pub(crate) use nodes::{NONE, Nodes};
pub(crate) use sort::sort_by;
pub(crate) use view::View;
pub use weights::Distance;
pub(crate) use weights::{Measure, WeightType, Weights};
