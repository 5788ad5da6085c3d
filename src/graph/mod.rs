//! Graph algorithms on columns of edges. The walk and the sort follow PaddlePaddle's `graph_traits`.
//!
//! Build a [`Graph`] once, and ask it any number of questions. Each answer is a reader of record batches.
//!
//! ```
//! use arrow_array::{RecordBatchIterator, StringArray, record_batch};
//! use ragged_kernels::graph::{Graph, ShortestPathsOptions, ToposortOptions};
//!
//! let roads = record_batch!(
//!     ("from", Utf8, ["home", "mill", "home"]),
//!     ("to", Utf8, ["mill", "town", "town"]),
//!     ("minutes", Int64, [2, 3, 9])
//! )?;
//! let graph = Graph::try_from_reader(RecordBatchIterator::new([Ok(roads.clone())], roads.schema()))?;
//!
//! let order = graph.toposort(None, ToposortOptions::default())?.next().unwrap()?;
//! assert_eq!(order["node"].as_ref(), &StringArray::from(vec!["home", "mill", "town"]));
//!
//! let (home, by_minutes) = (StringArray::from(vec!["home"]), ShortestPathsOptions::default().with_weight("minutes"));
//! let near = graph.shortest_paths(Some(&home), by_minutes)?.next().unwrap()?;
//! assert_eq!(near["distance"].as_ref(), &arrow_array::Int64Array::from(vec![0, 2, 5]));
//! # Ok::<(), arrow_schema::ArrowError>(())
//! ```
//!
//! Nodes are numbered in ascending order of their values, and every tie is broken by that number,
//! so no answer depends on the order of the edges. Every algorithm is iterative.

// The stages, each of which imports only those above it.
mod build;

mod output;

mod search;

mod call;

// A file for each question.
mod closure;
mod components;
mod cycles;
mod dfs;
mod dominators;
mod paths;
mod quantities;
mod reduction;
mod routes;
mod schedule;
mod shortest_paths;
mod simple_cycles;
mod toposort;

// The ways to ask them.
mod digraph;
mod query;
mod question;

pub use build::{Direction, Distance};
pub use call::{Argument, Role};
pub use closure::ClosureOptions;
pub use components::ComponentKind;
pub use dfs::DfsOptions;
pub use digraph::{Graph, GraphBuilder};
pub use dominators::DominatorsOptions;
pub use output::{GraphBatches, OutputOptions};
pub use paths::PathsOptions;
pub use quantities::QuantitiesOptions;
pub use query::GraphQuery;
pub use question::Question;
pub use routes::RoutesOptions;
pub use schedule::ScheduleOptions;
pub use search::OnCycle;
pub use shortest_paths::ShortestPathsOptions;
pub use simple_cycles::SimpleCyclesOptions;
pub use toposort::{SortStyle, ToposortOptions};
