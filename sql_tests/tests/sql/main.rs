//! The functions through SQL. One binary, since each has to link DataFusion.

mod arguments;
mod builders;
mod cancelling;
mod conformance;
mod debian;
mod help;
mod kept;
mod layouts;
mod order;
mod packed_files;
mod plans;
mod pressure;
mod round_trip;
mod slt;
mod spill;
