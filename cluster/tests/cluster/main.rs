//! A real scheduler and two executor processes on loopback, against a single machine.

mod answers;
mod failures;
mod keys;
mod manual;
mod processes;
mod shares;
mod slt;
