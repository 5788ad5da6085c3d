//! The checked reader, through which every packed buffer is parsed.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use super::header_size;
use crate::error::{Result, failed};

pub(super) const NAME: &str = "packed strings";

/// A borrowed packed buffer, at any alignment.
///
/// Opening it checks the count, and reading a string checks that string's two offsets, each in
/// constant time. Like LiteRT it accepts a gap after the header and bytes after the last string.
#[derive(Clone, Copy, Debug)]
pub struct PackedStrings<'a> {
    buffer: &'a [u8],
    /// One more than there are strings.
    offsets: &'a [[u8; 4]],
}

impl<'a> PackedStrings<'a> {
    /// Opens `buffer`, if it has room for its count of offsets.
    pub fn try_new(buffer: &'a [u8]) -> Result<Self> {
        Self::open(buffer).map_err(|fault| failed(NAME, fault))
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no strings.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// String `index`, or `None` if there are not that many.
    pub fn get(&self, index: usize) -> Result<Option<&'a [u8]>> {
        (index < self.len()).then(|| self.string(index)).transpose()
    }

    /// Each string in turn, or what is wrong with its offsets.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Result<&'a [u8]>> + Clone + use<'a> {
        let strings = *self;
        (0..self.len()).map(move |index| strings.string(index))
    }

    fn string(&self, index: usize) -> Result<&'a [u8]> {
        let span = self.span(index..index + 1);
        Ok(&self.buffer[span.map_err(|fault| failed(NAME, fault))?])
    }

    pub(super) fn open(buffer: &'a [u8]) -> Checked<Self> {
        let size = buffer.len();
        let (count, words) = buffer
            .as_chunks()
            .0
            .split_first()
            .ok_or(Fault::NoCount { size })?;
        let count = i32::from_le_bytes(*count);
        let offsets = usize::try_from(count)
            .ok()
            .and_then(|count| words.get(..=count));
        let offsets = offsets.ok_or(Fault::Count { count, size })?;
        Ok(Self { buffer, offsets })
    }

    /// The bytes of the strings `indices`, once all of their offsets are checked.
    #[inline(always)]
    pub(super) fn span(&self, indices: Range<usize>) -> Checked<Range<usize>> {
        let offsets = &self.offsets[indices.start..=indices.end];
        let read = |offset: &[u8; 4]| i32::from_le_bytes(*offset);
        let pairs = offsets.iter().zip(&offsets[1..]);
        let ascending = pairs.fold(true, |all, (a, b)| all & (read(a) <= read(b)));
        let (first, last) = (read(&offsets[0]), read(&offsets[indices.len()]));
        let (header, size) = (header_size(self.len()), self.buffer.len());
        if ascending && i64::from(first) >= header as i64 && last as usize <= size {
            return Ok(first as usize..last as usize);
        }
        Err(self.bad_offset(indices.start))
    }

    /// The span of each string, unchecked: for use after [`PackedStrings::span`] of them all.
    #[inline(always)]
    pub(super) fn spans(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<'a> {
        let read = |offset: &[u8; 4]| u32::from_le_bytes(*offset) as usize;
        let pairs = self.offsets.iter().zip(&self.offsets[1..]);
        pairs.map(move |(start, end)| read(start)..read(end))
    }

    /// The first offset from `start` on that is out of order or out of bounds.
    #[cold]
    fn bad_offset(&self, start: usize) -> Fault {
        let (mut least, size) = (header_size(self.len()), self.buffer.len());
        for (index, offset) in self.offsets.iter().enumerate().skip(start) {
            let offset = i32::from_le_bytes(*offset);
            match usize::try_from(offset) {
                Ok(offset) if (least..=size).contains(&offset) => least = offset,
                _ => {
                    return Fault::Offset {
                        index,
                        offset,
                        least,
                        size,
                    };
                }
            }
        }
        unreachable!("`span` found a bad offset")
    }
}

pub(super) type Checked<T> = std::result::Result<T, Fault>;

/// The check that a buffer failed.
#[derive(Debug)]
pub(super) enum Fault {
    NoCount {
        size: usize,
    },
    Count {
        count: i32,
        size: usize,
    },
    Offset {
        index: usize,
        offset: i32,
        least: usize,
        size: usize,
    },
    Utf8 {
        index: usize,
    },
}

impl Display for Fault {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self::NoCount { size } => write!(f, "{size} bytes are too few to hold a count"),
            Self::Count { count, .. } if count < 0 => write!(f, "the count {count} is negative"),
            Self::Count { count, size } => write!(
                f,
                "the count {count} needs a header of {} bytes, but the buffer has {size}",
                header_size(count as usize)
            ),
            Self::Offset {
                index,
                offset,
                least,
                size,
            } => write!(
                f,
                "offset {index} is {offset}, outside {least} to {size}: offsets ascend from the \
                 header's end to the buffer's"
            ),
            Self::Utf8 { index } => write!(f, "string {index} is not UTF-8; read it as bytes"),
        }
    }
}
