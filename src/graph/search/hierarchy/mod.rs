//! A contraction hierarchy: an index with which a route on a road network looks at a few hundred nodes
//! (Geisberger, Sanders, Schultes and Delling, "Contraction hierarchies", 2008).
//!
//! Nodes are taken out of the graph one after another, the least important first, and that order is their
//! *rank*. Where a node lay on the only shortest way between two of its neighbours, a *shortcut* joins them.
//! Every distance is then that of a way which first only rises in rank and then only falls. So a route
//! is two small searches upward, one from each end.
//!
//! That pays only where a few nodes carry most long ways. On other graphs the shortcuts multiply, and the
//! build gives up.

mod contract;
mod frontier;
mod links;
mod upward;
mod witness;

pub(crate) use contract::Hierarchy;
pub(crate) use upward::Upward;
