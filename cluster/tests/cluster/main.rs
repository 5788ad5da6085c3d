//! A real scheduler and two executor processes on loopback, against a single machine.

mod answers;
mod failures;
mod processes;
mod slt;
