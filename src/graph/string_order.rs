//! Sorting the strings of a numbered set by their bytes.

use super::sort::sort_by;
use crate::error::Result;
use crate::hash::{KeySet, Spelling};
use crate::layout::Piece;
use crate::monitor::Lease;

pub(super) struct StringNode<'a> {
    /// All of a short string. Of a long one, the 16 bytes after those that all strings share.
    head: [u8; 16],
    /// Empty for a short string.
    long: &'a [u8],
    len: u32,
    pub(super) code: u32,
}

impl StringNode<'_> {
    pub(super) fn piece(&self) -> Piece<'_> {
        let rest = if self.long.is_empty() {
            &self.head
        } else {
            self.long
        };
        Piece {
            rest,
            len: self.len as usize,
        }
    }
}

pub(super) fn sorted_strings<'a>(
    set: &'a KeySet<u128>,
    lease: &Lease,
) -> Result<Vec<StringNode<'a>>> {
    let mut nodes = Vec::with_capacity(set.len());
    for (slot, word) in set.entries() {
        lease.check_at(nodes.len())?;
        let (head, long, len) = match Spelling::of(word) {
            Spelling::Short(bytes, len) => (bytes, &[][..], len),
            Spelling::Long(len) => ([0; 16], set.long_string(slot, len), len),
        };
        let (len, code) = (len as u32, set.number(slot, !long.is_empty()));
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
        lease.check_at(i)?;
        if !node.long.starts_with(shared) {
            shared = &shared[..shared
                .iter()
                .zip(node.long)
                .take_while(|(a, b)| a == b)
                .count()];
        }
    }
    for (i, node) in nodes.iter_mut().enumerate() {
        lease.check_at(i)?;
        if !node.long.is_empty() {
            node.head = Piece::whole(&node.long[shared.len()..])
                .head()
                .to_le_bytes();
        }
    }
    sort_by(&mut nodes, lease, |a, b| {
        let heads = u128::from_be_bytes(a.head).cmp(&u128::from_be_bytes(b.head));
        heads.then_with(|| a.piece().bytes().cmp(b.piece().bytes()))
    })?;
    Ok(nodes)
}
