//! Giving each node a `u32`: first a code as it arrives, and at the end its rank.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef, Decimal128Array, Int64Array, UInt64Array};
use arrow_buffer::ScalarBuffer;
use arrow_cast::cast;
use arrow_schema::DataType;

use super::NONE;
use super::codes::Codes;
use super::node_set::NodeSet;
use super::node_type::{WIDE, cast_integers};
use super::nodes::Nodes;
use super::sort::sort_by;
use super::string_order::{StringNode, sorted_strings};
use crate::error::{Result, failed};
use crate::hash::{KeySet, Keys};
use crate::layout::{Offsets, Strings, is_string};
use crate::monitor::Lease;
use crate::simd::{Key, prefetch, with_isa};

/// Integers are ranked through a bitmap, with no hashing or sorting, while their range is at most
/// this many times the number of codes. The bitmap then takes less memory than the codes do.
const SPARSEST: usize = 16;

/// Which column of codes values go to.
#[derive(Clone, Copy)]
pub(super) enum Column {
    From,
    To,
    /// Nodes declared apart from any edge.
    Lone,
}

pub(super) struct Numbering {
    function: &'static str,
    node_type: DataType,
    coder: Coder,
    columns: [Codes; 3],
    scratch: Vec<u32>,
    lease: Lease,
}

enum Coder {
    /// Integers that all lie within 2^32 of `base`, coded as their distance from it.
    Near {
        base: Option<u64>,
    },
    Integers(KeySet<u64>),
    /// Strings, or integers of the [`WIDE`] type.
    Wide(KeySet<u128>),
}

impl Numbering {
    pub(super) fn new(function: &'static str, node_type: DataType, lease: &Lease) -> Result<Self> {
        Ok(Self {
            function,
            coder: match node_type.is_integer() {
                true => Coder::Near { base: None },
                false => Coder::Wide(KeySet::numbered(lease)?),
            },
            node_type,
            columns: [Codes::new(lease)?, Codes::new(lease)?, Codes::new(lease)?],
            scratch: Vec::new(),
            lease: lease.another(0)?,
        })
    }

    pub(super) fn node_type(&self) -> &DataType {
        &self.node_type
    }

    pub(super) fn edge_count(&self) -> usize {
        self.columns[Column::From as usize].len()
    }

    /// Appends the codes of `values`, which has no NULL, to `column`.
    pub(super) fn add(&mut self, column: Column, values: &dyn Array) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        self.scratch.clear();
        if let Coder::Wide(set) = &mut self.coder {
            let keys = if is_string(&self.node_type) {
                Keys::of_strings(Strings::new(values, values.len())?.0)?
            } else {
                let integers = cast_integers(self.function, values, &WIDE)?;
                Keys::exact(
                    integers
                        .as_primitive::<Decimal128Type>()
                        .values()
                        .inner()
                        .clone(),
                )
            };
            intern(self.function, set, &keys, &mut self.scratch)?;
        } else {
            let values = cast_integers(self.function, values, &self.node_type)?;
            self.code_integers(match self.node_type.is_signed_integer() {
                true => cast(&values, &DataType::Int64)?
                    .as_primitive::<Int64Type>()
                    .values()
                    .inner()
                    .clone()
                    .into(),
                false => cast(&values, &DataType::UInt64)?
                    .as_primitive::<UInt64Type>()
                    .values()
                    .clone(),
            })?;
        }
        self.columns[column as usize].extend(&self.scratch)
    }

    /// Flipping this bit makes an integer's bits order as its value does.
    fn sign_bit(&self) -> u64 {
        u64::from(self.node_type.is_signed_integer()) << 63
    }

    fn code_integers(&mut self, bits: ScalarBuffer<u64>) -> Result<()> {
        let sign = self.sign_bit();
        if let Coder::Near { base } = &mut self.coder {
            let lowest = (bits[0] ^ sign).saturating_sub(1 << 31).min(u64::MAX << 32);
            let base = *base.get_or_insert(lowest ^ sign);
            self.scratch.resize(bits.len(), 0);
            let mut distances = 0;
            with_isa!(_ => for (code, value) in self.scratch.iter_mut().zip(bits.iter()) {
                *code = value.wrapping_sub(base) as u32;
                distances |= value.wrapping_sub(base);
            });
            if distances <= u64::from(u32::MAX) {
                return Ok(());
            }
            self.scratch.clear();
            self.coder = Coder::Integers(self.hash_near_codes(base)?);
        }
        match &mut self.coder {
            Coder::Integers(set) => {
                intern(self.function, set, &Keys::exact(bits), &mut self.scratch)
            }
            _ => unreachable!("only integer nodes come here"),
        }
    }

    /// Recodes integers that turn out to be sparse.
    fn hash_near_codes(&mut self, base: u64) -> Result<KeySet<u64>> {
        let (mut set, mut fresh) = (KeySet::numbered(&self.lease)?, Vec::new());
        for column in &mut self.columns {
            column.for_each(|codes| {
                let bits = codes.iter().map(|code| base.wrapping_add(u64::from(*code)));
                fresh.clear();
                intern(
                    self.function,
                    &mut set,
                    &Keys::exact(bits.collect::<Vec<_>>()),
                    &mut fresh,
                )?;
                codes.copy_from_slice(&fresh);
                Ok(())
            })?;
        }
        Ok(set)
    }

    /// The nodes in ascending order, and the edges' two ends as indices into them.
    pub(super) fn finish(mut self) -> Result<(Nodes, Codes, Codes)> {
        let mut lease = self.lease.another(0)?;
        let sorted = match std::mem::replace(&mut self.coder, Coder::Near { base: None }) {
            Coder::Near { base } => self.rank_near(base.unwrap_or(0), &mut lease)?,
            Coder::Integers(set) => self.rank_integers(set, &mut lease)?,
            Coder::Wide(set) if self.node_type == WIDE => {
                let sorted = self.rank_words(set, |word| word as i128, &mut lease)?;
                Arc::new(Decimal128Array::from(sorted).with_data_type(WIDE))
            }
            Coder::Wide(set) => self.rank_strings(&set, &mut lease)?,
        };
        let [from, to, _] = self.columns;
        Ok((Nodes::new(sorted, self.node_type, lease), from, to))
    }

    fn rank_near(&mut self, base: u64, lease: &mut Lease) -> Result<ArrayRef> {
        let (mut least, mut most, mut count) = (u32::MAX, 0, 0);
        for column in &mut self.columns {
            count += column.len();
            column.for_each(|codes| {
                with_isa!(_ => for code in codes.iter() {
                    (least, most) = (least.min(*code), most.max(*code));
                });
                Ok(())
            })?;
        }
        let range = (most as usize + 1).saturating_sub(least as usize);
        if range > SPARSEST * count || range >= NONE as usize {
            let set = self.hash_near_codes(base)?;
            return self.rank_integers(set, lease);
        }

        let _bitmap = self.lease.another(range / 8 + range / 16)?;
        let mut present = NodeSet::new(range);
        for column in &mut self.columns {
            column.for_each(|codes| {
                with_isa!(_ => for code in codes.iter() {
                    present.insert(code - least);
                });
                Ok(())
            })?;
        }
        let mut nodes = 0;
        let before_word = present.0.iter().map(|word| {
            nodes += word.count_ones();
            nodes - word.count_ones()
        });
        let before_word: Vec<u32> = before_word.collect();
        self.recode(|codes| {
            with_isa!(_ => if nodes as usize == range {
                codes.iter_mut().for_each(|code| *code -= least);
            } else {
                for code in codes.iter_mut() {
                    let at = (*code - least) as usize;
                    let within = present.0[at / 64] & ((1 << (at % 64)) - 1);
                    *code = before_word[at / 64] + within.count_ones();
                }
            });
        })?;
        lease.grow(8 * nodes as usize)?;
        let mut sorted = Vec::with_capacity(nodes as usize);
        present
            .iter()
            .for_each(|at| sorted.push(base.wrapping_add(u64::from(least + at))));
        Ok(self.integer_array(sorted))
    }

    fn rank_integers(&mut self, set: KeySet<u64>, lease: &mut Lease) -> Result<ArrayRef> {
        let sign = self.sign_bit();
        let mut sorted = self.rank_words(set, |bits| bits ^ sign, lease)?;
        sorted.iter_mut().for_each(|bits| *bits ^= sign);
        Ok(self.integer_array(sorted))
    }

    fn integer_array(&self, bits: Vec<u64>) -> ArrayRef {
        let bits = ScalarBuffer::from(bits);
        match self.node_type.is_signed_integer() {
            true => Arc::new(Int64Array::new(bits.into_inner().into(), None)),
            false => Arc::new(UInt64Array::new(bits, None)),
        }
    }

    fn rank_words<K: Key, V: Ord + Copy>(
        &mut self,
        set: KeySet<K>,
        value: impl Fn(K) -> V,
        lease: &mut Lease,
    ) -> Result<Vec<V>> {
        let _entries = self.lease.another(set.len() * size_of::<(V, u32)>())?;
        let mut entries = Vec::with_capacity(set.len());
        for (slot, word) in set.entries() {
            self.lease.check_at(entries.len())?;
            entries.push((value(word), set.number(slot, false)));
        }
        drop(set);
        sort_by(&mut entries, &self.lease, |a, b| a.0.cmp(&b.0))?;
        self.recode_as_ranks(entries.iter().map(|entry| entry.1))?;
        lease.grow(entries.len() * size_of::<V>())?;
        Ok(entries.iter().map(|entry| entry.0).collect())
    }

    fn rank_strings(&mut self, set: &KeySet<u128>, lease: &mut Lease) -> Result<ArrayRef> {
        let _entries = self.lease.another(set.len() * size_of::<StringNode>())?;
        let nodes = sorted_strings(set, &self.lease)?;
        self.recode_as_ranks(nodes.iter().map(|node| node.code))?;
        let pieces = || nodes.iter().map(StringNode::piece);
        let bytes = pieces().map(|piece| piece.len).sum();
        lease.grow(bytes + 8 * nodes.len())?;
        Ok(Offsets::<i64>::copy(self.function, nodes.len(), bytes, pieces())?.into_bytes(None))
    }

    /// Replaces each code by its position in `sorted`.
    fn recode_as_ranks(&mut self, sorted: impl ExactSizeIterator<Item = u32>) -> Result<()> {
        let _ranks = self.lease.another(4 * sorted.len())?;
        let mut ranks = vec![0; sorted.len()];
        for (rank, code) in sorted.enumerate() {
            self.lease.check_at(rank)?;
            ranks[code as usize] = rank as u32;
        }
        self.recode(|codes| {
            for i in 0..codes.len() {
                prefetch(
                    ranks.as_ptr(),
                    codes.get(i + 64).map_or(0, |code| *code as usize),
                );
                codes[i] = ranks[codes[i] as usize];
            }
        })
    }

    fn recode(&mut self, recode: impl Fn(&mut [u32])) -> Result<()> {
        self.columns[..2].iter_mut().try_for_each(|column| {
            column.for_each(|codes| {
                recode(codes);
                Ok(())
            })
        })
    }
}

fn intern<K: Key>(
    function: &str,
    set: &mut KeySet<K>,
    keys: &Keys<K>,
    codes: &mut Vec<u32>,
) -> Result<()> {
    with_isa!(isa => set.insert(isa, keys, 0..keys.words.len(), |code| codes.push(code)))?;
    check_count(function, "nodes", set.len())
}

pub(super) fn check_count(function: &str, what: &str, count: usize) -> Result<()> {
    if count >= NONE as usize {
        let fault = format!("the graph is past the limit of {} {what}", NONE - 1);
        return Err(failed(function, fault));
    }
    Ok(())
}
