//! One open CSV file.

use std::io::Read;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{DataFusionError, Result};

use super::blocks::{BLOCK, Block, Blocks};
use super::dialect::{Dialect, Given, detect};
use crate::files::source::{NOT_UTF8, TextFile, unreadable};

/// What is needed to parse any block of one file.
pub(super) struct CsvFile {
    name: String,
    dialect: Dialect,
    pub(super) header: Option<Vec<String>>,
    pub(super) column_count: usize,
}

impl CsvFile {
    pub(super) async fn open(file: &TextFile, given: &Given) -> Result<(Self, Blocks)> {
        let (mut reader, mut text) = (file.open().await?, Vec::new());
        let read = reader
            .by_ref()
            .take(BLOCK as u64)
            .read_to_end(&mut text)
            .map_err(|error| file.fault(error))?;
        let last_line = text
            .iter()
            .rposition(|byte| b"\r\n".contains(byte))
            .filter(|_| read == BLOCK);
        let lines = &text[..last_line.unwrap_or(read)];
        let line_at = |at: usize| 1 + memchr::memchr_iter(b'\n', &text[..at]).count();
        if let Some(at) = str::from_utf8(lines)
            .err()
            .map(|error| error.valid_up_to())
            .or(memchr::memchr(0, &lines[..lines.len().min(2)]))
        {
            return Err(file.fault(format_args!("line {} {NOT_UTF8}", line_at(at))));
        }
        let start = detect(lines, given).map_err(|fault| file.fault(fault))?;
        let blocks = Blocks::new(
            &file.name,
            start.dialect.syntax,
            text[start.len..].to_vec(),
            line_at(start.len),
            reader,
        );
        let name = file.name.clone();
        Ok((
            Self {
                name,
                dialect: start.dialect,
                header: start.header,
                column_count: start.column_count,
            },
            blocks,
        ))
    }

    /// For each of a table's columns, which have these `names`, its position in this file.
    pub(super) fn positions(&self, names: &[String]) -> Result<Vec<usize>> {
        let in_step = Vec::from_iter(0..names.len());
        let positions = match &self.header {
            Some(header) if header != names => names
                .iter()
                .map(|name| header.iter().position(|own| own == name))
                .collect(),
            _ => Some(in_step),
        };
        positions
            .filter(|_| self.column_count == names.len())
            .ok_or_else(|| {
                let own = self
                    .header
                    .as_ref()
                    .map_or(format!("{} columns", self.column_count), |own| {
                        own.join(", ")
                    });
                unreadable(
                    &self.name,
                    format!("it has ({own}), but the table has ({})", names.join(", ")),
                )
            })
    }

    /// The `wanted` columns of `table`, all of whose columns lie at `positions` in this file.
    pub(super) fn parse(
        &self,
        block: &Block,
        table: &Schema,
        positions: &[usize],
        wanted: &[usize],
    ) -> Result<RecordBatch> {
        let mut fields = table.fields().to_vec();
        positions
            .iter()
            .zip(table.fields())
            .for_each(|(at, field)| fields[*at] = Arc::clone(field));
        let (schema, columns) = (
            Arc::new(Schema::new(fields)),
            Vec::from_iter(wanted.iter().map(|i| positions[*i])),
        );
        match self
            .dialect
            .parse(&block.text, block.records, &schema, columns.clone())
        {
            Ok(batch) => {
                Ok(batch.unwrap_or(RecordBatch::new_empty(Arc::new(table.project(wanted)?))))
            }
            Err(error) => Err(self.explain(error, block, &schema, &columns)),
        }
    }

    /// Arrow counts records within the block, so this finds the line that fails by itself.
    fn explain(
        &self,
        error: ArrowError,
        block: &Block,
        schema: &SchemaRef,
        columns: &[usize],
    ) -> DataFusionError {
        let records = self
            .dialect
            .syntax
            .records(&block.text)
            .flatten()
            .filter(|record| !record.is_empty());
        for record in records {
            let text = &block.text[record.clone()];
            let Err(error) = self.dialect.parse(text, 1, schema, columns.to_vec()) else {
                continue;
            };
            let (expected, got) = (schema.fields().len(), self.dialect.fields(text).len());
            let fault = match str::from_utf8(text) {
                Err(_) => NOT_UTF8.to_owned(),
                Ok(_) if got != expected => format!(
                    "has {got} fields, but the table has {expected}. read_csv(path, ...) takes delim, skip and \
                     comment to say how the file is laid out, and read_lines(path) gives each line whole"
                ),
                Ok(_) => format!("does not fit the columns' types: {error}"),
            };
            return unreadable(
                &self.name,
                format!("line {} {fault}", block.line_at(record.start)),
            );
        }
        unreadable(&self.name, error)
    }
}
