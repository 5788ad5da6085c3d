#![doc = include_str!("README.md")]

#[cfg(target_endian = "big")]
compile_error!("ragged-kernels reads string views and packed offsets as little-endian words");

pub mod diff;
pub mod graph;
pub mod packed;
pub mod strings;

mod equality;
mod error;
mod hash;
mod layout;
mod monitor;
mod parallel;
mod simd;
mod spill;

pub use monitor::{Monitor, SpillFile};
#[doc(hidden)]
pub use simd::instruction_set;
