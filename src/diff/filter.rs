//! Taking the elements that a [`Mask`] keeps.

use arrow_array::{Array, ArrayRef, BooleanArray, OffsetSizeTrait, make_array};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_data::ArrayDataBuilder;
use arrow_schema::DataType;
use arrow_select::filter::{FilterBuilder, filter};

use super::mask::Mask;
use crate::equality::{Elements, KeyType};
use crate::error::Result;
use crate::hash::{Keys, LongStrings};
use crate::layout::{Offsets, STRIDE, StringRows, Strings, Views};
use crate::simd::{Isa, Key, with_isa};

impl Mask {
    /// The kept values of `array`.
    pub(super) fn filter(&self, array: &ArrayRef) -> Result<ArrayRef> {
        use DataType::*;
        let (kept, len) = (self.count(), self.len());
        if kept == len {
            return Ok(ArrayRef::clone(array));
        }
        let bits = BooleanArray::new(
            BooleanBuffer::new(Buffer::from_slice_ref(self.words()), 0, len),
            None,
        );
        let data = array.to_data();
        let buffers = match (data.data_type(), data.data_type().primitive_width()) {
            (Interval(_), _) => return filter(array, &bits),
            (_, Some(4)) => vec![self.compress::<u32>(&data.buffer(0)[..len]).into()],
            (_, Some(8)) => vec![self.compress::<u64>(&data.buffer(0)[..len]).into()],
            (Utf8View | BinaryView, _) | (_, Some(16)) => {
                let values = self.compress::<u128>(&data.buffer(0)[..len]).into();
                [&[values], &data.buffers()[1..]].concat()
            }
            (Utf8 | Binary | LargeUtf8 | LargeBinary, _) => match Strings::new(array, len)?.0 {
                Strings::Small(strings) => copy_kept(&strings, bits.values(), kept)?,
                Strings::Large(strings) => copy_kept(&strings, bits.values(), kept)?,
                Strings::Views(_) => return filter(array, &bits),
            },
            _ => return filter(array, &bits),
        };
        let nulls = data
            .nulls()
            .and_then(|nulls| FilterBuilder::new(&bits).build().filter_nulls(Some(nulls)));
        let data = ArrayDataBuilder::new(data.data_type().clone())
            .len(kept)
            .nulls(nulls)
            .buffers(buffers);
        // SAFETY: these are `kept` values of a valid array, with their NULL bits and any buffers
        // that they point into. Validating strings again would cost more than the whole difference.
        let data = unsafe { data.build_unchecked() };
        debug_assert!(data.validate().is_ok());
        Ok(make_array(data))
    }

    /// The keys of those `elements` that can equal another.
    pub(super) fn usable_keys<K: KeyType>(elements: Elements<Keys<K>>) -> Result<Keys<K>> {
        match elements.usable() {
            Some(usable) => Self::of(&usable).filter_keys(&elements.values),
            None => Ok(elements.values),
        }
    }

    pub(super) fn filter_keys<K: Key>(&self, keys: &Keys<K>) -> Result<Keys<K>> {
        let long = match &keys.long {
            Some(long) => {
                let all = long.strings().clone().into_views()?;
                // SAFETY: these are some of the same views, over the same buffers.
                let kept = unsafe { Views::new_unchecked(self.compress(all.raw()), all.buffers()) };
                Some(LongStrings::of(Strings::Views(kept)))
            }
            None => None,
        };
        let words = self.compress(&keys.words).into();
        Ok(Keys { words, long })
    }

    fn compress<K: Key>(&self, keys: &[K]) -> Vec<K> {
        let (blocks, rest) = keys.as_chunks::<64>();
        let mut last = [K::default(); 64];
        last[..rest.len()].copy_from_slice(rest);
        let mut out = Vec::with_capacity(self.count() + 64);
        with_isa!(isa => for (keys, bits) in blocks.iter().chain([&last]).zip(self.words()) {
            let room = out.spare_capacity_mut().first_chunk_mut();
            isa.compress(keys, *bits, room.expect("a block is spare"));
            debug_assert!(out.len() + bits.count_ones() as usize <= out.capacity());
            // SAFETY: `compress` wrote a key for each bit. Going through an initialized block
            // instead costs a quarter of the `diff_rows_int` benchmark.
            unsafe { out.set_len(out.len() + bits.count_ones() as usize) };
        });
        out
    }
}

/// The mean bytes in a run of kept strings from which one `memcpy` for it beats a copy for each string.
const LONG_RUN: usize = 96;

/// The offsets and bytes of the `kept` strings whose bit is set.
fn copy_kept<O: OffsetSizeTrait>(
    strings: &Offsets<O>,
    bits: &BooleanBuffer,
    kept: usize,
) -> Result<Vec<Buffer>> {
    let most = match 2 * kept > bits.len() {
        true => strings.total_size(0..bits.len()),
        false => bits.set_indices().map(|row| strings.size(row)).sum(),
    };
    let most_runs = kept.min(bits.len() - kept + 1);
    let copied = with_isa!(_ => match most >= LONG_RUN * most_runs || most >= STRIDE * kept {
        true => Ok(strings.copy_runs(bits, kept, most)),
        false => Offsets::<O>::copy("list_diff", kept, most, strings.values_at(bits.set_indices())),
    })?;
    Ok(copied.into_buffers())
}
