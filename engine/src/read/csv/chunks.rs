//! Cutting a file into chunks of whole records, which can be parsed apart.

use std::io::Read;
use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use datafusion::common::Result;
use datafusion_ragged::internal::KernelContext;
use futures::{Stream, TryStreamExt, stream};
use memchr::{memchr, memrchr};

use super::records::{Syntax, after_line_ending, count_lines};
use crate::files::listing::unreadable;

/// The bytes that are read at once.
pub(super) const CHUNK: usize = 1 << 20;

/// A longer record is far more likely to be a quote that was left open.
const LONGEST_RECORD: usize = 1 << 26;

/// Whole records.
pub(super) struct Chunk {
    pub(super) text: Vec<u8>,
    /// The line of the file that it starts on, from 1.
    first_line: usize,
}

impl Chunk {
    /// The line of the file that holds `text[at]`.
    pub(super) fn line_at(&self, at: usize) -> usize {
        self.first_line + count_lines(&self.text[..at])
    }
}

pub(super) struct Chunks {
    pub(super) name: String,
    pub(super) syntax: Syntax,
    /// `None` once it has ended or failed.
    pub(super) reader: Option<Box<dyn Read + Send>>,
    /// Read, and not yet part of a chunk.
    pub(super) rest: Vec<u8>,
    /// The line that `rest` starts on.
    pub(super) line: usize,
}

impl Chunks {
    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let Some(mut reader) = self.reader.take() else {
            return Ok(None);
        };
        let mut text = std::mem::take(&mut self.rest);
        // As much again as is left over, so that a long record is not scanned once for each chunk.
        let wanted = CHUNK.max(text.len());
        text.reserve(wanted);
        let read = reader.by_ref().take(wanted as u64).read_to_end(&mut text);
        let is_last = read.map_err(|error| unreadable(&self.name, error))? < wanted;
        let (end, open_quote) = self.whole_records(&text, is_last);
        let first_line = self.line;
        let mut chunk = Chunk { text, first_line };
        if chunk.text.len() - end > if is_last { 0 } else { LONGEST_RECORD } {
            let fault = match open_quote {
                Some(_) => {
                    "opens a quote that is never closed. If each line is one entry, use read_lines(path); \
                    if quotes mean nothing, use read_csv(path, quote => '')"
                }
                None => "is past the limit of 64 MiB for one record",
            };
            let line = chunk.line_at(open_quote.unwrap_or(end));
            return Err(unreadable(&self.name, format!("line {line} {fault}")));
        }
        (self.line, self.rest) = (chunk.line_at(end), chunk.text.split_off(end));
        self.reader = (!is_last).then_some(reader);
        Ok(Some(chunk))
    }

    /// Where the whole records of `text` end, and where a quote opens that it does not close.
    fn whole_records(&self, text: &[u8], is_last: bool) -> (usize, Option<usize>) {
        // With no quote, any line feed ends a record.
        if text.len() <= LONGEST_RECORD
            && self
                .syntax
                .quote
                .is_none_or(|quote| memchr(quote, text).is_none())
            && let Some(last) = memrchr(b'\n', text)
        {
            return (if is_last { text.len() } else { last + 1 }, None);
        }
        let mut end = 0;
        for record in self.syntax.records(text) {
            match record {
                // What follows in the file may belong to this record, or to its line ending.
                Ok(record) if !is_last && record.end + 1 >= text.len() => break,
                Ok(record) if record.len() > LONGEST_RECORD => break,
                Ok(record) => end = after_line_ending(text, record.end),
                Err(at) => return (end, Some(at)),
            }
        }
        (end, None)
    }

    /// The result of `work` on each chunk, in order. One thread reads, and all of them work.
    pub(super) fn map<T: Send + 'static, W: Fn(&Chunk) -> Result<T> + Send + Sync + 'static>(
        self,
        context: &KernelContext,
        work: W,
    ) -> impl Stream<Item = Result<T>> + use<T, W> {
        let external = |error| ArrowError::ExternalError(Box::new(error));
        let (reading, working, work) = (context.clone(), context.clone(), Arc::new(work));
        let read = stream::try_unfold(self, move |mut chunks| {
            let context = reading.clone();
            let next = move || Ok(chunks.next_chunk().map_err(external)?.zip(Some(chunks)));
            async move { context.offload(next).await }
        });
        let started = read.map_ok(move |chunk| {
            let (context, work) = (working.clone(), Arc::clone(&work));
            async move {
                context
                    .offload(move || work(&chunk).map_err(external))
                    .await
            }
        });
        started.try_buffered(2 * context.threads())
    }
}
