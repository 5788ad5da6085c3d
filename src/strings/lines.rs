//! The loop that joins each span of elements into one string.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_cast::display::{DurationFormat, FormatOptions};
use arrow_cast::{CastOptions, cast, cast_with_options};
use arrow_schema::DataType;

use super::join::{JoinStyle, NAME};
use super::printer::{Decimals, General, Printer, Verbatim};
use crate::error::{Result, failed};
use crate::layout::{
    Cursor, Lists, Offsets, StringRows, Strings, Views, check_output_size, decode, is_string,
    logical, with_strings,
};
use crate::simd::with_isa;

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
        with_strings!(&strings, strings => joiner.join(&Verbatim(strings)))
    };
    let elements = || decode(&lines.elements);
    let joined = match &element_type {
        strings if is_string(strings) => verbatim(&lines.elements),
        DataType::UInt64 => {
            joiner.join(&Decimals(elements()?.as_primitive::<UInt64Type>().values()))
        }
        integer if integer.is_integer() || caffe2 && integer == &DataType::Boolean => {
            let integers = cast(&elements()?, &DataType::Int64)?;
            joiner.join(&Decimals(integers.as_primitive::<Int64Type>().values()))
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
    Ok(unsafe {
        joined
            .to_views()
            .into_array_unchecked(string_type, lines.nulls)
    })
}

#[derive(Clone, Copy)]
struct Joiner<'a> {
    lines: &'a Lists,
    element_nulls: Option<&'a NullBuffer>,
    delimiters: &'a Views,
    /// Whether the last element has a delimiter too.
    trailing: bool,
}

impl Joiner<'_> {
    fn join(self, printer: &impl Printer) -> Result<Offsets<i32>> {
        match self.element_nulls {
            None => with_isa!(_ => self.write(printer, |_| true)),
            Some(nulls) => with_isa!(_ => self.write(printer, |i| nulls.is_valid(i))),
        }
    }

    #[inline(always)]
    fn write(
        self,
        printer: &impl Printer,
        present: impl Fn(usize) -> bool,
    ) -> Result<Offsets<i32>> {
        let spans = &self.lines.spans;
        let (mut most, mut widest_delimiter) = (0_usize, 0);
        for (span, delimiter) in spans.iter().zip(self.delimiters.sizes(0..spans.len())) {
            let count = span.len().saturating_sub(usize::from(!self.trailing));
            most = most.saturating_add(count * delimiter);
            widest_delimiter = widest_delimiter.max(delimiter);
        }
        most = most.saturating_add(printer.most_bytes(spans));
        check_output_size(NAME, most)?;

        let (mut offsets, mut bytes) = (vec![0; spans.len() + 1], Vec::new());
        Cursor::append(
            &mut bytes,
            most + widest_delimiter,
            #[inline(always)]
            |cursor| {
                for (line, (span, end)) in spans.iter().zip(&mut offsets[1..]).enumerate() {
                    // Every element gets a delimiter; the last one is then taken back.
                    let (delimiter, start) = (self.delimiters.piece(line), cursor.at);
                    for element in span.clone() {
                        if present(element) {
                            printer.print(element, cursor);
                            cursor.push(delimiter);
                        }
                    }
                    if !self.trailing {
                        cursor.at = cursor.at.saturating_sub(delimiter.len).max(start);
                    }
                    *end = cursor.at as i32;
                }
            },
        );
        Ok(Offsets::new(offsets, bytes))
    }
}
