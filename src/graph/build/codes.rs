//! Giving each node a provisional `u32` as it arrives: its *code*.
//!
//! A node's id is its rank among all nodes, which is known only at the end. Until then edges are
//! held as codes, so that memory does not depend on the nodes' type. Integers that lie within 2^32
//! of each other, as most ids do, are coded as offsets from a base, with no hashing. Every other
//! node gets the number that a hash set gives it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::ArrayRef;
use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;

use super::blocks::Block;
use super::nodes::check_count;
use crate::equality::value_bytes;
use crate::error::Result;
use crate::hash::{KeySet, Keys};
use crate::layout::Strings;
use crate::monitor::Reservation;
use crate::simd::{Key, with_isa};

pub(crate) struct Coder {
    function: &'static str,
    pub(crate) key_type: DataType,
    /// The bits of the integer whose offset is 0.
    base: OnceLock<u64>,
    /// Set once an integer was too far from the base for an offset.
    far_apart: AtomicBool,
    pub(crate) integers: KeySet<u64>,
    /// Strings, or integers of 16 bytes.
    pub(crate) wide: KeySet<u128>,
}

impl Coder {
    pub(crate) fn new(
        function: &'static str,
        key_type: DataType,
        reservation: &Reservation,
    ) -> Self {
        Self {
            function,
            key_type,
            base: OnceLock::new(),
            far_apart: AtomicBool::new(false),
            integers: KeySet::numbered(reservation),
            wide: KeySet::numbered(reservation),
        }
    }

    pub(crate) fn base(&self) -> u64 {
        self.base.get().copied().unwrap_or(0)
    }

    /// Flipping this bit makes an integer's bits order as its value does.
    pub(crate) fn sign_bit(&self) -> u64 {
        u64::from(self.key_type == DataType::Int64) << 63
    }

    /// The codes of `columns` of keys, row by row, and whether they are hashed. The columns are not
    /// empty, and have no NULL.
    pub(crate) fn code<const N: usize>(&self, columns: [&ArrayRef; N]) -> Result<(Vec<u32>, bool)> {
        let mut codes = vec![[0; N]; columns[0].len()];
        if self.key_type.is_integer() {
            let bits = columns.map(|column| ScalarBuffer::<u64>::from(value_bytes(column)));
            if self.code_as_offsets(bits.each_ref().map(|bits| &bits[..]), &mut codes) {
                return Ok((codes.into_flattened(), false));
            }
        }
        for (side, column) in columns.into_iter().enumerate() {
            let set = |row: usize, code| codes[row][side] = code;
            match self.key_type {
                DataType::LargeBinary => {
                    let keys = Keys::of_strings(Strings::new(column, column.len())?.0)?;
                    self.intern(&self.wide, &keys, set)?;
                }
                DataType::Decimal128(..) => {
                    self.intern(&self.wide, &Keys::exact(value_bytes(column)), set)?;
                }
                _ => self.intern(&self.integers, &Keys::exact(value_bytes(column)), set)?,
            }
        }
        Ok((codes.into_flattened(), true))
    }

    /// Tells whether every integer had an offset.
    fn code_as_offsets<const N: usize>(&self, bits: [&[u64]; N], codes: &mut [[u32; N]]) -> bool {
        if self.far_apart.load(Ordering::Relaxed) {
            return false;
        }
        let sign = self.sign_bit();
        // The first integer to arrive goes in the middle of the range.
        let lowest = || {
            (bits[0][0] ^ sign)
                .saturating_sub(1 << 31)
                .min(u64::MAX << 32)
                ^ sign
        };
        let base = *self.base.get_or_init(lowest);
        let fit = with_isa!(_ => offsets_from(base, bits, codes)) <= u64::from(u32::MAX);
        if !fit {
            self.far_apart.store(true, Ordering::Relaxed);
        }
        fit
    }

    /// Recodes a block of offsets by hashing, for integers that turn out to be sparse.
    pub(crate) fn hash_offsets(&self, block: &mut Block) -> Result<()> {
        let base = self.base();
        // The set makes room for all keys that it is given, so it gets a few at a time.
        for codes in block.nodes.chunks_mut(8192) {
            let bits = codes.iter().map(|code| base.wrapping_add(u64::from(*code)));
            let keys = Keys::exact(Vec::from_iter(bits));
            self.intern(&self.integers, &keys, |row, code| codes[row] = code)?;
        }
        block.hashed = true;
        Ok(())
    }

    fn intern<K: Key>(
        &self,
        set: &KeySet<K>,
        keys: &Keys<K>,
        mut codes: impl FnMut(usize, u32),
    ) -> Result<()> {
        let mut greatest = 0;
        set.insert(keys, |row, number| {
            greatest = greatest.max(number);
            codes(row, number as u32);
        })?;
        check_count(self.function, "nodes", greatest + 1)
    }
}

/// Writes the low half of each integer's offset from `base`, and returns the union of all offsets' bits.
#[inline(always)]
fn offsets_from<const N: usize>(base: u64, columns: [&[u64]; N], codes: &mut [[u32; N]]) -> u64 {
    let (rows, mut all_offsets) = (codes.len(), 0);
    assert!(columns.iter().all(|column| column.len() == rows));
    for (row, codes) in (0..rows).zip(codes) {
        for (code, column) in codes.iter_mut().zip(columns) {
            let offset = column[row].wrapping_sub(base);
            *code = offset as u32;
            all_offsets |= offset;
        }
    }
    all_offsets
}
