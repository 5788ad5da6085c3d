//! Plain keys on disk, split into parts by their hash.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt8Type;
use arrow_array::{Array, ArrayRef, LargeBinaryArray, make_array};
use arrow_buffer::{OffsetBuffer, ScalarBuffer, ToByteSlice};
use arrow_data::ArrayDataBuilder;
use arrow_schema::DataType;
use foldhash::quality::RandomState;

use crate::equality::value_bytes;
use crate::error::Result;
use crate::simd::prefetch;
use crate::spill::Spool;

/// How many parts there are, and how much of one is written at once.
#[derive(Clone, Copy)]
pub(super) struct Sizes {
    pub(super) allowance: usize,
    parts: usize,
    extent: usize,
}

impl Sizes {
    /// For buffers that take a small share of `allowance`. An extent is hashed in one step, so it must fit
    /// that many times over.
    pub(super) fn within(allowance: usize) -> Self {
        // A route is one byte, and has two more values.
        let parts = (allowance >> 16).clamp(4, 128);
        let extent = (allowance / 16 / parts.max(32)).clamp(256, 1 << 18);
        Self {
            allowance,
            parts,
            extent,
        }
    }

    /// The memory of all buffers, with that of the routes. One that grows may double.
    pub(super) fn bytes(self) -> usize {
        2 * (self.parts + 1) * self.extent
    }
}

/// Keys in the order of their arrival.
pub(super) struct Run {
    key_type: DataType,
    extent: usize,
    written: Vec<ArrayRef>,
    bytes: Vec<u8>,
    /// Where each string starts, and where the last ends. Unused for integers.
    offsets: Vec<i64>,
}

impl Run {
    pub(super) fn new(key_type: DataType, sizes: Sizes) -> Self {
        Self {
            key_type,
            extent: sizes.extent,
            written: Vec::new(),
            bytes: Vec::new(),
            offsets: vec![0],
        }
    }

    /// Adds the bytes of whole integers.
    #[inline]
    pub(super) fn extend(&mut self, bytes: &[u8], spool: &Spool) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        match self.bytes.len() + 8 * self.offsets.len() >= self.extent {
            true => self.write(spool),
            false => Ok(()),
        }
    }

    #[cold]
    fn write(&mut self, spool: &Spool) -> Result<()> {
        let bytes = spool.buffer(&self.bytes)?;
        self.written.push(match self.key_type.primitive_width() {
            Some(width) => {
                let data = ArrayDataBuilder::new(self.key_type.clone()).len(bytes.len() / width);
                make_array(data.add_buffer(bytes).build()?)
            }
            None => {
                let offsets = spool.buffer(self.offsets.to_byte_slice())?;
                // SAFETY: they start at 0, ascend, and end with the bytes. Checking that would read
                // every page of the copy back in.
                Arc::new(unsafe {
                    LargeBinaryArray::new_unchecked(
                        OffsetBuffer::new_unchecked(offsets.into()),
                        bytes,
                        None,
                    )
                })
            }
        });
        self.bytes.clear();
        self.offsets.truncate(1);
        Ok(())
    }

    /// All keys so far, which leaves it empty.
    pub(super) fn finish(&mut self, spool: &Spool) -> Result<Vec<ArrayRef>> {
        if !self.bytes.is_empty() || self.offsets.len() > 1 {
            self.write(spool)?;
        }
        Ok(std::mem::take(&mut self.written))
    }
}

pub(super) struct Parts {
    runs: Vec<Run>,
    /// Each round has its own, or all keys of a part would stay together.
    hasher: RandomState,
}

impl Parts {
    pub(super) fn new(key_type: DataType, sizes: Sizes) -> Self {
        Self {
            runs: (0..sizes.parts)
                .map(|_| Run::new(key_type.clone(), sizes))
                .collect(),
            hasher: RandomState::default(),
        }
    }

    /// Adds each of `keys` that `is_wanted` and not NULL to its part, and tells `route` its row and that part.
    pub(super) fn split(
        &mut self,
        keys: &ArrayRef,
        is_wanted: impl Fn(usize) -> bool,
        mut route: impl FnMut(usize, u8),
        spool: &Spool,
    ) -> Result<()> {
        spool.reservation.check()?;
        let mut add = |row: usize, key: &[u8], is_string: bool| {
            let part =
                (((self.hasher.hash_one(key) >> 32) * self.runs.len() as u64) >> 32) as usize;
            route(row, part as u8);
            let run = &mut self.runs[part];
            if is_string {
                run.offsets.push((run.bytes.len() + key.len()) as i64);
            }
            run.extend(key, spool)
        };
        let nulls = keys.nulls();
        let is_valid = |row| nulls.is_none_or(|nulls| nulls.is_valid(row));
        let mut rows = (0..keys.len()).filter(|row| is_wanted(*row) && is_valid(*row));
        match keys.data_type().primitive_width() {
            Some(width) => {
                let bytes = value_bytes(keys);
                rows.try_for_each(|row| add(row, &bytes[row * width..][..width], false))
            }
            None => {
                let strings = keys.as_binary::<i64>();
                rows.try_for_each(|row| add(row, strings.value(row), true))
            }
        }
    }

    /// The keys of each part, which leaves all empty.
    pub(super) fn finish(&mut self, spool: &Spool) -> Result<Vec<Vec<ArrayRef>>> {
        self.runs.iter_mut().map(|run| run.finish(spool)).collect()
    }
}

/// Reads a [`Run`] of bytes.
#[derive(Debug, Default)]
pub(super) struct ByteReader {
    current: ScalarBuffer<u8>,
    at: usize,
    later: std::vec::IntoIter<ArrayRef>,
}

impl ByteReader {
    pub(super) fn new(extents: Vec<ArrayRef>) -> Self {
        Self {
            later: extents.into_iter(),
            ..Self::default()
        }
    }
}

impl Iterator for ByteReader {
    type Item = u8;

    #[inline]
    fn next(&mut self) -> Option<u8> {
        if self.at == self.current.len() {
            (self.current, self.at) = (
                self.later
                    .next()?
                    .as_primitive::<UInt8Type>()
                    .values()
                    .clone(),
                0,
            );
        }
        self.at += 1;
        Some(self.current[self.at - 1])
    }
}

/// Reads a [`Run`] of strings.
#[derive(Debug)]
pub(super) struct StringReader {
    current: LargeBinaryArray,
    at: usize,
    later: std::vec::IntoIter<ArrayRef>,
}

impl StringReader {
    pub(super) fn new(extents: Vec<ArrayRef>) -> Self {
        Self {
            current: LargeBinaryArray::new_null(0),
            at: 0,
            later: extents.into_iter(),
        }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<&[u8]> {
        if self.at == self.current.len() {
            (self.current, self.at) = (self.later.next()?.as_binary().clone(), 0);
        }
        // The hardware cannot follow as many streams as there are parts.
        let (offsets, bytes) = (self.current.value_offsets(), self.current.value_data());
        prefetch(offsets.as_ptr(), self.at + 8);
        prefetch(bytes.as_ptr(), offsets[self.at] as usize + 128);
        self.at += 1;
        Some(self.current.value(self.at - 1))
    }
}
