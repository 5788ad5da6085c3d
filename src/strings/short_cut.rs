//! Cutting views to a constant length that fits in a view.
//!
//! Every result is then inline. With AVX-512, a block of rows takes three passes with no branch on the
//! data, of which the first and last compile to vector code. Narrower vectors lose to one plain pass,
//! which branches only where a cut splits a character. The `Utf8View` benchmarks show both.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow_buffer::Buffer;

use super::FRONT;
use crate::layout::{INLINE, PaddedBytes, StringRows, Views};
use crate::simd::{Isa, collect_exact, prefetch, set_bits, with_isa};

const BLOCK: usize = 64;

/// Sixteen bytes, as the little-endian words that vector lanes can hold.
type Halves = [u64; 2];

/// At most `budget` bytes of each string, and whole characters if they are `text`. The few rows that
/// the quick passes leave out are cut to their `range`, which has to give the same.
pub(super) fn cut_short<const END: bool>(
    strings: &Views,
    budget: usize,
    text: bool,
    range: impl Fn(PaddedBytes) -> Range<usize>,
) -> Views {
    assert!(budget <= INLINE);
    fn has_lane_masks<I: Isa>(_: I) -> bool {
        I::HAS_LANE_MASKS
    }
    let cuts = match with_isa!(isa => has_lane_masks(isa)) {
        true => by_blocks::<END>(strings, budget, text, range),
        false => by_rows::<END>(strings, budget, text, range),
    };
    // SAFETY: each view has at most `INLINE` bytes, which it holds itself, with zeros after them.
    unsafe { Views::new_unchecked(cuts, Arc::new([])) }
}

fn by_rows<const END: bool>(
    strings: &Views,
    budget: usize,
    text: bool,
    range: impl Fn(PaddedBytes) -> Range<usize>,
) -> Vec<u128> {
    /// Keeps the first `n` bytes of a view's string.
    static MASKS: [Halves; INLINE + 1] = {
        let (mut masks, mut n) = ([[0; 2]; INLINE + 1], 0);
        while n <= INLINE {
            let mask = ((1_u128 << (8 * n)) - 1) << 32;
            (masks[n], n) = ([mask as u64, (mask >> 64) as u64], n + 1);
        }
        masks
    };
    with_isa!(_ => {
        // UTF-8 continuation bytes are those below this, as signed numbers. Bytes have none.
        let least = if text { -0x40 } else { i8::MIN };
        let (budget, range) = (budget.min(INLINE), &range);
        collect_exact(strings.values(0..strings.rows()).enumerate(), #[inline(always)] move |(row, string)| {
            let kept = string.len.min(budget);
            let start = if END == FRONT { 0 } else { string.len - kept };
            let Some(window) = string.rest.get(start..start + 16) else {
                return exact_view(strings, row, range);
            };
            let first = u32::from_le_bytes(window.as_chunks().0[0]);
            let boundary = if END == FRONT { window[kept] } else { first as u8 };
            if (boundary as i8) < least {
                return exact_view(strings, row, range);
            }
            let low = u64::from(first) << 32 & MASKS[kept][0];
            let high = u64::from_le_bytes(window[4..].as_chunks().0[0]) & MASKS[kept][1];
            u128::from(high) << 64 | u128::from(low | kept as u64)
        })
    })
}

#[inline(never)]
fn exact_view(strings: &Views, row: usize, range: &impl Fn(PaddedBytes) -> Range<usize>) -> u128 {
    let string = strings.value(row);
    let range = range(string);
    assert!(range.len() <= INLINE);
    string.part_view(0, range)
}

fn by_blocks<const END: bool>(
    strings: &Views,
    budget: usize,
    text: bool,
    range: impl Fn(PaddedBytes) -> Range<usize>,
) -> Vec<u128> {
    let (blocks, rest) = strings.raw().inner().typed_data().as_chunks().0.as_chunks();
    let mut last = [[0; 2]; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let (buffers, mut cuts) = (
        strings.buffers(),
        Vec::with_capacity(strings.rows() + BLOCK),
    );
    let mut windows = [[0; 2]; BLOCK];
    with_isa!(_ => for views in blocks.iter().chain([&last]) {
        let start = cuts.len();
        let missed = load::<END>(views, &buffers, budget as u64, &mut windows);
        for (window, view) in windows.iter_mut().zip(views) {
            *window = inline_view::<END>(*view, *window, budget as u64, text);
        }
        cuts.extend(windows.iter().map(|[low, high]| u128::from(*high) << 64 | u128::from(*low)));
        for row in set_bits(missed).map(|i| start + i) {
            cuts[row] = exact_view(strings, row, &range);
        }
    });
    cuts.truncate(strings.rows());
    cuts
}

/// For each string that is not inline, the bytes from where its cut starts. Reads only one buffer,
/// as neighbours mostly share theirs, and sets the bit of each string that it misses.
#[inline(always)]
fn load<const END: bool>(
    views: &[Halves; BLOCK],
    buffers: &[Buffer],
    budget: u64,
    windows: &mut [Halves; BLOCK],
) -> u64 {
    let is_long = |low: u64| low as u32 > INLINE as u32;
    let Some([_, location]) = views.iter().find(|[low, _]| is_long(*low)) else {
        return 0;
    };
    let (buffer, bytes) = (
        *location as u32,
        buffers[*location as u32 as usize].as_slice(),
    );
    let (mut starts, mut missed) = ([0; BLOCK], 0);
    for (i, [low, high]) in views.iter().enumerate() {
        let skipped = if END == FRONT {
            0
        } else {
            u64::from(*low as u32).wrapping_sub(budget)
        };
        let start = (high >> 32).wrapping_add(skipped);
        let readable = (*high as u32 == buffer) & (start.wrapping_add(16) <= bytes.len() as u64);
        starts[i] = select_unpredictable(is_long(*low) & readable, start as usize, 0);
        missed |= u64::from(is_long(*low) & !readable) << i;
    }
    let Some(last) = bytes.len().checked_sub(16) else {
        return missed;
    };
    let fours = windows
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(starts.as_chunks::<4>().0);
    for (line, (windows, starts)) in fours.enumerate() {
        prefetch(views.as_ptr(), 4 * (BLOCK + line));
        for (window, start) in windows.iter_mut().zip(starts) {
            prefetch(bytes.as_ptr(), start + 4096);
            let words = bytes[last.min(*start)..][..16].as_chunks().0;
            *window = [u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1])];
        }
    }
    missed
}

/// The view of a string's cut, from its own view and its [`load`]ed window.
#[inline(always)]
fn inline_view<const END: bool>(
    [low, high]: Halves,
    window: Halves,
    budget: u64,
    text: bool,
) -> Halves {
    let len = u64::from(low as u32);
    let mut kept = len.min(budget);
    let own = without_first([low, high], if END == FRONT { 4 } else { 4 + len - kept });
    let mut bytes = [0, 1].map(|i| select_unpredictable(len <= INLINE as u64, own[i], window[i]));
    // A character has at most three continuation bytes, each 0b10xxxxxx.
    let continuing = |word: u64| (word & !(word << 1)) >> 7 & (u64::from(text) * 0x01_01_01);
    if END == FRONT {
        let around = match budget {
            0..2 => bytes[0] << (8 * (2 - budget)),
            _ => without_first(bytes, budget - 2)[0],
        };
        let marks = continuing(around);
        let (first, second) = (marks >> 16, marks >> 16 & marks >> 8);
        kept = kept.saturating_sub(first + second + (second & marks));
    } else {
        let marks = continuing(bytes[0]);
        let (first, second) = (marks & 1, marks & marks >> 8 & 1);
        let split = kept.min(first + second + (second & marks >> 16));
        (bytes, kept) = (without_first(bytes, split), kept - split);
    }
    let low_bytes = |count: u64| !shifted_left(u64::MAX, 8 * count);
    let bytes = [
        bytes[0] & low_bytes(kept),
        bytes[1] & low_bytes(kept.saturating_sub(8)),
    ];
    [kept | bytes[0] << 32, bytes[0] >> 32 | bytes[1] << 32]
}

#[inline(always)]
fn without_first([low, high]: Halves, count: u64) -> Halves {
    let bits = count.wrapping_mul(8);
    let carried =
        shifted_left(high, 64_u64.wrapping_sub(bits)) | shifted_right(high, bits.wrapping_sub(64));
    [
        shifted_right(low, bits) | carried,
        shifted_right(high, bits),
    ]
}

/// As `unbounded_shl`, whose 32-bit count would not fit the lanes.
#[inline(always)]
fn shifted_left(word: u64, bits: u64) -> u64 {
    if bits < 64 { word << bits } else { 0 }
}

#[inline(always)]
fn shifted_right(word: u64, bits: u64) -> u64 {
    if bits < 64 { word >> bits } else { 0 }
}

#[cfg(test)]
mod tests {
    use arrow_array::StringViewArray;

    use super::*;

    /// A CPU runs only one of the two, so the other would go untested on it.
    fn both_ways_agree<const END: bool>() {
        let letters =
            |seed: usize| (0..seed % 11).map(move |i| ['a', 'é', '€', '𝄞'][(seed >> i) % 4]);
        let strings = StringViewArray::from_iter_values(
            (0..999).map(|seed| String::from_iter(letters(seed))),
        );
        for budget in 0..=INLINE {
            let range = |string: PaddedBytes| {
                let text = str::from_utf8(string.bytes()).unwrap();
                match END == FRONT {
                    true => 0..text.floor_char_boundary(budget),
                    false => text.ceil_char_boundary(text.len().saturating_sub(budget))..text.len(),
                }
            };
            let views = Views::of(&strings);
            assert_eq!(
                by_rows::<END>(&views, budget, true, range),
                by_blocks::<END>(&views, budget, true, range)
            );
        }
    }

    #[test]
    fn blocks_and_rows_agree() {
        both_ways_agree::<true>();
        both_ways_agree::<false>();
    }
}
