//! A long column of node codes.

use crate::error::Result;
use crate::monitor::{CHECK_EVERY, Lease};

/// Kept in blocks, so that growing never copies and a pass can stop between blocks. Two columns of
/// one length have the same blocks.
pub(super) struct Codes {
    pub(super) blocks: Vec<Vec<u32>>,
    len: usize,
    lease: Lease,
}

impl Codes {
    pub(super) fn new(lease: &Lease) -> Result<Self> {
        Ok(Self {
            blocks: Vec::new(),
            len: 0,
            lease: lease.another(0)?,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn extend(&mut self, mut codes: &[u32]) -> Result<()> {
        while !codes.is_empty() {
            let (index, used) = (self.len / CHECK_EVERY, self.len % CHECK_EVERY);
            if used == 0 {
                self.blocks.push(Vec::new());
            }
            let (fitting, rest) = codes.split_at(codes.len().min(CHECK_EVERY - used));
            // The first block grows as it fills, so that a small graph stays small.
            let room = match index {
                0 => (used + fitting.len()).next_power_of_two(),
                _ => CHECK_EVERY,
            };
            self.lease.reserve(&mut self.blocks[index], room - used)?;
            self.blocks[index].extend_from_slice(fitting);
            self.len += fitting.len();
            codes = rest;
        }
        Ok(())
    }

    /// Runs `visit` on each block, unless cancelled.
    pub(super) fn for_each(
        &mut self,
        mut visit: impl FnMut(&mut [u32]) -> Result<()>,
    ) -> Result<()> {
        self.blocks.iter_mut().try_for_each(|block| {
            self.lease.check()?;
            visit(block)
        })
    }
}
