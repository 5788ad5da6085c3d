//! Exact sets of elements, for the list functions and for numbering a graph's nodes.
//!
//! An element is first turned into a fixed-width integer, its *word* ([`Keys`]). A [`KeySet`] is an
//! open-addressing hash table of words in which every bucket is one cache line, so that a lookup is
//! one memory access and one vector comparison. Lookups go in blocks of 64: the buckets of the next
//! block are prefetched while this one is compared, which hides most of the wait for memory.
//!
//! A set is split into shards by hash, each behind its own lock, so that many threads can fill it.

mod buckets;
mod keys;
mod perfect;
mod probe;
mod set;
mod shard;
mod tallies;

pub(crate) use keys::{Keys, LongStrings, StringKey, fold};
pub(crate) use probe::probe;
pub(crate) use set::KeySet;
pub(crate) use shard::Shard;
pub(crate) use tallies::Tallies;
