//! An expression builder for each scalar function. They work without [`crate::register_all`].
//!
//! Positions are 0-based.

pub use crate::diff::difference::{
    list_diff, list_diff_idx, list_diff_idx_with_repeats, list_diff_with_repeats,
};
pub use crate::diff::gather::list_gather;
pub use crate::diff::keep::{
    list_keep, list_keep_idx, list_keep_idx_with_repeats, list_keep_with_repeats,
};
pub use crate::diff::lookup::list_lookup;
pub use crate::packed::count::packed_count;
pub use crate::packed::get::{packed_get, packed_get_bytes};
pub use crate::packed::pack::str_pack;
pub use crate::packed::unpack::{str_unpack, str_unpack_bytes};
pub use crate::strings::ends_with::str_ends_with;
pub use crate::strings::join::str_join;
pub use crate::strings::prefix::str_prefix;
pub use crate::strings::starts_with::str_starts_with;
pub use crate::strings::suffix::str_suffix;
