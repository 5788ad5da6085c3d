//! The ragged functions on an Apache DataFusion Ballista cluster.
//!
//! The cluster's processes must be this crate's binary, which knows the functions and their codecs.
//!
//! ```no_run
//! # async fn example() -> datafusion::error::Result<()> {
//! let ctx = ragged_cluster::remote_context("df://127.0.0.1:50050").await?;
//! let cycles = ctx.sql("SELECT * FROM graph_cycles((SELECT * FROM '/shared/edges.parquet'))").await?;
//! cycles.show().await
//! # }
//! ```
#![forbid(unsafe_code)]

mod client;
mod codec;
mod diff;
mod distribute;
mod graph;
mod key;
mod network;
mod prepare;
mod retry;
#[doc(hidden)]
pub mod services;
mod session;
mod stages;
mod step;
mod travel;
mod wire;

pub use client::{remote_context, remote_context_with_config, remote_context_with_key};
