//! Reading what became of each key of `x`, in `x`'s order.

use arrow_array::builder::LargeBinaryBuilder;
use arrow_array::{ArrayRef, LargeBinaryArray};

use super::parts::{ByteReader, StringReader};
use super::{MATCHED, UNMATCHED};
use crate::diff::mask::Mask;
use crate::error::{Result, invalid};

/// Which elements of `x` are absent from `y`, to be read once and in order.
#[derive(Debug, Default)]
pub(in crate::diff) struct Verdicts {
    routes: ByteReader,
    /// For each part, its verdicts and the keys that they are about.
    verdicts: Vec<ByteReader>,
    keys: Vec<StringReader>,
}

impl Verdicts {
    pub(super) fn new(
        routes: Vec<ArrayRef>,
        verdicts: Vec<Vec<ArrayRef>>,
        keys: Vec<Vec<ArrayRef>>,
    ) -> Self {
        Self {
            routes: ByteReader::new(routes),
            verdicts: verdicts.into_iter().map(ByteReader::new).collect(),
            keys: keys.into_iter().map(StringReader::new).collect(),
        }
    }

    /// For the next `count` elements.
    pub(in crate::diff) fn absent(&mut self, count: usize) -> Result<Mask> {
        self.follow(count, |_, _| ())
    }

    /// The same for strings, along with those of them that are absent. The others are NULL.
    pub(in crate::diff) fn absent_strings(
        &mut self,
        count: usize,
    ) -> Result<(Mask, LargeBinaryArray)> {
        let mut strings = LargeBinaryBuilder::with_capacity(count, 0);
        // An absent key that went to no part is NULL.
        let absent = self.follow(count, |part, is_absent| {
            strings.append_option(part.and_then(StringReader::next).filter(|_| is_absent));
        })?;
        Ok((absent, strings.finish()))
    }

    /// Shows `visit` the keys of each element's part, if it went to one, and its verdict.
    fn follow(
        &mut self,
        count: usize,
        mut visit: impl FnMut(Option<&mut StringReader>, bool),
    ) -> Result<Mask> {
        let mut absent = Mask::empty(count);
        let too_many = || invalid("list_diff", "more rows came back than were deferred");
        for row in 0..count {
            let route = self.routes.next().ok_or_else(too_many)?;
            let verdict = match route {
                MATCHED | UNMATCHED => u8::from(route == UNMATCHED),
                part => (self.verdicts[usize::from(part)].next()).ok_or_else(too_many)?,
            };
            absent.set(row, verdict.into());
            visit(self.keys.get_mut(usize::from(route)), verdict == 1);
        }
        Ok(absent)
    }
}
