//! Printing a result. Every format but the table prints its rows as they come.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, LargeStringArray, RecordBatch};
use datafusion::arrow::json::writer::{JsonArray, LineDelimited};
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::arrow::util::pretty::pretty_format_batches_with_options;
use datafusion::arrow::{csv, json};
use datafusion::error::Result;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::spill::get_record_batch_memory_size;
use futures::TryStreamExt;

use crate::printing::Format;
use crate::progress::Progress;

/// Prints all rows of `batches` in a text `format`, and returns their number.
pub(crate) async fn stream(
    mut batches: SendableRecordBatchStream,
    format: Format,
    progress: &Progress,
) -> Result<usize> {
    let (schema, mut rows) = (batches.schema(), 0);
    let json = || json::WriterBuilder::new().with_explicit_nulls(true);
    let mut array = json().build::<_, JsonArray>(Vec::new());
    let mut print = |batch: &RecordBatch, is_first: bool| -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        match format {
            Format::Jsonl => json().build::<_, LineDelimited>(&mut out).write(batch)?,
            Format::Json => {
                array.write(batch)?;
                out.write_all(&std::mem::take(array.get_mut()))?;
            }
            _ => {
                let delimiter = if format == Format::Tsv { b'\t' } else { b',' };
                let writer = csv::WriterBuilder::new()
                    .with_header(is_first)
                    .with_delimiter(delimiter);
                writer.build(&mut out).write(&flatten(batch)?)?;
            }
        }
        Ok(out.flush()?)
    };
    // A statement such as CREATE has no columns, and so not even an empty result.
    let has_columns = !schema.fields().is_empty();
    while let Some(batch) = batches.try_next().await? {
        if has_columns && batch.num_rows() > 0 {
            progress.make_way();
            print(&batch, rows == 0)?;
        }
        rows += batch.num_rows();
    }
    progress.finish();
    if has_columns && rows == 0 {
        print(&RecordBatch::new_empty(schema), true)?;
    }
    if has_columns && format == Format::Json {
        array.finish()?;
        io::stdout().write_all(&[array.into_inner(), vec![b'\n']].concat())?;
    }
    Ok(rows)
}

/// Prints the first `shown` rows of `batches` as a table, and returns the number of all rows.
pub(crate) async fn table(
    mut batches: SendableRecordBatchStream,
    shown: usize,
    task: &TaskContext,
    progress: &Progress,
) -> Result<usize> {
    let reservation = MemoryConsumer::new("the table to print").register(task.memory_pool());
    let (mut kept, mut rows) = (Vec::new(), 0);
    while let Some(batch) = batches.try_next().await? {
        if rows < shown && batch.num_rows() > 0 {
            reservation.try_grow(get_record_batch_memory_size(&batch))?;
            kept.push(batch.slice(0, batch.num_rows().min(shown - rows)));
        }
        rows += batch.num_rows();
    }
    progress.finish();
    if batches.schema().fields().is_empty() || shown == 0 {
        return Ok(rows);
    }
    if kept.is_empty() {
        kept.push(RecordBatch::new_empty(batches.schema()));
    }
    let options = FormatOptions::try_from(&task.session_config().options().format)?;
    let mut table = pretty_format_batches_with_options(&kept, &options)?.to_string();
    if let Some(last_line) = table.rfind('\n').filter(|_| rows > shown) {
        let padding = (table.len() - last_line).saturating_sub("\n| .|".len());
        let dots = format!("\n| .{}|", " ".repeat(padding));
        table.insert_str(last_line, &dots.repeat(3));
    }
    writeln!(io::stdout(), "{table}")?;
    Ok(rows)
}

/// `batch` with its nested columns as text, since Arrow's CSV writer refuses them.
fn flatten(batch: &RecordBatch) -> Result<RecordBatch> {
    let schema = batch.schema();
    let columns = schema
        .fields()
        .iter()
        .zip(batch.columns())
        .map(|(field, column)| {
            let column = if column.data_type().is_nested() {
                as_text(column)?
            } else {
                Arc::clone(column)
            };
            Ok((field.name(), column, true))
        });
    Ok(RecordBatch::try_from_iter_with_nullable(
        columns.collect::<Result<Vec<_>>>()?,
    )?)
}

fn as_text(column: &ArrayRef) -> Result<ArrayRef> {
    let formatter = ArrayFormatter::try_new(column, &FormatOptions::new().with_null("NULL"))?;
    let text = |row| {
        column
            .is_valid(row)
            .then(|| formatter.value(row).try_to_string())
            .transpose()
    };
    Ok(Arc::new(
        (0..column.len())
            .map(text)
            .collect::<Result<LargeStringArray, _>>()?,
    ))
}
