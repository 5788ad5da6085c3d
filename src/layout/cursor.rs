//! Writing strings into a buffer that was sized once.

use super::padded::PaddedBytes;
use crate::error::{Result, failed};

/// Strings up to this long are copied as exactly this many bytes, with no branch on their length.
pub(crate) const STRIDE: usize = 32;

/// The most that a write may reach past the text that it adds.
const SLACK: usize = 64;

/// Refuses a result that Arrow's 32-bit offsets could not address, before it is allocated.
pub(crate) fn check_output_size(function: &str, bytes: usize) -> Result<()> {
    if bytes > i32::MAX as usize {
        let fault = format!(
            "the result takes {bytes} bytes, past the int32 limit of {} for one value or one batch",
            i32::MAX
        );
        return Err(failed(function, fault));
    }
    Ok(())
}

pub(crate) struct Cursor<'a> {
    buffer: &'a mut [u8],
    /// Where the next byte goes.
    pub(crate) at: usize,
}

impl Cursor<'_> {
    /// Appends to `bytes` what `write` writes, which is at most `most` bytes.
    #[inline(always)]
    pub(crate) fn append(bytes: &mut Vec<u8>, most: usize, write: impl FnOnce(&mut Cursor)) {
        let at = bytes.len();
        bytes.resize(at + most + SLACK, 0);
        let mut cursor = Cursor { buffer: bytes, at };
        write(&mut cursor);
        let end = cursor.at;
        bytes.truncate(end);
    }

    /// The capacity with which [`Cursor::append`] adds `bytes` bytes without moving.
    pub(crate) fn capacity_for(bytes: usize) -> usize {
        bytes + SLACK
    }

    /// A cursor over the next `len` bytes. With a constant `len`, this is the only bounds check that
    /// writes of bounded widths need.
    #[inline(always)]
    pub(crate) fn room(&mut self, len: usize) -> Option<Cursor<'_>> {
        let buffer = self.buffer.get_mut(self.at..)?.get_mut(..len)?;
        Some(Cursor { buffer, at: 0 })
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, string: PaddedBytes) {
        self.push_by::<STRIDE>(string);
    }

    /// As [`Cursor::push`], with a stride of `N` bytes.
    #[inline(always)]
    pub(crate) fn push_by<const N: usize>(&mut self, string: PaddedBytes) {
        match string.rest.first_chunk::<N>() {
            Some(stride) if string.len <= N => self.push_part(*stride, string.len),
            _ => {
                self.buffer[self.at..][..string.len].copy_from_slice(string.bytes());
                self.at += string.len;
            }
        }
    }

    /// Appends the first `len` bytes of `word`.
    #[inline(always)]
    pub(crate) fn push_part<const N: usize>(&mut self, word: [u8; N], len: usize) {
        const { assert!(N <= SLACK) };
        self.buffer[self.at..self.at + N].copy_from_slice(&word);
        self.at += len;
    }
}
