//! Each graph function against a naive oracle.

pub mod case;
mod decimals;
mod kept;
mod methods;
mod orders;
mod paths;
mod reach;
mod threads;
mod weighted;
