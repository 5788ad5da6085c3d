//! Cutting views to a constant length that fits in a view.
//!
//! Every result is then inline, and is one masked read from four bytes before its cut, where a view has its
//! length. Long strings that share a buffer take that read with no branch on the data, and so do inline ones.
//! The few other rows, and those whose cut splits a character, are then done again the general way.
//! What bounds the loop is memory: a cut reads each row's view and its string, and writes a view.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteViewType;
use arrow_array::{Array, GenericByteViewArray};
use arrow_buffer::Buffer;

use super::FRONT;
use crate::layout::{INLINE, PaddedBytes, Views};
use crate::simd::{prefetch, set_bits, with_isa};

const BLOCK: usize = 64;

/// A string's length, its first four bytes, and unless it is inline, its buffer and its offset.
type View = [u32; 4];

/// A cut with the four bytes before it, up to the byte that follows the longest one.
const WINDOW: usize = 4 + INLINE + 1;

/// `MASKS[n]` keeps the first `n` bytes of a view's string.
static MASKS: [u128; INLINE + 1] = {
    let (mut masks, mut n) = ([0; _], 0);
    while n <= INLINE {
        (masks[n], n) = (((1 << (8 * n)) - 1) << 32, n + 1);
    }
    masks
};

/// At most `budget` bytes of each string, and whole characters if they are `text`. The rows that the quick way
/// leaves out are cut to their `range`, which has to give the same. A NULL row's view may hold anything.
pub(super) fn cut_short<const END: bool>(
    strings: &GenericByteViewArray<impl ByteViewType>,
    budget: usize,
    text: bool,
    range: impl Fn(PaddedBytes) -> Range<usize>,
) -> Views {
    assert!(budget <= INLINE);
    let (own, buffers) = (strings.views().inner(), strings.data_buffers());
    let views: &[View] = own.typed_data().as_chunks().0;
    let (blocks, rest) = views.as_chunks();
    let mut last = [View::default(); BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let valid = strings.nulls().map(|nulls| nulls.inner().bit_chunks());
    let mut valid = valid.iter().flat_map(|bits| bits.iter_padded());

    let quick = Quick::<END> {
        budget,
        least: if text { -0x40 } else { i8::MIN },
    };
    let mut cuts = vec![0; (blocks.len() + 1) * BLOCK];
    with_isa!(_ => for (i, (block, cuts)) in blocks.iter().chain([&last]).zip(cuts.as_chunks_mut().0).enumerate() {
        let (first, valid) = (i * BLOCK, valid.next().unwrap_or(u64::MAX));
        let inline = bits(|i| block[i][0] <= INLINE as u32);
        let mut missed = quick.cut_long(block, valid & !inline, buffers, cuts);
        missed |= quick.cut_inline(&own[16 * first..], valid & inline, cuts);
        set_bits(!valid).for_each(|i| cuts[i] = 0);
        for i in set_bits(missed).take_while(|i| first + i < views.len()) {
            let [len, _, buffer, offset] = block[i].map(|word| word as usize);
            let rest = match len <= INLINE {
                true => &own[16 * (first + i) + 4..],
                false => &buffers[buffer][offset..],
            };
            let string = PaddedBytes { rest, len };
            let range = range(string);
            assert!(range.len() <= INLINE);
            cuts[i] = string.part_view(0, range);
        }
    });
    cuts.truncate(views.len());
    // SAFETY: each view has at most `INLINE` bytes, which it holds itself, with zeros after them.
    unsafe { Views::new_unchecked(cuts, Arc::new([])) }
}

/// The quick ways. Each cuts at least some `rows` of a block, and returns those of them that it got wrong.
#[derive(Clone, Copy)]
struct Quick<const END: bool> {
    budget: usize,
    /// UTF-8 continuation bytes are those below this, as signed numbers. Bytes have none.
    least: i8,
}

impl<const END: bool> Quick<END> {
    /// The view of the `kept` bytes in `window`, and the byte that must start a character.
    #[inline(always)]
    fn read(window: &[u8], kept: usize) -> (u128, i8) {
        let boundary = window[4 + if END == FRONT { kept } else { 0 }];
        let word = u128::from_le_bytes(window.as_chunks().0[0]);
        (word & MASKS[kept] | kept as u128, boundary as i8)
    }

    /// It writes every row, as that takes no branch.
    #[inline(always)]
    fn cut_long(
        self,
        views: &[View; BLOCK],
        rows: u64,
        buffers: &[Buffer],
        cuts: &mut [u128; BLOCK],
    ) -> u64 {
        if rows.count_ones() < BLOCK as u32 / 4 {
            return rows;
        }
        let (buffer, budget) = (views[rows.ilog2() as usize][2], self.budget.min(INLINE));
        let bytes = &buffers[buffer as usize][..];
        // In a larger buffer, the sums below could wrap around.
        let Some(last @ ..0x8000_0000) = bytes.len().checked_sub(WINDOW) else {
            return rows;
        };
        let mut starts = [0; BLOCK];
        for (start, [len, _, own, offset]) in starts.iter_mut().zip(views) {
            let skipped = if END == FRONT {
                0
            } else {
                len.wrapping_sub(budget as u32)
            };
            let at = offset.wrapping_add(skipped).wrapping_sub(4);
            *start = select_unpredictable(*own == buffer, at, u32::MAX);
        }
        let mut boundaries = [0; BLOCK];
        for four in (0..BLOCK).step_by(4) {
            prefetch(views.as_ptr(), four + 4 * BLOCK);
            for i in four..four + 4 {
                let window = &bytes[last.min(starts[i] as usize)..][..WINDOW];
                if i % 2 == 0 {
                    prefetch(window.as_ptr(), 4096);
                }
                (cuts[i], boundaries[i]) = Self::read(window, budget);
            }
        }
        rows & bits(|i| (starts[i] > last as u32) | (boundaries[i] < self.least))
    }

    /// `views` start with the block's.
    #[inline(always)]
    fn cut_inline(self, views: &[u8], rows: u64, cuts: &mut [u128; BLOCK]) -> u64 {
        let mut missed = 0;
        for i in set_bits(rows) {
            let Some(two) = views.get(16 * i..16 * i + 32) else {
                return missed | rows >> i << i;
            };
            prefetch(two.as_ptr(), 4096);
            let len = usize::from(two[0]).min(INLINE);
            let kept = len.min(self.budget);
            let start = if END == FRONT { 0 } else { len - kept };
            let (cut, boundary) = Self::read(&two[start..][..WINDOW], kept);
            cuts[i] = cut;
            if boundary < self.least {
                missed |= 1 << i;
            }
        }
        missed
    }
}

/// Bit `i` is set if `test(i)`. In two halves, whose 32-bit lanes compile to vector code.
#[inline(always)]
fn bits(test: impl Fn(usize) -> bool) -> u64 {
    let mut halves = [0_u32; 2];
    for i in 0..32 {
        halves[0] |= u32::from(test(i)) << i;
        halves[1] |= u32::from(test(32 + i)) << i;
    }
    u64::from(halves[1]) << 32 | u64::from(halves[0])
}
