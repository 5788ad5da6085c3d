//! Splitting text into records, and records into fields.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3};

/// The characters that give a file its shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    /// Whether spaces after a delimiter belong to it, and not to the next field.
    pub(super) is_padded: bool,
    pub(super) quote: Option<u8>,
    pub(super) comment: Option<u8>,
}

/// One field, without its quotes.
#[derive(Clone, Debug)]
pub(super) struct Field<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) is_quoted: bool,
}

impl Syntax {
    /// Each line is a record.
    pub(super) const LINES: Self = Self {
        delimiter: b',',
        is_padded: false,
        quote: None,
        comment: None,
    };

    /// Where each record of `text` lies, without its line ending. Blank lines and comments are among
    /// them. `Err` is the position of a quote that is still open at the end.
    pub(super) fn records(self, text: &[u8]) -> impl Iterator<Item = Result<Range<usize>, usize>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
            let record = match self.record_len(rest) {
                Ok(len) => Ok(start..start + len),
                Err(open) => Err(start + open),
            };
            start =
                (record.as_ref()).map_or(text.len(), |record| after_line_ending(text, record.end));
            Some(record)
        })
    }

    fn record_len(self, text: &[u8]) -> Result<usize, usize> {
        let Some(quote) = self.quote.filter(|_| text.first() != self.comment.as_ref()) else {
            return Ok(memchr2(b'\n', b'\r', text).unwrap_or(text.len()));
        };
        let mut at = 0;
        while let Some(found) = memchr3(b'\n', b'\r', quote, &text[at..]).map(|i| at + i) {
            if text[found] != quote {
                return Ok(found);
            }
            // A quote opens only at the start of a field.
            let is_padding =
                |byte: &&u8| self.is_padded && **byte == b' ' && self.delimiter != b' ';
            let before = text[..found].iter().rfind(|byte| !is_padding(byte));
            at = match before.is_none_or(|byte| *byte == self.delimiter) {
                true => found + quoted_len(&text[found..], quote).ok_or(found)?,
                false => found + 1,
            };
        }
        Ok(text.len())
    }

    /// Whether `record` is a row of a table of `width` columns, and no comment or blank line.
    pub(super) fn holds_data(self, record: &str, width: usize) -> bool {
        let is_space = |byte: u8| byte == b' ' || byte == b'\t' && self.delimiter != b'\t';
        match record.as_bytes().first() {
            None => false,
            first if first == self.comment.as_ref() => false,
            // With one column, a line of spaces could be a value.
            _ => width == 1 || !record.bytes().all(is_space),
        }
    }

    pub(super) fn fields(self, record: &str) -> impl Iterator<Item = Field<'_>> {
        let is_spaced = self.is_padded && self.delimiter == b' ';
        let mut rest = Some(if is_spaced {
            record.trim_end_matches(' ')
        } else {
            record
        });
        std::iter::from_fn(move || {
            let mut field = rest?;
            if self.is_padded {
                field = field.trim_start_matches(' ');
            }
            let bytes = field.as_bytes();
            let quote = self.quote.filter(|quote| bytes.first() == Some(quote));
            let quoted = quote
                .and_then(|quote| quoted_len(bytes, quote))
                .unwrap_or(0);
            let delimiter = bytes[quoted..]
                .iter()
                .position(|byte| *byte == self.delimiter);
            let end = delimiter.map_or(field.len(), |at| quoted + at);
            rest = delimiter.map(|_| &field[end + 1..]);
            let text = match quoted {
                0 => Cow::from(&field[..end]),
                _ => unquoted(&field[..1], &field[1..quoted - 1], &field[quoted..end]),
            };
            let is_quoted = quoted > 0;
            Some(Field { text, is_quoted })
        })
    }
}

/// The length of what `text` starts with, from its quote to the one that closes it. Within, two in a
/// row stand for one.
fn quoted_len(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    while text.get(at) == Some(&quote) {
        at += memchr(quote, &text[at + 1..])? + 2;
    }
    Some(at)
}

/// What follows the closing quote is kept, as other readers keep it.
fn unquoted<'a>(quote: &str, inside: &'a str, after: &str) -> Cow<'a, str> {
    match inside.contains(quote) || !after.is_empty() {
        true => Cow::from(inside.replace(&quote.repeat(2), quote) + after),
        false => Cow::from(inside),
    }
}

pub(super) fn after_line_ending(text: &[u8], end: usize) -> usize {
    (text.len()).min(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// How many lines end in `text`.
pub(super) fn count_lines(text: &[u8]) -> usize {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', text).count() + lone_returns.count()
}

/// The fields of many rows, with no allocation for each.
pub(super) struct Grid<'a> {
    /// The fields, with one byte after each.
    text: Cow<'a, str>,
    /// Where each starts, row after row, and then where one more would.
    starts: Vec<u32>,
    width: usize,
}

impl<'a> Grid<'a> {
    /// `Err` is the position of a record that has not `width` fields, and how many it has.
    pub(super) fn split(
        text: &'a str,
        syntax: Syntax,
        width: usize,
    ) -> Result<Self, (usize, usize)> {
        if let Some(starts) = plain_starts(text.as_bytes(), syntax, width) {
            let text = Cow::from(text);
            return Ok(Self {
                text,
                starts,
                width,
            });
        }
        let (mut fields, mut starts) = (String::with_capacity(text.len() + 1), vec![0]);
        for record in rows(text, syntax, width) {
            let before = starts.len();
            for field in syntax.fields(&text[record.clone()]) {
                fields.push_str(&field.text);
                fields.push('\n');
                starts.push(fields.len() as u32);
            }
            if starts.len() - before != width {
                return Err((record.start, starts.len() - before));
            }
        }
        let text = Cow::from(fields);
        Ok(Self {
            text,
            starts,
            width,
        })
    }

    pub(super) fn rows(&self) -> usize {
        (self.starts.len() - 1) / self.width.max(1)
    }

    pub(super) fn column(&self, column: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        let text = self.text.as_ref();
        (0..self.rows()).map(move |row| {
            let at = row * self.width + column;
            &text[self.starts[at] as usize..self.starts[at + 1] as usize - 1]
        })
    }
}

/// Where the records of `text` lie that are rows.
pub(super) fn rows(text: &str, syntax: Syntax, width: usize) -> impl Iterator<Item = Range<usize>> {
    let records = syntax.records(text.as_bytes()).map_while(Result::ok);
    records.filter(move |record| syntax.holds_data(&text[record.clone()], width))
}

/// The fields of `text` as they stand, if it has nothing but delimiters and line feeds to mind, and
/// each line is a row. That is most of any large file, and takes no step for each byte.
fn plain_starts(text: &[u8], syntax: Syntax, width: usize) -> Option<Vec<u32>> {
    let [quote, comment] = [syntax.quote, syntax.comment].map(|byte| byte.unwrap_or(b'\r'));
    if syntax.is_padded || width == 0 || memchr3(b'\r', quote, comment, text).is_some() {
        return None;
    }
    let count = |byte| memchr::memchr_iter(byte, text).count();
    let lines = count(b'\n');
    if count(syntax.delimiter) != lines * (width - 1) || !text.ends_with(b"\n") {
        return None;
    }
    let mut starts = Vec::with_capacity(lines * width + 1);
    starts.push(0);
    for (after, block) in (1..).step_by(64).zip(text.chunks(64)) {
        let mut ends = field_ends(block, syntax.delimiter);
        starts.extend((0..ends.count_ones()).map(|_| {
            let end = ends.trailing_zeros();
            ends &= ends - 1;
            after + end
        }));
    }
    let is_row = |row: usize| {
        let (start, end) = (starts[row * width], starts[(row + 1) * width] - 1);
        text[end as usize] == b'\n' && start < end
    };
    (0..lines).all(is_row).then_some(starts)
}

/// Bit `i` is set if `block[i]`, of at most 64, ends a field. The comparisons compile to vector code.
fn field_ends(block: &[u8], delimiter: u8) -> u64 {
    /// Multiplying by it gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; 64];
    for (flag, byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((*byte == delimiter) | (*byte == b'\n'));
    }
    let eights = flags.as_chunks().0.iter();
    let bits = eights.map(|eight| u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56);
    bits.rfold(0, |ends, bits| ends << 8 | bits)
}
