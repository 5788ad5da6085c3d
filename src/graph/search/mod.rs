//! What several questions share.

mod breadth_first;
mod dijkstra;
mod factors;
mod find_cycle;
mod kahn;
mod lengths;
mod levels;
mod neighbourhood;
mod path_sums;
mod per_source;
mod radix_heap;
mod roots;
mod shortcuts;
mod strong_components;
mod tree;
mod two_way;
mod union_find;
mod waiting;
mod walk;

pub(crate) use breadth_first::breadth_first;
pub(crate) use dijkstra::Dijkstra;
pub(crate) use factors::{Factors, Floats, Integers};
pub use kahn::OnCycle;
pub(crate) use lengths::{Length, Lengths};
pub(crate) use levels::Levels;
pub(crate) use neighbourhood::{Neighbourhood, Radius};
pub(crate) use path_sums::{PathSum, distances, products};
pub(crate) use per_source::{CHUNK, Search, search_each};
pub(crate) use roots::hops_from;
pub(crate) use shortcuts::Shortcuts;
pub(crate) use strong_components::StrongComponents;
pub(crate) use two_way::{Limits, TwoWay};
pub(crate) use union_find::Forest;
pub(crate) use walk::Walk;
