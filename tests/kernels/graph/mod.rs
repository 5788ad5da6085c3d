//! Each graph function against a naive oracle.

mod case;
mod orders;
mod reach;
mod threads;
mod weighted;
