//! The loop that joins each span of elements into one string.
//!
//! An element can be written only once the last one's length is known, and that chain bounds its speed.

use std::ops::Range;
use std::str::FromStr;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_cast::display::{DurationFormat, FormatOptions};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_schema::{ArrowError, DataType};

use super::decimals::{EIGHT_DIGITS, decimal_size};
use super::printer::{Decimals, General, Printer, Verbatim};
use crate::error::{Result, choose, failed};
use crate::layout::{
    Cursor, Lists, PaddedBytes, StringRows, Strings, Views, check_output_size, decode, is_string,
    logical, with_strings,
};
use crate::simd::with_isa;

pub(super) const NAME: &str = "str_join";

/// Whose joining to reproduce. Parses from `plain` and `caffe2`, in any letter case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum JoinStyle {
    /// The delimiter goes between elements, which print as a cast to text does.
    #[default]
    Plain,
    /// The delimiter follows every element. Floats print as C's `%g`, and booleans as 1 and 0.
    Caffe2,
}

impl FromStr for JoinStyle {
    type Err = ArrowError;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "style",
            text,
            &[("plain", Self::Plain), ("caffe2", Self::Caffe2)],
        )
    }
}

/// The longest delimiter that is written as one word, and that may be left between lines.
const SHORT: usize = 8;

/// Elements after which a run ends, so that their positions stay in the nearest cache.
const RUN: usize = 1024;

/// Elements that are read together, and then written under one bounds check.
const GROUP: usize = 4;

/// What DataFusion's `CAST` uses.
const CAST: CastOptions = CastOptions {
    safe: false,
    format_options: FormatOptions::new().with_duration_format(DurationFormat::Pretty),
};

/// Joins each row of `lines` with its delimiter, into an array of the view type `string_type`.
pub(super) fn join_lines(
    mut lines: Lists,
    delimiters: &Views,
    style: JoinStyle,
    string_type: &DataType,
) -> Result<ArrayRef> {
    let element_type = logical(lines.elements.data_type()).clone();
    let caffe2 = style == JoinStyle::Caffe2;
    if !is_string(&element_type) {
        // A value hidden under a NULL row must not fail a cast.
        lines = lines.dense()?;
    }
    let element_nulls = lines
        .elements
        .logical_nulls()
        .filter(|n| n.null_count() > 0);
    let joiner = Joiner {
        lines: &lines,
        element_nulls: element_nulls.as_ref(),
        delimiters,
        trailing: caffe2,
    };
    let verbatim = |array: &dyn Array| {
        let (strings, _) = Strings::new(array, array.len())?;
        with_strings!(&strings, strings => joiner.join_strings(strings))
    };
    let elements = || decode(&lines.elements);
    let joined = match &element_type {
        strings if is_string(strings) => verbatim(&lines.elements),
        DataType::UInt64 => joiner.join_integers(elements()?.as_primitive::<UInt64Type>().values()),
        integer if integer.is_integer() || caffe2 && integer == &DataType::Boolean => {
            let integers = cast(&elements()?, &DataType::Int64)?;
            joiner.join_integers(integers.as_primitive::<Int64Type>().values())
        }
        float if float.is_floating() && caffe2 => {
            let floats = cast(&elements()?, &DataType::Float64)?;
            joiner.join(&General(floats.as_primitive::<Float64Type>().values()))
        }
        _ => {
            let text = cast_with_options(&elements()?, &DataType::Utf8View, &CAST);
            let text = text
                .map_err(|e| failed(NAME, format_args!("`values` does not cast to text: {e}")))?;
            verbatim(&text)
        }
    }?;
    // SAFETY: the type is Utf8View only if the elements and the delimiters are all text, and then
    // each string is made of whole UTF-8 strings.
    Ok(unsafe { joined.into_array_unchecked(string_type, lines.nulls) })
}

#[derive(Clone, Copy)]
struct Joiner<'a> {
    lines: &'a Lists,
    element_nulls: Option<&'a NullBuffer>,
    delimiters: &'a Views,
    /// Whether the last element has a delimiter too.
    trailing: bool,
}

/// Lines that lie back to back and share a delimiter. One loop writes all of their elements: a
/// loop for each line would mispredict its end.
struct Run<'a> {
    lines: Range<usize>,
    elements: Range<usize>,
    delimiter: PaddedBytes<'a>,
}

impl<'a> Joiner<'a> {
    fn join_strings(self, strings: &impl StringRows) -> Result<Views> {
        // Narrower copies straddle fewer cache lines. The first strings tell what will do for most.
        match strings.sizes(0..strings.rows().min(256)).max().unwrap_or(0) {
            ..=16 => self.join(&Verbatim::<_, 16>(strings)),
            33..=64 => self.join(&Verbatim::<_, 64>(strings)),
            _ => self.join(&Verbatim::<_, 32>(strings)),
        }
    }

    fn join_integers<T: Copy + Default + Ord + Into<i128>>(self, values: &[T]) -> Result<Views> {
        let (least, most) = with_isa!(_ => values.iter().fold((T::default(), T::default()), |(least, most), value| {
            (least.min(*value), most.max(*value))
        }));
        let (least, most) = (least.into(), most.into());
        let widest = decimal_size(least).max(decimal_size(most));
        match least == 0 && most < EIGHT_DIGITS.into() {
            true => self.join(&Decimals::<T, true> { values, widest }),
            false => self.join(&Decimals::<T, false> { values, widest }),
        }
    }

    fn join(self, printer: &impl Printer) -> Result<Views> {
        let runs = self.runs();
        with_isa!(_ => self.write(printer, &runs))
    }

    fn runs(self) -> Vec<Run<'a>> {
        let (spans, delimiters) = (&self.lines.spans, self.delimiters.raw());
        let (mut runs, mut next) = (Vec::new(), 0);
        while next < spans.len() {
            let (first, mut elements) = (next, spans[next].clone());
            let delimiter = self.delimiters.value(first);
            next += 1;
            while let Some(span) = spans.get(next)
                && (span.start == elements.end || span.is_empty())
                && delimiters[next] == delimiters[first]
                && delimiter.len <= SHORT
                && elements.len() < RUN
            {
                elements.end += span.len();
                next += 1;
            }
            runs.push(Run {
                lines: first..next,
                elements,
                delimiter,
            });
        }
        runs
    }

    /// Every element gets a delimiter. A line's view then leaves out the last, unless it is wanted.
    #[inline(always)]
    fn write<P: Printer>(self, printer: &P, runs: &[Run]) -> Result<Views> {
        let unwanted = |run: &Run| if self.trailing { 0 } else { run.delimiter.len };
        let (mut most, mut excess, mut longest) = (0_usize, 0, 0);
        for run in runs.iter().filter(|run| !run.elements.is_empty()) {
            let delimiters = run.elements.len() * run.delimiter.len - unwanted(run);
            most = most.saturating_add(printer.most_bytes(run.elements.clone()) + delimiters);
            (excess, longest) = (excess.max(unwanted(run)), longest.max(run.elements.len()));
        }
        check_output_size(NAME, most)?;

        let (spans, mut bytes) = (&self.lines.spans, Vec::new());
        let (mut ranges, mut ends) = (vec![0..0; spans.len()], vec![0; longest + 1]);
        Cursor::append(
            &mut bytes,
            most + excess,
            #[inline(always)]
            |cursor| {
                for run in runs {
                    let unwanted = unwanted(run) as u32;
                    ends[0] = cursor.at as u32;
                    self.write_run(printer, run, &mut ends[1..], cursor);
                    let (mut element, mut line_end) = (0, ends[0]);
                    for (range, span) in ranges[run.lines.clone()]
                        .iter_mut()
                        .zip(&spans[run.lines.clone()])
                    {
                        let start = ends[element];
                        element += span.len();
                        let end = ends[element].saturating_sub(unwanted).max(start);
                        // An empty line may start past the bytes that are kept.
                        *range = if end > start { start..end } else { 0..0 };
                        line_end = line_end.max(range.end);
                    }
                    cursor.at = line_end as usize;
                }
            },
        );
        Ok(Views::of_ranges(bytes, &ranges))
    }

    /// Sets `ends` to where each element's delimiter ends.
    #[inline(always)]
    fn write_run<P: Printer>(self, printer: &P, run: &Run, ends: &mut [u32], cursor: &mut Cursor) {
        let (delimiter, word) = (run.delimiter, (run.delimiter.head() as u64).to_le_bytes());
        let (mut items, ends) = (
            printer.items(run.elements.clone()),
            &mut ends[..run.elements.len()],
        );
        if self.element_nulls.is_some() || delimiter.len > SHORT {
            for ((item, end), element) in items.zip(ends).zip(run.elements.clone()) {
                if self
                    .element_nulls
                    .is_none_or(|nulls| nulls.is_valid(element))
                {
                    P::print(item, cursor);
                    cursor.push(delimiter);
                }
                *end = cursor.at as u32;
            }
            return;
        }
        let (groups, rest) = ends.as_chunks_mut::<GROUP>();
        let delimiter = (word, delimiter.len);
        for ends in groups {
            let group: [_; GROUP] = std::array::from_fn(
                #[inline(always)]
                |_| items.next().expect("an item for each end"),
            );
            let start = cursor.at;
            match cursor.room(GROUP * (P::WIDTH + SHORT)) {
                Some(mut room) if group.iter().all(|item| P::is_narrow(*item)) => {
                    write_each::<P>(group, delimiter, ends, start, &mut room);
                    cursor.at += room.at;
                }
                _ => write_each::<P>(group, delimiter, ends, 0, cursor),
            }
        }
        write_each::<P>(items, delimiter, rest, 0, cursor);
    }
}

/// `cursor` counts from `start`, and `ends` from zero.
#[inline(always)]
fn write_each<P: Printer>(
    items: impl IntoIterator<Item = P::Item>,
    (delimiter, len): ([u8; SHORT], usize),
    ends: &mut [u32],
    start: usize,
    cursor: &mut Cursor,
) {
    for (item, end) in items.into_iter().zip(ends) {
        P::print(item, cursor);
        cursor.push_part(delimiter, len.min(SHORT));
        *end = (start + cursor.at) as u32;
    }
}
