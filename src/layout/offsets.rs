//! Strings that lie back to back in one buffer.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteArrayType;
use arrow_array::{
    Array, ArrayRef, FixedSizeBinaryArray, GenericBinaryArray, GenericByteArray,
    GenericStringArray, OffsetSizeTrait,
};
use arrow_buffer::{
    ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer,
};

use super::cursor::{Cursor, STRIDE, check_output_size};
use super::padded::PaddedBytes;
use super::string_rows::StringRows;
use super::views::Views;
use crate::error::Result;

/// A view's offset has 31 bits, so views reach into a larger buffer through overlapping windows,
/// which start this far apart.
const WINDOW: usize = 1 << 30;

#[derive(Clone)]
pub(crate) struct Offsets<O: OffsetSizeTrait> {
    offsets: ScalarBuffer<O>,
    bytes: Buffer,
}

impl<O: OffsetSizeTrait> Offsets<O> {
    /// `offsets` ascend within `bytes`.
    pub(crate) fn new(offsets: Vec<O>, bytes: Vec<u8>) -> Self {
        Self {
            offsets: offsets.into(),
            bytes: Buffer::from_vec(bytes),
        }
    }

    pub(crate) fn of<T: ByteArrayType<Offset = O>>(array: &GenericByteArray<T>) -> Self {
        Self {
            offsets: array.offsets().inner().clone(),
            bytes: array.values().clone(),
        }
    }

    /// Copies `rows` strings, which take at most `most` bytes in all.
    #[inline(always)]
    pub(crate) fn copy<'a>(
        function: &str,
        rows: usize,
        most: usize,
        strings: impl Iterator<Item = PaddedBytes<'a>>,
    ) -> Result<Self> {
        if !O::IS_LARGE {
            check_output_size(function, most)?;
        }
        let (mut offsets, mut bytes) = (vec![O::zero(); rows + 1], Vec::new());
        Cursor::append(
            &mut bytes,
            most,
            #[inline(always)]
            |cursor| {
                // Narrower copies straddle fewer cache lines, where they are twice the mean string.
                match most <= 8 * rows {
                    true => push_all::<16, O>(strings, cursor, &mut offsets[1..]),
                    false => push_all::<STRIDE, O>(strings, cursor, &mut offsets[1..]),
                }
            },
        );
        Ok(Self::new(offsets, bytes))
    }

    /// Copies the `count` strings whose bit is set, which take at most `most` bytes, a run at a time.
    #[inline(always)]
    pub(crate) fn copy_runs(&self, rows: &BooleanBuffer, count: usize, most: usize) -> Self {
        const LANES: usize = 16;
        let (mut offsets, mut bytes) =
            (vec![O::zero(); count + 1 + LANES], Vec::with_capacity(most));
        let (source, mut next) = (&self.offsets[..], 1);
        for (start, end) in rows.set_slices() {
            let shift = source[start] - O::usize_as(bytes.len());
            self.append_to(start..end, &mut bytes);
            // A fixed number of ends, which the next run overwrites, spares most runs a loop.
            let (from, to) = (&source[start + 1..], &mut offsets[next..]);
            match (from.first_chunk::<LANES>(), to.first_chunk_mut()) {
                (Some(from), Some(to)) if end - start <= LANES => *to = from.map(|end| end - shift),
                _ => (to.iter_mut().zip(&from[..end - start]))
                    .for_each(|(to, end)| *to = *end - shift),
            }
            next += end - start;
        }
        offsets.truncate(count + 1);
        Self::new(offsets, bytes)
    }

    /// The strings of `rows`, in any order.
    #[inline(always)]
    pub(crate) fn values_at(
        &self,
        rows: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = PaddedBytes<'_>> {
        let (offsets, bytes) = (&self.offsets[..], self.bytes.as_slice());
        rows.map(move |row| between(bytes, offsets[row], offsets[row + 1]))
    }

    pub(crate) fn into_buffers(self) -> Vec<Buffer> {
        vec![self.offsets.into_inner(), self.bytes]
    }

    /// No string may be longer than `i32::MAX` bytes.
    pub(crate) fn to_views(&self) -> Views {
        Views::gather(self, 0..self.rows())
    }

    pub(crate) fn into_bytes(self, nulls: Option<NullBuffer>) -> ArrayRef {
        let offsets = OffsetBuffer::new(self.offsets);
        Arc::new(GenericBinaryArray::new(offsets, self.bytes, nulls))
    }

    /// # Safety
    /// Every string, NULL or not, is UTF-8, and `nulls` has a bit for each.
    pub(crate) unsafe fn into_text_unchecked(self, nulls: Option<NullBuffer>) -> ArrayRef {
        debug_assert!(self.offsets.is_sorted());
        // SAFETY: the offsets ascend by construction. Checking them takes a tenth of a cut's time.
        let offsets = unsafe { OffsetBuffer::new_unchecked(self.offsets) };
        debug_assert!(
            offsets
                .last()
                .is_some_and(|end| end.as_usize() <= self.bytes.len())
        );
        debug_assert!(
            nulls
                .as_ref()
                .is_none_or(|nulls| nulls.len() + 1 == offsets.len())
        );
        // SAFETY: the offsets lie within the bytes by construction; the caller vouches for the rest.
        Arc::new(unsafe { GenericStringArray::new_unchecked(offsets, self.bytes, nulls) })
    }

    #[inline(always)]
    fn span(&self, rows: Range<usize>) -> Range<usize> {
        self.offsets[rows.start].as_usize()..self.offsets[rows.end].as_usize()
    }
}

impl Offsets<i64> {
    pub(super) fn of_fixed(array: &FixedSizeBinaryArray) -> Self {
        Self::fixed(
            array.values().clone(),
            array.len(),
            array.value_length().as_usize(),
        )
    }

    /// `bytes` as `rows` strings of `width` bytes each.
    pub(crate) fn fixed(bytes: Buffer, rows: usize, width: usize) -> Self {
        let offsets = (0..rows + 1).map(|row| (row * width) as i64).collect();
        Self { offsets, bytes }
    }
}

impl<O: OffsetSizeTrait> StringRows for Offsets<O> {
    fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    fn size(&self, row: usize) -> usize {
        self.total_size(row..row + 1)
    }

    #[inline(always)]
    fn value(&self, row: usize) -> PaddedBytes<'_> {
        between(&self.bytes, self.offsets[row], self.offsets[row + 1])
    }

    #[inline(always)]
    fn location(&self, row: usize) -> u64 {
        let start = self.offsets[row].as_usize();
        if !O::IS_LARGE {
            return (start as u64) << 32;
        }
        (start / WINDOW) as u64 | ((start % WINDOW) as u64) << 32
    }

    fn buffers(&self) -> Arc<[Buffer]> {
        let size = self.bytes.len();
        let window = |start| {
            self.bytes
                .slice_with_length(start, (size - start).min(3 * WINDOW))
        };
        let starts = if O::IS_LARGE { 0..size } else { 0..1 };
        starts.step_by(WINDOW).map(window).collect()
    }

    #[inline(always)]
    fn values(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = PaddedBytes<'_>> {
        let bytes = self.bytes.as_slice();
        let ends = self.offsets[rows.start..rows.end + 1].windows(2);
        ends.map(move |ends| between(bytes, ends[0], ends[1]).prefetching())
    }

    #[inline(always)]
    fn sizes(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = usize> {
        let ends = self.offsets[rows.start..rows.end + 1].windows(2);
        ends.map(|ends| (ends[1] - ends[0]).as_usize())
    }

    #[inline(always)]
    fn total_size(&self, rows: Range<usize>) -> usize {
        let span = self.span(rows);
        span.end - span.start
    }

    #[inline(always)]
    fn ends(&self, rows: Range<usize>, start: i32) -> impl ExactSizeIterator<Item = i32> {
        let shift = start.wrapping_sub(self.offsets[rows.start].as_usize() as i32);
        let ends = self.offsets[rows.start + 1..rows.end + 1].iter();
        ends.map(move |end| (end.as_usize() as i32).wrapping_add(shift))
    }

    #[inline(always)]
    fn append_to(&self, rows: Range<usize>, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.bytes[self.span(rows)]);
    }
}

#[inline(always)]
fn between<O: OffsetSizeTrait>(bytes: &[u8], start: O, end: O) -> PaddedBytes<'_> {
    PaddedBytes {
        rest: &bytes[start.as_usize()..],
        len: (end - start).as_usize(),
    }
}

#[inline(always)]
fn push_all<'a, const N: usize, O: OffsetSizeTrait>(
    strings: impl Iterator<Item = PaddedBytes<'a>>,
    cursor: &mut Cursor,
    ends: &mut [O],
) {
    for (end, string) in ends.iter_mut().zip(strings) {
        cursor.push_by::<N>(string);
        *end = O::usize_as(cursor.at);
    }
}
