//! Replacing each node's code by its rank among all nodes, which is its id.
//!
//! Offsets that lie close together are ranked through a bitmap: a node's rank is the number of set
//! bits before its own. Hashed nodes are listed, sorted, and then looked up in a table by code.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, Int64Array, UInt64Array};
use arrow_buffer::ScalarBuffer;
use arrow_schema::DataType;

use super::blocks::Block;
use super::codes::Coder;
use super::node_set::{NodeSet, members};
use super::nodes::NONE;
use super::sort::sort_by;
use super::string_order::{StringNode, sorted_strings};
use crate::error::Result;
use crate::hash::KeySet;
use crate::layout::Offsets;
use crate::monitor::{CHECK_EVERY, Reservation};
use crate::parallel::{for_each, for_each_with};
use crate::simd::{Key, prefetch, with_isa};

/// The bitmap serves while the offsets' range is at most this many times the number of codes. It
/// then takes less memory than the codes do.
const SPARSEST: usize = 16;

/// Ranks the nodes in `blocks`, and returns their keys in ascending order. `held` grows by those.
pub(crate) fn rank(
    coder: Coder,
    blocks: &mut [&mut Block],
    held: &mut Reservation,
) -> Result<ArrayRef> {
    let (base, sign) = (coder.base(), coder.sign_bit());
    let mut ranker = Ranker { blocks, held };
    let bits = match coder.key_type {
        DataType::LargeBinary => return ranker.rank_strings(&coder.wide),
        DataType::Decimal128(..) => {
            let sorted = ranker.rank_words(coder.wide, |word| word as i128)?;
            return Ok(Arc::new(
                Decimal128Array::from(sorted).with_data_type(coder.key_type),
            ));
        }
        _ => match ranker.dense_range() {
            Some((least, range)) => ranker.rank_offsets(base, least, range)?,
            None => {
                for_each(ranker.held, ranker.blocks.iter_mut(), |block| {
                    match block.hashed {
                        true => Ok(()),
                        false => coder.hash_offsets(block),
                    }
                })?;
                let mut sorted = ranker.rank_words(coder.integers, |bits| bits ^ sign)?;
                sorted.iter_mut().for_each(|bits| *bits ^= sign);
                sorted
            }
        },
    };
    let bits = ScalarBuffer::from(bits);
    Ok(match coder.key_type {
        DataType::Int64 => Arc::new(Int64Array::new(bits.into_inner().into(), None)),
        _ => Arc::new(UInt64Array::new(bits, None)),
    })
}

struct Ranker<'a, 'b> {
    blocks: &'a mut [&'b mut Block],
    held: &'a mut Reservation,
}

impl Ranker<'_, '_> {
    /// The least offset and the number of possible ones, if a bitmap of them is small enough.
    fn dense_range(&self) -> Option<(u32, usize)> {
        let (mut least, mut most, mut count) = (u32::MAX, 0, 0);
        for block in self.blocks.iter() {
            if block.hashed {
                return None;
            }
            (least, most) = (least.min(block.bounds.0), most.max(block.bounds.1));
            count += block.nodes.len();
        }
        let range = (most as usize + 1).saturating_sub(least as usize);
        (range <= SPARSEST * count && range < NONE as usize).then_some((least, range))
    }

    fn rank_offsets(&mut self, base: u64, least: u32, range: usize) -> Result<Vec<u64>> {
        let bitmap = (range / 8, || NodeSet::new(range));
        let mut bitmaps = for_each_with(self.held, self.blocks.iter(), bitmap, |seen, block| {
            with_isa!(_ => seen.extend(block.nodes.iter().map(move |code| code - least)));
            Ok(())
        })?;
        let (mut present, mut reservation) = bitmaps.swap_remove(0);
        (bitmaps.into_iter()).for_each(|(seen, _)| present.union(&seen));

        reservation.grow(range / 4)?;
        let mut nodes = 0;
        let halves = present
            .0
            .iter()
            .flat_map(|word| [*word as u32, (word >> 32) as u32]);
        let groups = Vec::from_iter(halves.map(|bits| {
            nodes += bits.count_ones();
            [bits, nodes - bits.count_ones()]
        }));
        self.recode(|codes| {
            with_isa!(_ => if nodes as usize == range {
                codes.iter_mut().for_each(move |code| *code -= least);
            } else {
                rank_in_groups(codes, least, &groups);
            });
        })?;
        self.held.grow(8 * nodes as usize)?;
        let mut sorted = vec![0; nodes as usize];
        let (mut rest, base) = (&mut sorted[..], base.wrapping_add(least.into()));
        let parts = present
            .0
            .chunks(CHECK_EVERY / 64)
            .enumerate()
            .map(|(part, words)| {
                let len = words.iter().map(|word| word.count_ones() as usize).sum();
                (
                    part * CHECK_EVERY,
                    words,
                    rest.split_off_mut(..len).unwrap_or_default(),
                )
            });
        for_each(self.held, parts, |(start, words, keys)| {
            let base = base.wrapping_add(start as u64);
            members(words)
                .enumerate()
                .for_each(|(i, at)| keys[i] = base.wrapping_add(at.into()));
            Ok(())
        })?;
        Ok(sorted)
    }

    fn rank_words<K: Key, V: Ord + Copy + Send>(
        &mut self,
        set: KeySet<K>,
        value: impl Fn(K) -> V,
    ) -> Result<Vec<V>> {
        let (len, codes) = (set.len(), set.number_bound());
        let _entries = self.held.sibling(len * size_of::<(V, u32)>())?;
        let mut entries = Vec::with_capacity(len);
        for (index, shard) in set.read().iter().enumerate() {
            for (word, within) in shard.words() {
                self.held.check_at(entries.len())?;
                entries.push((value(word), set.number(index, within) as u32));
            }
        }
        drop(set);
        sort_by(&mut entries, self.held, |a, b| a.0.cmp(&b.0))?;
        self.recode_as_ranks(codes, entries.iter().map(|entry| entry.1))?;
        self.held.grow(len * size_of::<V>())?;
        Ok(entries.iter().map(|entry| entry.0).collect())
    }

    fn rank_strings(&mut self, set: &KeySet<u128>) -> Result<ArrayRef> {
        let (len, codes) = (set.len(), set.number_bound());
        let _entries = self.held.sibling(len * size_of::<StringNode>())?;
        let shards = set.read();
        let strings = shards.iter().enumerate().flat_map(|(index, shard)| {
            (shard.strings()).map(move |(key, within)| (key, set.number(index, within) as u32))
        });
        let nodes = sorted_strings(len, strings, self.held)?;
        self.recode_as_ranks(codes, nodes.iter().map(|node| node.code))?;
        let strings = || nodes.iter().map(StringNode::value);
        let bytes = strings().map(|string| string.len).sum();
        self.held.grow(bytes + 8 * len)?;
        Ok(Offsets::<i64>::copy("graph", len, bytes, strings())?.into_bytes(None))
    }

    /// Replaces each code, all of which are below `bound`, by its position in `sorted`.
    fn recode_as_ranks(&mut self, bound: usize, sorted: impl Iterator<Item = u32>) -> Result<()> {
        let _ranks = self.held.sibling(4 * bound)?;
        let mut ranks = vec![0; bound];
        for (rank, code) in sorted.enumerate() {
            self.held.check_at(rank)?;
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

    fn recode(&mut self, recode: impl Fn(&mut [u32]) + Sync) -> Result<()> {
        for_each(self.held, self.blocks.iter_mut(), |block| {
            recode(&mut block.nodes);
            Ok(())
        })
    }
}

/// Each of `groups` has a bit for each of 32 offsets from `least` on, and the number of nodes before them.
#[inline(always)]
fn rank_in_groups(codes: &mut [u32], least: u32, groups: &[[u32; 2]]) {
    for code in codes {
        let at = *code - least;
        let [bits, before] = groups[at as usize / 32];
        *code = before + (bits & ((1 << (at % 32)) - 1)).count_ones();
    }
}
