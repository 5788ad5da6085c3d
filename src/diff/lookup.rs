//! `list_lookup`: where each element is found in a vocabulary.

use std::fmt::{self, Debug, Formatter};
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, Datum, Int64Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;

use super::partition::{check_types, constant_list, dense_beside_constant, expect_list};
use super::partition::{position_field, repeated, row_pairs};
use super::positions::IdxType;
use crate::equality::{Elements, KeyType, check_uuids, with_key_type};
use crate::error::{Result, failed};
use crate::hash::{Keys, Shard, probe};
use crate::layout::{Integers, Lists, build_list, check_integer, list_like, logical, row_count};
use crate::simd::with_isa;

const NAME: &str = "list_lookup";

/// Stands for an element that is not found, until `missing` takes its place.
const NOT_FOUND: i64 = -1;

/// For each element of each list in `x`, its first position in that row of `vocabulary`.
///
/// An element that is not found gives that row's `missing`, an integer, which may be NULL. Equality is
/// [`list_diff`](super::list_diff)'s. To use one vocabulary for many batches, see [`Vocabulary`].
///
/// ```
/// use arrow_array::{Int64Array, ListArray, types::Int64Type};
///
/// let list = |values: [i64; 3]| ListArray::from_iter_primitive::<Int64Type, _, _>([Some(values.map(Some))]);
/// let ids = ragged_kernels::diff::list_lookup(&list([30, 10, 40]), &list([10, 20, 30]), &Int64Array::new_scalar(99))?;
/// assert_eq!(ids.as_ref(), &list([2, 0, 99]));
/// # Ok::<(), arrow_schema::ArrowError>(())
/// ```
pub fn list_lookup(x: &dyn Datum, vocabulary: &dyn Datum, missing: &dyn Datum) -> Result<ArrayRef> {
    let [x_type, vocabulary_type, missing_type] =
        [x, vocabulary, missing].map(|a| a.get().0.data_type());
    let list_type = list_lookup_type(x_type, vocabulary_type, missing_type)?;
    let rows = row_count(NAME, &[x, vocabulary, missing])?;
    let (x, vocabulary) = row_pairs(NAME, rows, x, vocabulary)?;
    let target = x.elements.data_type();
    let positions = match repeated(&vocabulary) {
        Some(entries) => index(target, &entries)?.positions(&x.elements)?,
        None => with_key_type!(target, K => positions_by_row::<K>(&x, &vocabulary))?,
    };
    finish(&list_type, x, positions, missing.get().0)
}

/// The type of [`list_lookup`]'s result: a list of Int64 in `x`'s layout.
pub fn list_lookup_type(
    x: &DataType,
    vocabulary: &DataType,
    missing: &DataType,
) -> Result<DataType> {
    check_types(NAME, x, ("vocabulary", vocabulary))?;
    check_integer(NAME, "missing", missing)?;
    Ok(list_like(x, position_field(IdxType::Int64)))
}

/// One vocabulary, hashed once, in which to look up any number of list arrays.
pub struct Vocabulary {
    x_type: DataType,
    entries: Lists,
    index: Box<dyn Positions>,
}

impl Vocabulary {
    /// Prepares `vocabulary`, a list array of one row, for lists of `x_type`.
    pub fn try_new(x_type: &DataType, vocabulary: &dyn Array) -> Result<Self> {
        let field = check_types(NAME, x_type, ("vocabulary", vocabulary.data_type()))?;
        let entries = constant_list(NAME, "vocabulary", vocabulary)?;
        check_uuids(NAME, &entries.elements, field.data_type())?;
        Ok(Self {
            x_type: x_type.clone(),
            index: index(field.data_type(), &entries.elements)?,
            entries,
        })
    }

    /// As [`list_lookup`].
    pub fn list_lookup(&self, x: &dyn Array, missing: &dyn Datum) -> Result<ArrayRef> {
        expect_list(NAME, x, &self.x_type)?;
        check_integer(NAME, "missing", missing.get().0.data_type())?;
        row_count(NAME, &[&x, missing])?;
        let x = dense_beside_constant(x, &self.entries)?;
        check_uuids(NAME, &x.elements, self.entries.elements.data_type())?;
        let positions = self.index.positions(&x.elements)?;
        let list_type = list_like(&self.x_type, position_field(IdxType::Int64));
        finish(&list_type, x, positions, missing.get().0)
    }
}

impl Debug for Vocabulary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "Vocabulary({} entries)", self.entries.elements.len())
    }
}

/// Puts each row's `missing` in place, and groups the positions as `x` is.
fn finish(
    list_type: &DataType,
    x: Lists,
    mut positions: Vec<i64>,
    missing: &dyn Array,
) -> Result<ArrayRef> {
    let is_constant = missing.len() == 1;
    let fills = Integers::new(missing, missing.len())?;
    let is_null = |row| fills.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
    if logical(missing.data_type()) == &DataType::UInt64
        && (0..missing.len()).any(|row| fills.values[row] == i64::MAX && !is_null(row))
    {
        return Err(failed(NAME, "`missing` does not fit Int64"));
    }
    let all = std::iter::once(0..positions.len());
    let spans = if is_constant {
        &Vec::from_iter(all)
    } else {
        &x.spans
    };
    let nulls = fills.nulls.is_some().then(|| {
        let found = BooleanBuffer::collect_bool(positions.len(), |i| positions[i] != NOT_FOUND);
        let mut filled = arrow_buffer::BooleanBufferBuilder::new(positions.len());
        (spans.iter().enumerate())
            .for_each(|(row, span)| filled.append_n(span.len(), !is_null(row)));
        NullBuffer::new(&found | &filled.finish())
    });
    with_isa!(_ => for (span, fill) in spans.iter().zip(fills.values.iter().copied()) {
        for position in &mut positions[span.clone()] {
            *position = select_unpredictable(*position == NOT_FOUND, fill, *position);
        }
    });
    let positions = Arc::new(Int64Array::new(positions.into(), nulls));
    build_list(
        NAME,
        list_type,
        x.spans.iter().map(|span| span.end),
        positions,
        x.nulls,
    )
}

/// Hides the key type of an [`Index`].
trait Positions: Send + Sync {
    fn positions(&self, x: &dyn Array) -> Result<Vec<i64>>;
}

fn index(x_type: &DataType, entries: &dyn Array) -> Result<Box<dyn Positions>> {
    with_key_type!(x_type, K => {
        let mut index = Index::<K>::new(x_type);
        index.fill(&Elements::keys(entries, x_type)?, 0..entries.len())?;
        Ok(Box::new(index))
    })
}

fn positions_by_row<K: KeyType>(x: &Lists, vocabulary: &Lists) -> Result<Vec<i64>> {
    let target = x.elements.data_type();
    let xs = Elements::<Keys<K>>::keys(&x.elements, target)?;
    let entries = Elements::<Keys<K>>::keys(&vocabulary.elements, target)?;
    let (mut index, mut filled) = (Index::new(target), 0..0);
    let mut positions = vec![NOT_FOUND; x.elements.len()];
    for (x_span, span) in x
        .spans
        .iter()
        .zip(&vocabulary.spans)
        .filter(|(x, _)| !x.is_empty())
    {
        if *span != filled {
            filled = span.clone();
            index.fill(&entries, span.clone())?;
        }
        index.find(&xs, x_span.clone(), &mut positions);
    }
    Ok(positions)
}

/// One vocabulary's distinct keys, numbered, with the first position of each.
struct Index<K> {
    x_type: DataType,
    set: Shard<K>,
    first: Vec<i64>,
    first_null: i64,
    /// The rows that are hashed. It is kept for its memory.
    rows: Vec<usize>,
}

impl<K: KeyType> Index<K> {
    fn new(x_type: &DataType) -> Self {
        Self {
            x_type: x_type.clone(),
            set: Shard::unshared(true),
            first: Vec::new(),
            first_null: NOT_FOUND,
            rows: Vec::new(),
        }
    }

    /// Makes `entries[span]` the vocabulary.
    fn fill(&mut self, entries: &Elements<Keys<K>>, span: Range<usize>) -> Result<()> {
        let is_null = |row: &usize| {
            entries
                .nulls
                .as_ref()
                .is_some_and(|nulls| nulls.is_null(*row))
        };
        let can_match = |row: &usize| entries.matchable.as_ref().is_none_or(|m| m.value(*row));
        let position = |row: usize| (row - span.start) as i64;
        self.first_null = span.clone().find(is_null).map_or(NOT_FOUND, position);
        self.rows.clear();
        self.rows
            .extend(span.clone().filter(|row| !is_null(row) && can_match(row)));
        self.set.reset(self.rows.len());
        self.first.clear();
        with_isa!(isa => self.set.insert(isa, &entries.values, self.rows.iter().copied(), |row, number| {
            // Keys are numbered as they arrive, so a new one has the next number.
            if number as usize == self.first.len() {
                self.first.push(position(row));
            }
        }))
    }

    /// Sets `positions[span]` for `xs[span]`, where an element is found.
    fn find(&self, xs: &Elements<Keys<K>>, span: Range<usize>, positions: &mut [i64]) {
        // Without repeats or NULLs, a key's number is its position.
        let is_plain = self
            .first
            .last()
            .is_none_or(|last| *last as usize + 1 == self.first.len());
        with_isa!(isa => probe(isa, &[&self.set], &xs.values, span.clone(), #[inline(always)] |block| {
            match is_plain {
                true => block.write_numbers(positions, NOT_FOUND),
                false => block.numbers(#[inline(always)] |row, number| positions[row] = self.first[number as usize]),
            }
        }));
        if let Some(nulls) = &xs.nulls {
            span.filter(|row| nulls.is_null(*row))
                .for_each(|row| positions[row] = self.first_null);
        }
    }
}

impl<K: KeyType> Positions for Index<K> {
    fn positions(&self, x: &dyn Array) -> Result<Vec<i64>> {
        let mut positions = vec![NOT_FOUND; x.len()];
        Elements::in_chunks(x, &self.x_type, |start, xs| {
            self.find(&xs, 0..xs.values.words.len(), &mut positions[start..]);
        })?;
        Ok(positions)
    }
}
