//! TensorFlow Lite's string tensor layout.
//!
//! A packed buffer is a count `n`, then `n + 1` offsets from the start of the buffer, all
//! little-endian int32, then the strings' bytes.
//!
//! ```
//! use ragged_kernels::packed::{PackedBuilder, PackedStrings};
//!
//! let mut builder = PackedBuilder::new();
//! builder.add("cat")?;
//! builder.add_joined(["new", "york"], " ")?;
//! let buffer = builder.finish();
//!
//! let strings = PackedStrings::try_new(&buffer)?;
//! assert_eq!(strings.len(), 2);
//! assert_eq!(strings.get(1)?, Some(&b"new york"[..]));
//! # Ok::<(), arrow_schema::ArrowError>(())
//! ```

mod builder;
mod column;
mod count;
mod get;
mod pack;
mod reader;
mod unpack;

pub use builder::PackedBuilder;
pub use count::{packed_count, packed_count_type};
pub use get::{packed_get, packed_get_bytes, packed_get_bytes_type, packed_get_type};
pub use pack::{str_pack, str_pack_type};
pub use reader::PackedStrings;
pub use unpack::{
    str_unpack, str_unpack_bytes, str_unpack_bytes_type, str_unpack_type, to_bytes_array,
    to_text_array,
};

/// The bytes of the count and the offsets.
fn header_size(count: usize) -> usize {
    count.saturating_add(2).saturating_mul(4)
}

/// Appends the header of strings that end at `ends`, counted from the start of the buffer.
#[inline(always)]
fn write_header(ends: impl ExactSizeIterator<Item = i32>, out: &mut Vec<u8>) {
    let (start, size) = (out.len(), header_size(ends.len()));
    out.extend((ends.len() as i32).to_le_bytes());
    out.extend((size as i32).to_le_bytes());
    out.resize(start + size, 0);
    for (slot, end) in out[start + 8..].as_chunks_mut().0.iter_mut().zip(ends) {
        *slot = end.to_le_bytes();
    }
}
