//! Finding a file's delimiter, its header, and the lines above that.
//!
//! There is one rule. A line is left out only if it cannot be a row. Where two readings are plausible and
//! give different rows, the file is refused, and the error names the option that decides. What an option
//! gives is not detected.
//!
//! From the top, a file has: lines to `skip`, Excel's `sep=`, comments, a title, a header, and rows.

use std::ops::Range;

use super::options::CsvOptions;
use super::records::{Field, Syntax, after_line_ending, count_lines, rows};
use crate::files::kinds::Kinds;

/// The records that show a delimiter, and the columns' types.
const SAMPLE: usize = 500;

/// What a file starts with.
pub(super) struct Start {
    pub(super) syntax: Syntax,
    /// The names in the header, if there is one.
    pub(super) header: Option<Vec<String>>,
    pub(super) width: usize,
    /// The bytes before the first row.
    pub(super) len: usize,
}

/// The start of a file, and what else is known of it.
pub(super) struct Detector<'a> {
    /// Whole lines.
    pub(super) text: &'a str,
    pub(super) given: &'a CsvOptions,
    /// The delimiter that the file's name suggests.
    pub(super) usual: u8,
    /// The table's columns, if another file or a declaration has named them.
    pub(super) names: &'a [String],
}

/// Says what is ambiguous.
type Refusal = String;

/// Some records, as one syntax splits them.
#[derive(Clone)]
struct Reading<'a> {
    syntax: Syntax,
    records: Vec<Record<'a>>,
}

#[derive(Clone)]
struct Record<'a> {
    at: Range<usize>,
    fields: Vec<Field<'a>>,
}

/// What a record is, by the types of the rows below it.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// It has their types.
    Row,
    /// It has text wherever they have another type.
    Names,
    /// It has some of each.
    Either,
    /// They have only text, which tells nothing.
    Unknown,
}

impl<'a> Detector<'a> {
    pub(super) fn detect(&self) -> Result<Start, Refusal> {
        let (start, delimiter) = self.after_skipped_lines()?;
        let marked = self.marked_lines(start);
        let below = marked.last().map_or(start, |line| self.after(line));
        let mut reading = self.choose_delimiter(below, delimiter)?;
        if let Some(last) = marked.last()
            && !self.is_comment(last, &reading)?
        {
            reading = self.choose_delimiter(last.start, delimiter)?;
        }
        let title = self.title(&reading)?;
        let (syntax, records) = (reading.syntax, &reading.records[title..]);
        let Some(first) = records.first() else {
            return Ok(Start {
                syntax,
                header: None,
                width: 0,
                len: below,
            });
        };
        let has_header = self
            .given
            .header
            .map_or_else(|| self.has_header(syntax, records), Ok)?;
        let names = first.fields.iter().map(|field| field.text.to_string());
        Ok(Start {
            syntax,
            header: has_header.then(|| names.collect()),
            width: first.fields.len(),
            len: if has_header {
                self.after(&first.at)
            } else {
                first.at.start
            },
        })
    }

    /// Where detection starts, and the delimiter if an option or the file states it.
    fn after_skipped_lines(&self) -> Result<(usize, Option<u8>), Refusal> {
        let skip = self.given.skip.unwrap_or(0);
        let is_comment = |line: &Range<usize>| self.text[line.clone()].starts_with('%');
        let size_line = 1 + self.lines(0).take_while(is_comment).count();
        if self.text.starts_with("%%MatrixMarket") && skip < size_line {
            return Err(format!(
                "line {size_line} of a Matrix Market file gives its size, and is no row. Read it with \
                 read_csv(path, skip => {size_line})"
            ));
        }
        let start = self
            .lines(0)
            .take(skip)
            .last()
            .map_or(0, |line| self.after(&line));
        Ok(match self.lines(start).next() {
            Some(line)
                if let [b's', b'e', b'p', b'=', stated] = self.text[line.clone()].as_bytes() =>
            {
                (self.after(&line), self.given.delimiter.or(Some(*stated)))
            }
            _ => (start, self.given.delimiter),
        })
    }

    /// The lines from `start` on that look like comments.
    fn marked_lines(&self, start: usize) -> Vec<Range<usize>> {
        let is_open = self.given.comment.is_none() && self.given.skip.is_none();
        (self.lines(start).filter(|line| !line.is_empty()))
            .take_while(|line| is_open && self.text[line.clone()].starts_with(['#', '%']))
            .collect()
    }

    /// Whether the last marked `line` is a comment. No row stands above a comment, so the others then are.
    fn is_comment(&self, line: &Range<usize>, below: &Reading) -> Result<bool, Refusal> {
        let (text, rows) = (&self.text[line.clone()], &below.records[..]);
        let fields = Vec::from_iter(below.syntax.fields(text));
        let is_above_header = rows.split_first().is_some_and(|(first, rest)| {
            self.given.header != Some(false) && self.verdict(&first.fields, rest) == Verdict::Names
        });
        if is_above_header
            || rows
                .first()
                .is_some_and(|row| row.fields.len() != fields.len())
        {
            return Ok(true);
        }
        match self.verdict(&fields, rows) {
            // `# from,to` explains the columns, and `#id,name` names them.
            Verdict::Names | Verdict::Either => Ok(self.given.header == Some(false)
                || self.given.header.is_none()
                    && (text.starts_with("# ") || below.syntax.delimiter == b' ')),
            _ if self.given.header == Some(true)
                && count_lines(&self.text.as_bytes()[..line.start]) == 0 =>
            {
                Ok(false)
            }
            _ => Err(format!(
                "{} could be a comment, or a part of the table. Say which with read_csv(path, comment => '{}') \
                 or read_csv(path, comment => '')",
                self.show(line),
                &text[..1]
            )),
        }
    }

    fn choose_delimiter(&self, start: usize, stated: Option<u8>) -> Result<Reading<'a>, Refusal> {
        let usual = self.read(start, stated.unwrap_or(self.usual));
        let others = b",;\t| "
            .iter()
            .filter(|other| stated.is_none() && **other != self.usual);
        let mut all = vec![usual.clone()];
        all.extend(others.map(|delimiter| self.read(start, *delimiter)));
        // Spaces are far more often a part of one column's text, unless they part numbers.
        all.retain(|reading| {
            reading.syntax == usual.syntax
                || reading.syntax.delimiter != b' '
                || self.is_numeric(reading)
        });

        let splits = Vec::from_iter(all.iter().filter(|reading| reading.width(0) > 1));
        let even = Vec::from_iter(splits.iter().filter(|reading| reading.is_even(0)));
        let tabs = even
            .iter()
            .find(|reading| reading.syntax.delimiter == b'\t');
        if let (None, [a, b, ..]) = (tabs, &even[..]) {
            let [a, b] = [a, b].map(|reading| char::from(reading.syntax.delimiter));
            return Err(format!(
                "both '{a}' and '{b}' part its lines evenly. Say which is meant with read_csv(path, delim => '{a}')"
            ));
        }
        let below_title = || {
            all.iter().find(|reading| {
                let title = reading.lone_fields();
                // A quoted name over text with no quotes is how `COPY` writes one column that might mislead.
                let is_one_column = reading.syntax != usual.syntax
                    && reading.records.first().is_some_and(Record::is_quoted);
                reading.width(title) > 1 && reading.is_even(title) && !is_one_column
            })
        };
        // An uneven file keeps the delimiter of its first line, and its error then names the line that differs.
        let chosen = (tabs.or(even.first()).map(|reading| **reading))
            .or(splits.first().copied())
            .or_else(|| below_title().filter(|_| self.given.skip.is_none()));
        Ok(chosen.unwrap_or(&usual).clone())
    }

    fn read(&self, start: usize, delimiter: u8) -> Reading<'a> {
        let split = |is_padded| {
            let (quote, comment) = (self.given.quote, self.given.comment.flatten());
            let syntax = Syntax {
                delimiter,
                is_padded,
                quote,
                comment,
            };
            // Until the width is known, a line of spaces is blank.
            let records = rows(&self.text[start..], syntax, 0)
                .take(SAMPLE)
                .map(|at| Record {
                    fields: syntax.fields(&self.text[start..][at.clone()]).collect(),
                    at: start + at.start..start + at.end,
                });
            Reading {
                syntax,
                records: records.collect(),
            }
        };
        let plain = split(false);
        let has_space = |field: &Field| !field.is_quoted && field.text.starts_with(' ');
        // Below the first line, a quote may follow its delimiter directly, as some programs need.
        let mut later = plain.records.iter().enumerate().flat_map(|(i, record)| {
            (record.fields[1..].iter()).filter(move |field| i == 0 || !field.is_quoted)
        });
        let is_padded = match delimiter {
            // Two spaces that a user gave as delimiters have an empty field between them.
            b' ' => self.given.delimiter.is_none() || !plain.is_even(0),
            _ => {
                later.clone().any(has_space)
                    && later.all(|field| has_space(field) || field.text.is_empty())
            }
        };
        if is_padded { split(true) } else { plain }
    }

    /// Whether all below the first line are several numbers.
    fn is_numeric(&self, reading: &Reading) -> bool {
        let rows = reading
            .records
            .get(usize::from(reading.records.len() > 1)..)
            .unwrap_or_default();
        let fields = rows.iter().flat_map(|row| &row.fields);
        reading.width(0) > 1
            && Kinds::of(fields.filter_map(|field| self.given.value(&field.text))).are_numbers()
    }

    /// How many of the first records are a title. Each has text in its first field alone.
    fn title(&self, reading: &Reading) -> Result<usize, Refusal> {
        let count = reading.lone_fields();
        let (title, [first, rows @ ..]) = reading.records.split_at(count) else {
            return Ok(0);
        };
        let Some(top) = title.first().filter(|_| self.given.skip.is_none()) else {
            return Ok(0);
        };
        let (name, is_narrow) = (&top.fields[0].text, top.fields.len() < first.fields.len());
        let is_text = self
            .given
            .value(name)
            .is_some_and(|name| !Kinds::of([name]).are_typed());
        if !is_text || top.is_quoted() && !is_narrow {
            return Ok(0);
        }
        let verdict = self.verdict(&first.fields, rows);
        let is_gap = |a: &Record, b: &Record| self.after(&a.at) < b.at.start;
        let is_set_apart = title[count - 1].fields[0].text.is_empty()
            || is_gap(&title[count - 1], first)
                && rows.first().is_none_or(|row| !is_gap(first, row));
        let is_over_typed =
            self.verdict(&top.fields[..1], &reading.records[count..]) == Verdict::Names;
        // No row stands above a header.
        let has_header = match (self.given.header, verdict) {
            (Some(false), _) | (None, Verdict::Row | Verdict::Either) => false,
            (_, Verdict::Names) => true,
            // Under the usual delimiter, the lines below could not be values of one column.
            _ => {
                is_set_apart
                    || is_narrow
                        && count == 1
                        && reading.syntax.delimiter == self.usual
                        && !reading.syntax.is_padded
                        && !rows.is_empty()
                        && !self.comes_again(reading.syntax, top)
            }
        };
        match self.given.header {
            _ if has_header || is_over_typed && is_narrow => Ok(count),
            Some(_) if !is_narrow => Ok(0),
            None if is_over_typed => Ok(if is_set_apart { count } else { 0 }),
            _ => Err(format!(
                "{} has one field, and the lines below it have {}. If it is a title, leave it out with \
                 read_csv(path, skip => {}). Otherwise say how to read it, with header or delim",
                self.show(&top.at),
                first.fields.len(),
                count_lines(&self.text.as_bytes()[..first.at.start])
            )),
        }
    }

    fn has_header(&self, syntax: Syntax, records: &[Record]) -> Result<bool, Refusal> {
        let (first, rows) = (&records[0], &records[1..]);
        let names = || first.fields.iter().map(|field| field.text.as_ref());
        let has_known_names = self.names.len() == first.fields.len()
            && self
                .names
                .iter()
                .all(|known| names().any(|name| name == known));
        let is_bare = |field: &Field| !field.is_quoted && !field.text.is_empty();
        if has_known_names
            || first.is_quoted() && rows.iter().any(|row| row.fields.iter().any(is_bare))
        {
            return Ok(true);
        }
        let has_typed_name = names().any(|name| !name.is_empty() && Kinds::of([name]).are_typed());
        let doubt = match self.verdict(&first.fields, rows) {
            Verdict::Names => return Ok(true),
            Verdict::Row => return Ok(false),
            _ if has_typed_name && rows.is_empty() && !first.is_quoted() => return Ok(false),
            _ if has_typed_name => "it holds a number or a date",
            _ if self.comes_again(syntax, first) => "a field of it comes again as a value",
            _ => return Ok(true),
        };
        Err(format!(
            "{} could be the header, but {doubt}. Say which with read_csv(path, header => true) or \
             read_csv(path, header => false)",
            self.show(&first.at)
        ))
    }

    fn verdict(&self, fields: &[Field], rows: &[Record]) -> Verdict {
        let verdicts = fields.iter().enumerate().filter_map(|(column, field)| {
            let values = rows
                .iter()
                .filter_map(|row| self.given.value(&row.fields.get(column)?.text));
            let (own, below) = (
                Kinds::of([self.given.value(&field.text)?]),
                Kinds::of(values),
            );
            let fits = own.union(below).are_typed();
            below
                .are_typed()
                .then_some(if fits { Verdict::Row } else { Verdict::Names })
        });
        let all = verdicts.reduce(|a, b| if a == b { a } else { Verdict::Either });
        all.unwrap_or(Verdict::Unknown)
    }

    /// Whether a field of `record` is in a later record too.
    fn comes_again(&self, syntax: Syntax, record: &Record) -> bool {
        let later = &self.text[self.after(&record.at)..];
        let names = record
            .fields
            .iter()
            .filter_map(|field| self.given.value(&field.text));
        let names = Vec::from_iter(names.filter(|name| later.contains(name)));
        let mut values = rows(later, syntax, 0).flat_map(|row| syntax.fields(&later[row]));
        !names.is_empty() && values.any(|value| names.contains(&value.text.as_ref()))
    }

    fn lines(&self, start: usize) -> impl Iterator<Item = Range<usize>> {
        let lines = Syntax::LINES
            .records(&self.text.as_bytes()[start..])
            .flatten();
        lines.map(move |line| start + line.start..start + line.end)
    }

    fn after(&self, line: &Range<usize>) -> usize {
        after_line_ending(self.text.as_bytes(), line.end)
    }

    fn show(&self, line: &Range<usize>) -> String {
        let number = 1 + count_lines(&self.text.as_bytes()[..line.start]);
        format!("line {number}, '{:.60}',", &self.text[line.clone()])
    }
}

impl Reading<'_> {
    fn width(&self, record: usize) -> usize {
        self.records
            .get(record)
            .map_or(0, |record| record.fields.len())
    }

    /// Whether the records from this one on have one width.
    fn is_even(&self, first: usize) -> bool {
        (first..self.records.len()).all(|record| self.width(record) == self.width(first))
    }

    /// How many of the first records have nothing after their first field.
    fn lone_fields(&self) -> usize {
        let is_lone =
            |record: &&Record| record.fields[1..].iter().all(|field| field.text.is_empty());
        self.records.iter().take_while(is_lone).count()
    }
}

impl Record<'_> {
    fn is_quoted(&self) -> bool {
        self.fields.iter().all(|field| field.is_quoted)
    }
}
