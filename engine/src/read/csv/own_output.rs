//! Making sure that a CSV file which `COPY` wrote reads back as it was written.
//!
//! A header such as `name,2023` looks like a row, and a column of `a;b` like two. Whether one misleads
//! is known only once the rows are written. Such a header is then put in quotes, which settles it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::Path;

use bytes::Bytes;
use datafusion::common::Result;
use datafusion_ragged::internal::Options;
use futures::{StreamExt, TryStreamExt, stream};

use super::chunks::CHUNK;
use super::file::read_start;
use super::options::CsvOptions;
use super::records::Syntax;
use crate::files::names::compression;

/// The `COPY` that wrote a file.
#[derive(Clone, Debug)]
pub(crate) struct WrittenCsv {
    /// The target's name, which may say that it has tabs.
    name: String,
    delimiter: u8,
    compression: Option<String>,
}

impl WrittenCsv {
    /// `None` if the `options` leave out the header or change the quoting, which a reader must then be told.
    pub(crate) fn new(name: &str, options: &HashMap<String, String>) -> Option<Self> {
        let option = |name| options.get(&format!("format.{name}")).map(String::as_str);
        let has_header =
            option("has_header").is_none_or(|value| value.eq_ignore_ascii_case("true"));
        let delimiter = match option("delimiter").unwrap_or(",").as_bytes() {
            [delimiter] if b",;\t|".contains(delimiter) => *delimiter,
            _ => return None,
        };
        (has_header && option("quote").or(option("escape")).is_none()).then(|| Self {
            name: name.to_owned(),
            delimiter,
            compression: option("compression").map(str::to_owned),
        })
    }

    pub(crate) async fn settle_header(&self, path: &Path) -> Result<()> {
        let compression = compression(self.compression.as_deref())?;
        let (mut rest, mut start) = (compression.convert_read(File::open(path)?)?, Vec::new());
        rest.by_ref().take(CHUNK as u64).read_to_end(&mut start)?;
        let written = Syntax {
            delimiter: self.delimiter,
            quote: Some(b'"'),
            ..Syntax::LINES
        };
        let Some(Ok(header)) = written.records(&start).next() else {
            return Ok(());
        };
        let names = String::from_utf8_lossy(&start[header.clone()]);
        let names = Vec::from_iter(written.fields(&names).map(|field| field.text.into_owned()));
        let found = read_start(
            &start[..],
            &self.name,
            &CsvOptions::try_new(&Options::default())?,
            &[],
        );
        if found.is_ok_and(|(found, _)| {
            found.header.as_ref() == Some(&names)
                && !found.syntax.is_padded
                && found.len <= header.end + 2
        }) {
            return Ok(());
        }
        let quoted = Vec::from_iter(
            names
                .iter()
                .map(|name| format!("\"{}\"", name.replace('"', "\"\""))),
        );
        let quoted = quoted.join(&char::from(self.delimiter).to_string());
        let mut text = Cursor::new([quoted.as_bytes(), &start[header.end..]].concat()).chain(rest);
        let chunks = std::iter::from_fn(move || {
            let mut chunk = Vec::new();
            let read = text.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
            read.map(|len| (len > 0).then(|| Bytes::from(chunk)))
                .map_err(Into::into)
                .transpose()
        });
        let mut stored = compression.convert_to_compress_stream(stream::iter(chunks).boxed())?;
        let copy = path.with_extension("quoted");
        let mut file = File::create(&copy)?;
        while let Some(chunk) = stored.try_next().await? {
            std::io::Write::write_all(&mut file, &chunk)?;
        }
        Ok(fs::rename(copy, path)?)
    }
}
