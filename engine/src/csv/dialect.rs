//! A file's delimiter, preamble and header: as given, or else as `csv-nose` finds them.
//!
//! A file that is plainly comma-separated must keep its columns, and no row may be lost without a
//! word. So the library's answer is checked against those two promises before it is used.

use std::io::Cursor;
use std::sync::Arc;

use csv_nose::{Quote, SampleSize, Sniffer};
use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::csv::ReaderBuilder;
use datafusion::arrow::csv::reader::Format;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion_ragged::internal::Options;

use super::blocks::{Syntax, after_line_ending};
use super::types::Seen;

/// The option that holds a pattern for NULL, as `CREATE EXTERNAL TABLE` may give one.
pub(super) const NULL_PATTERN: &str = "_null_pattern";

/// The records that detection looks at.
const SAMPLE: usize = 200;

/// The options that say how to read a file.
#[derive(Clone, Debug)]
pub(super) struct Given {
    delimiter: Option<u8>,
    header: Option<bool>,
    skip: Option<usize>,
    quote: Option<u8>,
    comment: Option<u8>,
    /// Knows what stands for NULL.
    format: Format,
}

impl Given {
    pub(super) fn try_new(options: &Options) -> Result<Self, ArrowError> {
        let invalid = |fault: String| ArrowError::InvalidArgumentError(fault);
        let character = |name, default| match options.text(name).map(str::as_bytes) {
            None => Ok(default),
            Some([]) if name != "delim" => Ok(None),
            Some(br"\t") => Ok(Some(b'\t')),
            Some([byte]) if !b"\r\n".contains(byte) => Ok(Some(*byte)),
            Some(text) => Err(invalid(format!(
                "`{name}` must be one ASCII character, got '{}'",
                text.escape_ascii()
            ))),
        };
        // Each character goes in by its number, so that none has a meaning in the pattern.
        let literal = |text: &str| {
            String::from_iter(text.chars().map(|c| format!(r"\x{{{:x}}}", u32::from(c))))
        };
        let pattern = options
            .text("nullstr")
            .map(|text| format!("^{}$", literal(text)));
        let mut format = Format::default();
        if let Some(pattern) = pattern.as_deref().or(options.text(NULL_PATTERN)) {
            let regex = format!("^$|{pattern}").parse();
            format = format.with_null_regex(
                regex
                    .map_err(|error| invalid(format!("the pattern for NULL is wrong: {error}")))?,
            );
        }
        Ok(Self {
            delimiter: character("delim", None)?,
            header: options.boolean("header"),
            skip: options.integer("skip").map(|lines| lines as usize),
            quote: character("quote", Some(b'"'))?,
            comment: character("comment", None)?,
            format,
        })
    }

    fn with_delimiter(&self, delimiter: u8) -> Dialect {
        let syntax = Syntax {
            delimiter,
            quote: self.quote,
            comment: self.comment,
        };
        // Arrow cannot do without a quote, but this byte is in no UTF-8 text.
        let format = self
            .format
            .clone()
            .with_delimiter(delimiter)
            .with_quote(self.quote.unwrap_or(0xFF));
        Dialect { syntax, format }
    }
}

/// How one file is parsed.
#[derive(Clone, Debug)]
pub(super) struct Dialect {
    pub(super) syntax: Syntax,
    format: Format,
}

pub(super) fn text_columns(count: usize) -> SchemaRef {
    Arc::new(Schema::new(Vec::from_iter(
        (0..count).map(|i| Field::new(i.to_string(), DataType::Utf8, true)),
    )))
}

impl Dialect {
    /// The given `columns` of `text`, which has at most so many `records`.
    pub(super) fn parse(
        &self,
        text: &[u8],
        records: usize,
        schema: &SchemaRef,
        columns: Vec<usize>,
    ) -> Result<Option<RecordBatch>, ArrowError> {
        let builder = ReaderBuilder::new(Arc::clone(schema)).with_format(self.format.clone());
        let builder = builder
            .with_batch_size(records + 1)
            .with_projection(columns);
        builder
            .build_buffered(Cursor::new(text))?
            .next()
            .transpose()
    }

    /// The fields of one record.
    pub(super) fn fields(&self, record: &[u8]) -> Vec<String> {
        let header = self
            .format
            .clone()
            .with_header(true)
            .infer_schema(record, Some(0));
        header.map_or(Vec::new(), |(schema, _)| {
            schema
                .fields()
                .iter()
                .map(|field| field.name().clone())
                .collect()
        })
    }

    /// The first records of `text` that hold data.
    fn sample<'a>(&self, text: &'a [u8]) -> Vec<&'a [u8]> {
        let records = self
            .syntax
            .records(text)
            .map_while(Result::ok)
            .map(|record| &text[record]);
        records
            .filter(|record| self.syntax.holds_data(record))
            .take(SAMPLE)
            .collect()
    }

    /// Whether the first of `records` could be a row: where the others have a type, it has that too.
    fn starts_with_row(&self, records: &[&[u8]]) -> bool {
        let count = records.first().map_or(0, |first| self.fields(first).len());
        let parsed = self.parse(
            &records.join(&b'\n'),
            records.len(),
            &text_columns(count),
            (0..count).collect(),
        );
        let Ok(Some(rows)) = parsed else { return false };
        let verdicts = rows.columns().iter().filter_map(|column| {
            let values = || column.as_string::<i32>().iter();
            let (first, rest) = (
                Seen::of(values().take(1).flatten()),
                Seen::of(values().skip(1).flatten()),
            );
            let tells =
                !first.is_empty() && rest.is_uniform() && (!rest.is_empty() || first.is_uniform());
            tells.then(|| first.union(rest).is_uniform())
        });
        verdicts.reduce(|a, b| a && b).unwrap_or(false)
    }
}

/// What stands at the start of a file.
pub(super) struct Start {
    pub(super) dialect: Dialect,
    /// The names in the header, if there is one.
    pub(super) header: Option<Vec<String>>,
    pub(super) column_count: usize,
    /// The bytes before the first row.
    pub(super) len: usize,
}

/// The position after the first `count` lines of `text`.
fn after_lines(text: &[u8], count: usize) -> usize {
    let lines = Syntax {
        delimiter: b',',
        quote: None,
        comment: None,
    }
    .records(text)
    .flatten();
    lines
        .take(count)
        .last()
        .map_or(0, |line| after_line_ending(text, line.end))
}

/// `text` is the start of a file, in whole lines. `Err` says what is ambiguous about it.
pub(super) fn detect(text: &[u8], given: &Given) -> Result<Start, String> {
    let skipped = after_lines(text, given.skip.unwrap_or(0));
    let plain = given.with_delimiter(given.delimiter.unwrap_or(b','));
    let sample = plain.sample(&text[skipped..]);
    let width = sample.first().map_or(0, |first| plain.fields(first).len());
    let is_plain = width > 1
        && !sample[0].starts_with(b"# ")
        && sample.iter().all(|r| plain.fields(r).len() == width);

    let mut sniffer = Sniffer::new();
    sniffer
        .sample_size(SampleSize::Records(SAMPLE))
        .quote(given.quote.map_or(Quote::None, Quote::Some));
    if is_plain || given.delimiter.is_some() {
        sniffer.delimiter(plain.syntax.delimiter);
    }
    let lines = Syntax {
        quote: None,
        ..plain.syntax
    }
    .records(&text[skipped..])
    .flatten()
    .take(5 * SAMPLE);
    let lines = lines
        .map(|line| &text[skipped..][line])
        .filter(|line| plain.syntax.holds_data(line));
    let lines = Vec::from_iter(lines);
    let found = sniffer
        .sniff_bytes(&lines.join(&b'\n'))
        .ok()
        .filter(|found| {
            // Spaces and the like are more often a part of one column's text than a delimiter.
            let is_numeric = found.types.iter().all(|column| column.is_numeric());
            let only_comments = lines
                .iter()
                .take(found.dialect.header.num_preamble_rows)
                .all(|line| line.starts_with(b"#"));
            is_plain
                || given.delimiter.is_some()
                || found.num_fields == 1
                || b",;\t|".contains(&found.dialect.delimiter)
                || found.dialect.delimiter == b' ' && is_numeric && only_comments
        });
    let dialect = found
        .as_ref()
        .filter(|found| found.num_fields > 1)
        .map_or(plain, |found| given.with_delimiter(found.dialect.delimiter));
    let preamble = match &found {
        Some(found) if !is_plain && given.skip.is_none() => {
            &lines[..found.dialect.header.num_preamble_rows.min(lines.len())]
        }
        _ => &[],
    };
    let position = |part: &[u8]| {
        after_line_ending(text, part.as_ptr_range().end.addr() - text.as_ptr().addr())
    };
    let start = preamble.last().map_or(skipped, |line| position(line));

    let records = dialect.sample(&text[start..]);
    let first = records
        .first()
        .map(|first| dialect.fields(first))
        .unwrap_or_default();
    // The library finds no header among columns of text, nor over the index column that pandas writes.
    let found_header = found.is_some_and(|found| found.dialect.header.has_header_row);
    let has_header = given
        .header
        .unwrap_or(found_header || !dialect.starts_with_row(&records));
    let is_row_like = |line: &&&[u8]| {
        !line.starts_with(b"#")
            && dialect
                .fields(line)
                .iter()
                .filter(|f| !f.is_empty())
                .count()
                > 1
    };
    if let Some(line) = preamble.iter().find(is_row_like).filter(|_| !has_header) {
        return Err(format!(
            "the line '{}' has another number of fields than those below it. If it is a title, say how many \
             lines to leave out with read_csv(path, skip => 1)",
            String::from_utf8_lossy(line)
        ));
    }
    Ok(Start {
        len: records
            .first()
            .filter(|_| has_header)
            .map_or(start, |header| position(header)),
        column_count: first.len(),
        header: has_header.then_some(first),
        dialect,
    })
}
