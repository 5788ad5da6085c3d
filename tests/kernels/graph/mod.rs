//! Each graph function against a naive oracle.

mod case;
mod decimals;
mod orders;
mod reach;
mod threads;
mod weighted;
