//! One open CSV file.

use std::io::Read;

use datafusion::common::{DataFusionError, Result};

use super::chunks::{CHUNK, Chunk, Chunks};
use super::detect::{Detector, Start};
use super::options::CsvOptions;
use super::records::{Grid, Syntax, count_lines, rows};
use crate::files::listing::unreadable;
use crate::files::names::{SPREADSHEET, extension};
use crate::files::source::{NOT_UTF8, TextFile};

/// What is needed to parse any chunk of one file.
pub(super) struct CsvFile {
    pub(super) name: String,
    pub(super) given: CsvOptions,
    syntax: Syntax,
    pub(super) header: Option<Vec<String>>,
    /// 0 if it is empty.
    pub(super) width: usize,
}

impl CsvFile {
    /// `names` are those of the table's columns, if they are known yet.
    pub(super) async fn open(
        file: &TextFile,
        given: &CsvOptions,
        names: &[String],
    ) -> Result<(Self, Chunks)> {
        let mut reader = file.open().await?;
        let (start, mut text) = read_start(&mut reader, &file.name, given, names)?;
        let chunks = Chunks {
            name: file.name.clone(),
            syntax: start.syntax,
            reader: Some(reader),
            line: 1 + count_lines(&text[..start.len]),
            rest: text.split_off(start.len),
        };
        let file = Self {
            name: file.name.clone(),
            given: given.clone(),
            syntax: start.syntax,
            header: start.header,
            width: start.width,
        };
        Ok((file, chunks))
    }

    /// For each of a table's columns, which have these `names`, its position in this file.
    pub(super) fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        let positions = match &self.header {
            Some(header) if header != names => (names.iter())
                .map(|name| header.iter().position(|own| own == name))
                .collect(),
            _ => Some(Vec::from_iter(0..names.len())),
        };
        let fits = self.width == names.len() || self.width == 0;
        positions.filter(|_| fits).ok_or_else(|| {
            let own = (self.header.as_ref())
                .map_or(format!("{} columns", self.width), |own| own.join(", "));
            let fault = format!("it has ({own}), but the table has ({})", names.join(", "));
            unreadable(&self.name, fault)
        })
    }

    pub(super) fn split<'a>(&self, chunk: &'a Chunk) -> Result<Grid<'a>> {
        let at_line = |at, fault: &str| self.fault(chunk.line_at(at), fault);
        let text =
            str::from_utf8(&chunk.text).map_err(|error| at_line(error.valid_up_to(), NOT_UTF8))?;
        Grid::split(text, self.syntax, self.width).map_err(|(at, got)| {
            let fault = format!(
                "has {got} fields, but the table has {}. read_csv(path, ...) takes delim, skip and comment \
                 to say how the file is laid out, and read_lines(path) gives each line whole",
                self.width
            );
            at_line(at, &fault)
        })
    }

    /// The line on which this `row` of `chunk` starts.
    pub(super) fn line_of(&self, chunk: &Chunk, row: usize) -> usize {
        let text = str::from_utf8(&chunk.text).unwrap_or_default();
        let record = rows(text, self.syntax, self.width).nth(row);
        chunk.line_at(record.unwrap_or_default().start)
    }

    pub(super) fn fault(&self, line: usize, fault: &str) -> DataFusionError {
        unreadable(&self.name, format!("line {line} {fault}"))
    }
}

/// The layout of the file called `name`, and the bytes that were read to find it.
pub(super) fn read_start(
    reader: impl Read,
    name: &str,
    given: &CsvOptions,
    names: &[String],
) -> Result<(Start, Vec<u8>)> {
    let mut bytes = Vec::new();
    let read = reader.take(CHUNK as u64).read_to_end(&mut bytes);
    let is_whole = read.map_err(|error| unreadable(name, error))? < CHUNK;
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(unreadable(name, SPREADSHEET));
    }
    let last_line = bytes.iter().rposition(|byte| b"\r\n".contains(byte));
    let lines = match last_line {
        _ if is_whole => &bytes[..],
        Some(end) => &bytes[..end],
        None => {
            return Err(unreadable(
                name,
                "line 1 is past the limit of 1 MiB for a first line",
            ));
        }
    };
    let not_utf8 = |at| {
        unreadable(
            name,
            format!("line {} {NOT_UTF8}", 1 + count_lines(&bytes[..at])),
        )
    };
    // UTF-16 with no mark has zeros where ASCII has none.
    if lines.iter().take(2).any(|byte| *byte == 0) {
        return Err(not_utf8(0));
    }
    let detector = Detector {
        text: str::from_utf8(lines).map_err(|error| not_utf8(error.valid_up_to()))?,
        usual: if extension(name).0 == "tsv" {
            b'\t'
        } else {
            b','
        },
        given,
        names,
    };
    let start = detector.detect().map_err(|fault| unreadable(name, fault))?;
    Ok((start, bytes))
}
