//! A string together with the bytes that happen to follow it.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::simd::prefetch;

/// The longest string that a view holds in itself.
pub(crate) const INLINE: usize = 12;

/// `LOW_BYTES[n]` keeps the first `n` bytes of a little-endian word.
const LOW_BYTES: [u128; 17] = {
    let mut masks = [u128::MAX; 17];
    let mut n = 0;
    while n < 16 {
        masks[n] = (1 << (8 * n)) - 1;
        n += 1;
    }
    masks
};

/// The first `len` bytes of `rest`.
///
/// Short strings of mixed lengths defeat the branch predictor inside `memcpy` and `memcmp`. Knowing
/// the rest of the buffer lets a loop read a fixed width safely, and mask off or overwrite the excess.
#[derive(Clone, Copy)]
pub(crate) struct PaddedBytes<'a> {
    pub(crate) rest: &'a [u8],
    pub(crate) len: usize,
}

impl<'a> PaddedBytes<'a> {
    #[inline(always)]
    pub(crate) fn whole(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            len: bytes.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn bytes(self) -> &'a [u8] {
        &self.rest[..self.len]
    }

    #[inline(always)]
    pub(crate) fn part(self, range: Range<usize>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.len);
        Self {
            rest: &self.rest[range.start..],
            len: range.end - range.start,
        }
    }

    /// Starts loading what lies a trip to memory ahead: in most arrays, the strings of later rows.
    #[inline(always)]
    pub(crate) fn prefetching(self) -> Self {
        prefetch(self.rest.as_ptr(), 2048);
        self
    }

    /// Up to 16 leading bytes as a little-endian word, padded with zeros.
    #[inline(always)]
    pub(crate) fn head(self) -> u128 {
        u128::from_le_bytes(self.window()) & LOW_BYTES[self.len.min(16)]
    }

    /// The first 16 bytes of the rest, whoever's they are.
    #[inline(always)]
    fn window(self) -> [u8; 16] {
        #[cold]
        fn padded(bytes: &[u8]) -> [u8; 16] {
            let mut word = [0; 16];
            word[..bytes.len()].copy_from_slice(bytes);
            word
        }
        match self.rest.first_chunk() {
            Some(word) => *word,
            None => padded(self.rest),
        }
    }

    /// The Arrow view of this string, given the [`location`](super::StringRows::location) of its bytes.
    #[inline(always)]
    pub(crate) fn view(self, location: u64) -> u128 {
        // Two loads, since shifting one wide word into place is slow.
        let [a, b, c, d, e, f, g, h, i, j, k, l, ..] = self.window();
        let mask = LOW_BYTES[4 + self.len.min(INLINE)];
        let first = u64::from(u32::from_le_bytes([a, b, c, d])) << 32 & mask as u64;
        let second = u64::from_le_bytes([e, f, g, h, i, j, k, l]) & (mask >> 64) as u64;
        let high = select_unpredictable(self.len <= INLINE, second, location);
        u128::from(high) << 64 | u128::from(first | self.len as u64)
    }

    /// The view of `self.part(range)`, given the location of `self`.
    #[inline(always)]
    pub(crate) fn part_view(self, location: u64, range: Range<usize>) -> u128 {
        // An inline string's location is junk, but so is never used: its parts are inline too.
        let location = location.wrapping_add((range.start as u64) << 32);
        self.part(range).view(location)
    }
}

/// The first, middle and last 16 bytes of a string that has so many. Up to 48 bytes, that is all of it.
#[inline(always)]
pub(crate) fn windows(bytes: &[u8]) -> Option<[u128; 3]> {
    let (first, last) = (bytes.first_chunk()?, bytes.last_chunk()?);
    let middle = bytes[(bytes.len() - 16) / 2..].first_chunk()?;
    Some([first, middle, last].map(|window| u128::from_le_bytes(*window)))
}

/// `a == b`, without a call to `memcmp` for keys of ordinary lengths.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    match (windows(a), windows(b)) {
        (Some(x), Some(y)) if a.len() == b.len() && a.len() <= 48 => {
            (x[0] ^ y[0]) | (x[1] ^ y[1]) | (x[2] ^ y[2]) == 0
        }
        _ => a == b,
    }
}
