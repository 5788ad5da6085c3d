//! Sorting the strings of a numbered set by their bytes.

use super::sort::sort_by;
use crate::error::Result;
use crate::hash::StringKey;
use crate::layout::PaddedBytes;
use crate::monitor::Reservation;

pub(crate) struct StringNode<'a> {
    /// All of a short string. Of a long one, the 16 bytes after those that all strings share.
    head: [u8; 16],
    /// Empty for a short string.
    long: &'a [u8],
    len: u32,
    pub(crate) code: u32,
}

impl StringNode<'_> {
    pub(crate) fn value(&self) -> PaddedBytes<'_> {
        let rest = if self.long.is_empty() {
            &self.head
        } else {
            self.long
        };
        PaddedBytes {
            rest,
            len: self.len as usize,
        }
    }
}

/// Sorts `count` strings, each of which comes with its code.
pub(crate) fn sorted_strings<'a>(
    count: usize,
    strings: impl Iterator<Item = (StringKey<'a>, u32)>,
    reservation: &Reservation,
) -> Result<Vec<StringNode<'a>>> {
    let mut nodes = Vec::with_capacity(count);
    for (string, code) in strings {
        reservation.check_at(nodes.len())?;
        let (head, long, len) = match string {
            StringKey::Short(bytes, len) => (bytes, &[][..], len as u32),
            StringKey::Long(bytes) => ([0; 16], bytes, bytes.len() as u32),
        };
        nodes.push(StringNode {
            head,
            long,
            len,
            code,
        });
    }
    // Paths and URLs start alike, and only a head that differs spares a trip to the string.
    let mut shared = nodes.first().map_or(&[][..], |node| node.long);
    for (i, node) in nodes.iter().enumerate() {
        reservation.check_at(i)?;
        if !node.long.starts_with(shared) {
            shared = &shared[..shared
                .iter()
                .zip(node.long)
                .take_while(|(a, b)| a == b)
                .count()];
        }
    }
    for (i, node) in nodes.iter_mut().enumerate() {
        reservation.check_at(i)?;
        if !node.long.is_empty() {
            node.head = PaddedBytes::whole(&node.long[shared.len()..])
                .head()
                .to_le_bytes();
        }
    }
    sort_by(&mut nodes, reservation, |a, b| {
        let heads = u128::from_be_bytes(a.head).cmp(&u128::from_be_bytes(b.head));
        heads.then_with(|| a.value().bytes().cmp(b.value().bytes()))
    })?;
    Ok(nodes)
}
