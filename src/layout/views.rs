//! Strings as Arrow's 16-byte views.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteViewType;
use arrow_array::{ArrayRef, BinaryViewArray, GenericByteViewArray, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::padded::{INLINE, PaddedBytes};
use super::string_rows::StringRows;
use crate::simd::with_isa;

/// Every view, even a NULL row's, is valid for `buffers`.
#[derive(Clone)]
pub(crate) struct Views {
    views: ScalarBuffer<u128>,
    buffers: Arc<[Buffer]>,
}

impl Views {
    /// # Safety
    /// Each view is a valid Arrow view of bytes in `buffers`.
    pub(crate) unsafe fn new_unchecked(views: Vec<u128>, buffers: Arc<[Buffer]>) -> Self {
        debug_assert!(views.iter().all(|view| is_in_bounds(*view, &buffers)));
        Self {
            views: views.into(),
            buffers,
        }
    }

    /// The format lets a NULL row's view hold anything, and arrays from other libraries do. Loops here
    /// visit every row, so such a view becomes an empty string's.
    pub(crate) fn of<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Self {
        let (mut views, buffers, nulls) = array.clone().into_parts();
        if let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0)
            && let missing = !nulls.inner()
            && missing.set_indices().any(|row| views[row] != 0)
        {
            let mut emptied = views.to_vec();
            missing.set_indices().for_each(|row| emptied[row] = 0);
            views = emptied.into();
        }
        Self { views, buffers }
    }

    pub(super) fn empty_strings(rows: usize) -> Self {
        Self {
            views: vec![0; rows].into(),
            buffers: Arc::new([]),
        }
    }

    pub(super) fn repeat_first(self, rows: usize) -> Self {
        Self {
            views: vec![self.views[0]; rows].into(),
            buffers: self.buffers,
        }
    }

    /// Views of the rows `picks`, none of which is longer than `i32::MAX` bytes.
    pub(crate) fn gather(
        strings: &impl StringRows,
        picks: impl ExactSizeIterator<Item = usize>,
    ) -> Self {
        let mut views = vec![0; picks.len()];
        with_isa!(_ => for (view, row) in views.iter_mut().zip(picks) {
            *view = strings.view(row);
        });
        Self {
            views: views.into(),
            buffers: strings.buffers(),
        }
    }

    /// Views of the rows' `ranges`, in one buffer of at most `i32::MAX` bytes.
    pub(crate) fn of_ranges(bytes: Vec<u8>, ranges: &[Range<u32>]) -> Self {
        let mut views = vec![0; ranges.len()];
        with_isa!(_ => {
            let all = PaddedBytes::whole(&bytes);
            for (view, range) in views.iter_mut().zip(ranges) {
                assert!(range.start <= range.end && range.end as usize <= all.len);
                *view = all.part_view(0, range.start as usize..range.end as usize);
            }
        });
        Self {
            views: views.into(),
            buffers: Arc::new([Buffer::from_vec(bytes)]),
        }
    }

    /// Views of a `part` of each string, given its item of `arguments`. Lets go of the buffers if
    /// no part needs them.
    #[inline(always)]
    pub(crate) fn cut<A>(
        &self,
        arguments: impl Iterator<Item = A>,
        part: impl Fn(PaddedBytes, A) -> Range<usize>,
    ) -> Self {
        let (mut views, mut longest) = (vec![0; self.rows()], 0);
        let strings = self.values(0..self.rows()).zip(self.views.iter());
        for ((cut, (string, view)), argument) in views.iter_mut().zip(strings).zip(arguments) {
            let range = part(string, argument);
            assert!(range.start <= range.end && range.end <= string.len);
            longest = longest.max(range.len());
            *cut = string.part_view((view >> 64) as u64, range);
        }
        Self {
            views: views.into(),
            buffers: if longest > INLINE {
                self.buffers()
            } else {
                Arc::new([])
            },
        }
    }

    /// A function from a row and that row's view to its string. It has no branch on whether the
    /// string is inline: real text is an unpredictable mix of both.
    #[inline(always)]
    fn reader<'a>(&'a self) -> impl Fn(usize, u128) -> PaddedBytes<'a> {
        let (own, buffers) = (
            std::ptr::from_ref(self.views.inner()),
            self.buffers.as_ptr(),
        );
        #[inline(always)]
        move |row, view| {
            debug_assert!(view == self.views[row] && is_in_bounds(view, &self.buffers));
            let len = view as u32 as usize;
            let inline = len <= INLINE;
            let outside = buffers.wrapping_add((view >> 64) as u32 as usize);
            let buffer = select_unpredictable(inline, own, outside);
            let start = select_unpredictable(inline, 16 * row + 4, (view >> 96) as usize);
            // SAFETY: an inline string lies in the views' own buffer, 4 bytes into its view. Any
            // other view is valid, so its buffer exists and its offset lies within it.
            let rest = unsafe { (*buffer).as_slice().get_unchecked(start..) };
            PaddedBytes { rest, len }
        }
    }

    pub(crate) fn raw(&self) -> &ScalarBuffer<u128> {
        &self.views
    }

    pub(crate) fn into_bytes(self, nulls: Option<NullBuffer>) -> BinaryViewArray {
        assert!(nulls.as_ref().is_none_or(|n| n.len() == self.views.len()));
        debug_assert!(
            self.views
                .iter()
                .all(|view| is_in_bounds(*view, &self.buffers))
        );
        // SAFETY: the views are valid for the buffers, and the lengths agree. Checking them again
        // would visit every string, which is the whole cost of cutting or unpacking.
        unsafe { BinaryViewArray::new_unchecked(self.views, self.buffers, nulls) }
    }

    /// # Safety
    /// If `data_type` is Utf8View, every string, NULL or not, is UTF-8.
    pub(crate) unsafe fn into_array_unchecked(
        self,
        data_type: &DataType,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        let bytes = self.into_bytes(nulls);
        if data_type != &DataType::Utf8View {
            return Arc::new(bytes);
        }
        debug_assert!(
            bytes
                .iter()
                .flatten()
                .all(|text| str::from_utf8(text).is_ok())
        );
        // SAFETY: the caller vouches for UTF-8.
        let text: StringViewArray = unsafe { bytes.to_string_view_unchecked() };
        Arc::new(text)
    }
}

impl StringRows for Views {
    fn rows(&self) -> usize {
        self.views.len()
    }

    #[inline(always)]
    fn size(&self, row: usize) -> usize {
        self.views[row] as u32 as usize
    }

    #[inline(always)]
    fn value(&self, row: usize) -> PaddedBytes<'_> {
        self.reader()(row, self.views[row])
    }

    #[inline(always)]
    fn location(&self, row: usize) -> u64 {
        (self.views[row] >> 64) as u64
    }

    fn buffers(&self) -> Arc<[Buffer]> {
        Arc::clone(&self.buffers)
    }

    #[inline(always)]
    fn values(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = PaddedBytes<'_>> {
        let read = self.reader();
        let views = rows.clone().zip(&self.views[rows]);
        views.map(
            #[inline(always)]
            move |(row, view)| read(row, *view).prefetching(),
        )
    }

    #[inline(always)]
    fn view(&self, row: usize) -> u128 {
        self.views[row]
    }

    #[inline(always)]
    fn sizes(&self, rows: Range<usize>) -> impl ExactSizeIterator<Item = usize> {
        self.views[rows].iter().map(|view| *view as u32 as usize)
    }
}

fn is_in_bounds(view: u128, buffers: &[Buffer]) -> bool {
    let (len, buffer, start) = (
        view as u32 as usize,
        (view >> 64) as u32,
        (view >> 96) as usize,
    );
    len <= INLINE
        || buffers
            .get(buffer as usize)
            .is_some_and(|buffer| start + len <= buffer.len())
}
