//! Cutting a file into blocks of whole records, which can be parsed apart.

use std::io::Read;
use std::ops::Range;

use datafusion::common::Result;
use memchr::{memchr, memchr2, memchr3};

use crate::files::source::unreadable;

/// The bytes that are read at once.
pub(super) const BLOCK: usize = 1 << 20;

/// A longer record is far more likely to be a quote that was left open.
const LONGEST_RECORD: usize = 1 << 26;

/// The characters that give a file its shape.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quote: Option<u8>,
    pub(super) comment: Option<u8>,
}

impl Syntax {
    /// The length of the record at the start of `text`, without its line ending. `Err` is the
    /// position of a quote that is still open at the end.
    fn record_len(self, text: &[u8]) -> Result<usize, usize> {
        let Some(quote) = self.quote.filter(|_| text.first() != self.comment.as_ref()) else {
            return Ok(memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        };
        let mut at = 0;
        while let Some(found) = memchr3(b'\n', b'\r', quote, &text[at..]).map(|i| at + i) {
            if text[found] != quote {
                return Ok(found);
            }
            at = found + 1;
            // A quote opens only at the start of a field. Within, two in a row stand for one.
            let mut is_open = found == 0 || text[found - 1] == self.delimiter;
            while is_open {
                at += memchr(quote, &text[at..]).ok_or(found)? + 1;
                is_open = text.get(at) == Some(&quote);
                at += usize::from(is_open);
            }
        }
        Ok(text.len())
    }

    /// Where each record of `text` lies, blank lines and comments included.
    pub(super) fn records(self, text: &[u8]) -> impl Iterator<Item = Result<Range<usize>, usize>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
            let record = self
                .record_len(rest)
                .map(|len| start..start + len)
                .map_err(|open| start + open);
            start = record
                .as_ref()
                .map_or(text.len(), |record| after_line_ending(text, record.end));
            Some(record)
        })
    }

    pub(super) fn holds_data(self, record: &[u8]) -> bool {
        let is_space =
            |byte: &u8| matches!(byte, b' ' | b'\t') && (*byte == b' ' || *byte != self.delimiter);
        !record.iter().all(is_space) && record.first() != self.comment.as_ref()
    }
}

pub(super) fn after_line_ending(text: &[u8], end: usize) -> usize {
    text.len()
        .min(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// Whole records, in which a comment or a line of spaces has become empty lines.
pub(super) struct Block {
    pub(super) text: Vec<u8>,
    /// The line of the file that it starts on, from 1.
    first_line: usize,
    /// Where each comment or line of spaces lay, whose bytes now only pad the text.
    padding: Vec<Range<usize>>,
    pub(super) records: usize,
}

impl Block {
    /// The line of the file that holds `text[at]`.
    pub(super) fn line_at(&self, at: usize) -> usize {
        let padding = self.padding.iter().filter(|padding| padding.start < at);
        let before = &self.text[..at];
        let feeds =
            memchr::memchr_iter(b'\n', before).count() - padding.map(Range::len).sum::<usize>();
        let lone_returns =
            memchr::memchr_iter(b'\r', before).filter(|i| self.text.get(i + 1) != Some(&b'\n'));
        self.first_line + feeds + lone_returns.count()
    }
}

pub(super) struct Blocks {
    name: String,
    syntax: Syntax,
    /// `None` once it has ended or failed.
    reader: Option<Box<dyn Read + Send>>,
    /// Read, and not yet part of a block.
    rest: Vec<u8>,
    line: usize,
}

impl Blocks {
    /// The records of `start`, which is on `line`, and then those of `reader`.
    pub(super) fn new(
        name: &str,
        syntax: Syntax,
        start: Vec<u8>,
        line: usize,
        reader: Box<dyn Read + Send>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            syntax,
            reader: Some(reader),
            rest: start,
            line,
        }
    }

    fn next_block(&mut self, mut reader: Box<dyn Read + Send>) -> Result<Block> {
        let mut text = std::mem::take(&mut self.rest);
        // As much again as is left over, so that a long record is not scanned once for each block.
        let wanted = BLOCK.max(text.len());
        text.reserve(wanted);
        let read = reader.by_ref().take(wanted as u64).read_to_end(&mut text);
        let is_last = read.map_err(|error| unreadable(&self.name, error))? < wanted;
        let (mut end, mut records, mut padding, mut open_quote) = (0, 0, Vec::new(), None);
        for record in self.syntax.records(&text) {
            match record {
                // What follows in the file may belong to this record, or to its line ending.
                Ok(record) if !is_last && record.end + 1 >= text.len() => break,
                Ok(record) if record.len() > LONGEST_RECORD => break,
                Ok(record) => {
                    end = after_line_ending(&text, record.end);
                    match self.syntax.holds_data(&text[record.clone()]) {
                        true => records += 1,
                        false if record.is_empty() => {}
                        false => padding.push(record),
                    }
                }
                Err(at) => open_quote = Some(at),
            }
        }
        padding
            .iter()
            .for_each(|record| text[record.clone()].fill(b'\n'));
        let mut block = Block {
            text,
            first_line: self.line,
            padding,
            records,
        };
        if block.text.len() - end > if is_last { 0 } else { LONGEST_RECORD } {
            let fault = match open_quote {
                Some(_) => {
                    "opens a quote that is never closed. If each line is one entry, use read_lines(path); \
                    if quotes mean nothing, use read_csv(path, quote => '')"
                }
                None => "is past the limit of 64 MiB for one record",
            };
            return Err(unreadable(
                &self.name,
                format!("line {} {fault}", block.line_at(open_quote.unwrap_or(end))),
            ));
        }
        (self.line, self.rest) = (block.line_at(end), block.text.split_off(end));
        self.reader = (!is_last).then_some(reader);
        Ok(block)
    }
}

impl Iterator for Blocks {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        let reader = self.reader.take()?;
        Some(self.next_block(reader))
    }
}
