//! What a loop over strings may ask of their layout.

use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::cursor::Cursor;
use super::padded::PaddedBytes;

/// Random access to strings. A NULL row holds some readable string.
pub(crate) trait StringRows {
    fn rows(&self) -> usize;

    fn size(&self, row: usize) -> usize;

    fn value(&self, row: usize) -> PaddedBytes<'_>;

    /// The upper half of the row's view: an index into [`Self::buffers`], and an offset.
    fn location(&self, row: usize) -> u64;

    fn buffers(&self) -> Arc<[Buffer]>;

    /// Each row's string, in order. Cheaper than [`Self::value`] for each.
    fn values(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = PaddedBytes<'_>>;

    #[inline(always)]
    fn view(&self, row: usize) -> u128 {
        self.value(row).view(self.location(row))
    }

    /// Each row's size, in order.
    #[inline(always)]
    fn sizes(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = usize> {
        rows.map(|row| self.size(row))
    }

    #[inline(always)]
    fn total_size(&self, rows: Range<usize>) -> usize {
        self.sizes(rows).sum()
    }

    /// Each row's end, if the rows lay back to back from `start`. The caller checks for overflow.
    #[inline(always)]
    fn ends(&self, rows: Range<usize>, start: i32) -> impl ExactSizeIterator<Item = i32> {
        let mut end = start;
        self.sizes(rows).map(move |size| {
            end += size as i32;
            end
        })
    }

    /// Appends the bytes of `rows`, back to back.
    #[inline(always)]
    fn append_to(&self, rows: Range<usize>, bytes: &mut Vec<u8>) {
        Cursor::append(
            bytes,
            self.total_size(rows.clone()),
            #[inline(always)]
            |cursor| {
                for string in self.values(rows) {
                    cursor.push(string);
                }
            },
        );
    }
}
