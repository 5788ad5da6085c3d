//! The one equality that every function uses: exact, across types, and with no rounding.
//!
//! To compare values of two types, one side is converted into the other's type. A value that does
//! not fit exactly can equal nothing there, so it is marked rather than rounded. After that, equal
//! values have equal bytes, and the rest of the crate compares only those.

mod canonical;
mod comparable;
mod elements;
mod exact;
mod nested;
mod plain;
mod uuids;

pub(crate) use canonical::{Elements, key_width};
pub(crate) use comparable::{Family, MAX_NESTING, check_comparable};
pub(crate) use elements::{KeyType, with_key_type};
pub(crate) use exact::{cast_exactly, value_bytes};
pub(crate) use plain::{matchable_plain_keys, plain_keys, plain_type};
pub(crate) use uuids::check_uuids;
