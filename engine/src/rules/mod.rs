//! Physical rules that save time or memory, and change no answer.

pub(crate) mod even_partitions;
pub(crate) mod path_batches;
