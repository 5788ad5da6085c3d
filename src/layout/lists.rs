//! Every list layout as spans over one array of elements, and back.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, GenericListArray, GenericListViewArray, NullArray, OffsetSizeTrait,
    UInt64Array,
};
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef};

use super::dictionary::{Resolved, logical};
use super::take::take_or_null;
use crate::error::{Result, failed};

/// The elements of a list type, or `None` for another type. An untyped NULL counts as a list.
pub(crate) fn element_field(data_type: &DataType) -> Option<FieldRef> {
    use DataType::*;
    match logical(data_type) {
        List(field)
        | LargeList(field)
        | FixedSizeList(field, _)
        | ListView(field)
        | LargeListView(field) => Some(Arc::clone(field)),
        Null => Some(Arc::new(Field::new_list_field(Null, true))),
        _ => None,
    }
}

/// A list of `field` in the layout of `model`, where FixedSizeList becomes List.
pub(crate) fn list_like(model: &DataType, field: FieldRef) -> DataType {
    match logical(model) {
        DataType::LargeList(_) => DataType::LargeList(field),
        DataType::ListView(_) => DataType::ListView(field),
        DataType::LargeListView(_) => DataType::LargeListView(field),
        _ => DataType::List(field),
    }
}

/// The rows of a list array. Spans may overlap or leave gaps; a NULL row's is empty.
#[derive(Debug)]
pub(crate) struct Lists {
    pub(crate) elements: ArrayRef,
    pub(crate) spans: Vec<Range<usize>>,
    pub(crate) nulls: Option<NullBuffer>,
}

impl Lists {
    /// `array` has a type that [`element_field`] accepts, and `rows` rows or else a constant one.
    pub(crate) fn new(array: &dyn Array, rows: usize) -> Result<Self> {
        let resolved = Resolved::new(array, rows);
        let array = resolved.values.as_ref();
        let plain = resolved.picks.is_none() && resolved.nulls.is_none();
        let (elements, spans) = match array.data_type() {
            DataType::List(_) if plain => return Ok(Self::back_to_back(array.as_list::<i32>())),
            DataType::LargeList(_) if plain => {
                return Ok(Self::back_to_back(array.as_list::<i64>()));
            }
            DataType::List(_) => of_offsets(array.as_list::<i32>(), &resolved),
            DataType::LargeList(_) => of_offsets(array.as_list::<i64>(), &resolved),
            DataType::ListView(_) => of_views(array.as_list_view::<i32>(), &resolved),
            DataType::LargeListView(_) => of_views(array.as_list_view::<i64>(), &resolved),
            DataType::FixedSizeList(_, size) => {
                let size = size.as_usize();
                let spans = spans(&resolved, |row| row * size..(row + 1) * size);
                (Arc::clone(array.as_fixed_size_list().values()), spans)
            }
            _ => (Arc::new(NullArray::new(0)) as ArrayRef, vec![0..0; rows]),
        };
        let mut lists = Self {
            elements,
            spans,
            nulls: None,
        };
        lists.set_nulls(resolved.nulls);
        lists.trimmed()
    }

    /// Offsets with no NULL among them are dense once the elements are sliced.
    fn back_to_back<O: OffsetSizeTrait>(array: &GenericListArray<O>) -> Self {
        let offsets = array.value_offsets();
        let first = offsets[0];
        let at = move |offset: O| (offset - first).as_usize();
        Self {
            elements: array
                .values()
                .slice(first.as_usize(), at(offsets[array.len()])),
            spans: offsets
                .windows(2)
                .map(move |ends| at(ends[0])..at(ends[1]))
                .collect(),
            nulls: None,
        }
    }

    /// Makes more rows NULL, as another argument's NULLs do.
    pub(crate) fn set_nulls(&mut self, nulls: Option<NullBuffer>) {
        let Some(nulls) = nulls else { return };
        for row in (!nulls.inner()).set_indices() {
            self.spans[row] = 0..0;
        }
        self.nulls = NullBuffer::union(self.nulls.as_ref(), Some(&nulls));
    }

    /// The sum of the rows' lengths.
    pub(crate) fn total(&self) -> usize {
        self.spans.iter().map(Range::len).sum()
    }

    /// Refuses rows that share so many elements that they cannot be laid out one after another.
    pub(crate) fn check_total(&self) -> Result<()> {
        Self::check_elements(self.total(), self.elements.len())
    }

    /// Refuses a `total` of elements that is both huge and more than the `held` ones it comes from.
    pub(crate) fn check_elements(total: usize, held: usize) -> Result<()> {
        if total > held.max(1 << 27) {
            let fault =
                format!("one batch expands to {total} list elements, past the limit of 2^27");
            return Err(failed("ragged", fault));
        }
        Ok(())
    }

    /// Drops unused elements, so that work on all of them is proportional to the rows' lengths.
    fn trimmed(mut self) -> Result<Self> {
        let used = self.spans.iter().filter(|span| !span.is_empty());
        let (start, end) = used.fold((usize::MAX, 0), |(start, end), span| {
            (start.min(span.start), end.max(span.end))
        });
        let start = start.min(end);
        self.elements = self.elements.slice(start, end - start);
        for span in &mut self.spans {
            *span = if Range::is_empty(span) {
                0..0
            } else {
                span.start - start..span.end - start
            };
        }
        if self.elements.len() / 2 > self.total() {
            return self.dense();
        }
        Ok(self)
    }

    /// The same rows back to back, with no element hidden or shared.
    pub(crate) fn dense(mut self) -> Result<Self> {
        let (gaps, end) = self.spans.iter().fold((0, 0), |(gaps, end), span| {
            (gaps | span.start ^ end, span.end)
        });
        if gaps == 0 && end == self.elements.len() {
            return Ok(self);
        }
        let mut end = 0;
        let in_order = self.spans.iter().all(|span| {
            let follows = span.start == end || span.is_empty();
            end += span.len();
            follows
        });
        if !in_order || end != self.elements.len() {
            self.check_total()?;
            let mut indices = Vec::with_capacity(self.total());
            for span in &self.spans {
                indices.extend(span.start as u64..span.end as u64);
            }
            self.elements = take_or_null(&self.elements, &UInt64Array::from(indices))?;
        }
        let mut end = 0;
        for span in &mut self.spans {
            *span = end..end + span.len();
            end = span.end;
        }
        Ok(self)
    }
}

fn spans(resolved: &Resolved, span: impl Fn(usize) -> Range<usize>) -> Vec<Range<usize>> {
    match &resolved.picks {
        Some(picks) => picks.iter().map(|pick| span(*pick)).collect(),
        None => (0..resolved.values.len()).map(span).collect(),
    }
}

fn of_offsets<O: OffsetSizeTrait>(
    array: &GenericListArray<O>,
    resolved: &Resolved,
) -> (ArrayRef, Vec<Range<usize>>) {
    let offsets = array.value_offsets();
    let span = |row: usize| offsets[row].as_usize()..offsets[row + 1].as_usize();
    (Arc::clone(array.values()), spans(resolved, span))
}

fn of_views<O: OffsetSizeTrait>(
    array: &GenericListViewArray<O>,
    resolved: &Resolved,
) -> (ArrayRef, Vec<Range<usize>>) {
    let (starts, sizes) = (array.value_offsets(), array.value_sizes());
    let span = |row: usize| starts[row].as_usize()..starts[row].as_usize() + sizes[row].as_usize();
    (Arc::clone(array.values()), spans(resolved, span))
}

/// A list array of a [`list_like`] type, whose rows lie back to back and stop at `ends`.
pub(crate) fn build_list(
    function: &str,
    data_type: &DataType,
    ends: impl Iterator<Item = usize>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    fn build<O: OffsetSizeTrait>(
        function: &str,
        field: &FieldRef,
        ends: impl Iterator<Item = usize>,
        elements: ArrayRef,
        nulls: Option<NullBuffer>,
    ) -> Result<GenericListArray<O>> {
        if O::from_usize(elements.len()).is_none() {
            let fault = format!("{} elements overflow a list's offsets", elements.len());
            return Err(failed(function, fault));
        }
        let offsets = OffsetBuffer::new([0].into_iter().chain(ends).map(O::usize_as).collect());
        GenericListArray::try_new(Arc::clone(field), offsets, elements, nulls)
    }
    Ok(match data_type {
        DataType::List(field) => Arc::new(build::<i32>(function, field, ends, elements, nulls)?),
        DataType::LargeList(field) => {
            Arc::new(build::<i64>(function, field, ends, elements, nulls)?)
        }
        DataType::ListView(field) => {
            let list = build::<i32>(function, field, ends, elements, nulls)?;
            Arc::new(GenericListViewArray::from(list))
        }
        DataType::LargeListView(field) => {
            let list = build::<i64>(function, field, ends, elements, nulls)?;
            Arc::new(GenericListViewArray::from(list))
        }
        other => unreachable!("`list_like` never gives {other}"),
    })
}
