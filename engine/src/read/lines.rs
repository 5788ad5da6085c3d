//! `read_lines`.

use std::io::{BufRead, BufReader};
use std::sync::Arc;

use datafusion::arrow::array::{Int64Array, RecordBatch, StringViewBuilder};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion_ragged::internal::{
    Demand, Help, KernelContext, Kind, Operator, Options, Parameter, TableFunction,
};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};

use crate::files::listing::unreadable;
use crate::files::source::{NOT_UTF8, TextFile};

pub(crate) static READ_LINES: TableFunction = TableFunction {
    help: Help {
        name: "read_lines",
        description: "Each line of a text file as it stands, without its line ending: value, idx \
            (0-based). A quote, a comma or an empty line is an entry like any other.",
        parameters: &[Parameter::new(
            "path",
            Kind::Path,
            "The path or URL of one file, which may be compressed.",
        )],
        required: 1,
        advice: &[],
        example: "SELECT * FROM read_lines('vocab.txt');",
    },
    prepare: |options| {
        let operator = ReadLines(options.clone());
        Ok(Box::new(|_| Ok(Arc::new(operator))))
    },
};

#[derive(Debug)]
struct ReadLines(Options);

impl Operator for ReadLines {
    fn name(&self) -> &'static str {
        "ReadLinesExec"
    }

    fn schema(&self) -> SchemaRef {
        let fields = [("value", DataType::Utf8View), ("idx", DataType::Int64)];
        Arc::new(Schema::new(
            fields
                .map(|(name, data_type)| Field::new(name, data_type, false))
                .to_vec(),
        ))
    }

    fn ordering(&self) -> &'static [&'static str] {
        &["idx"]
    }

    fn run(
        self: Arc<Self>,
        _: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let read = async move {
            let files = TextFile::list(&self.0, &context.task).await?;
            let [file] = <[_; 1]>::try_from(files).map_err(|files| {
                let fault = format!("read_lines takes one file, and this is {}", files.len());
                unreadable(self.0.text("path").unwrap_or_default(), fault)
            })?;
            let (mut reader, batch_size) =
                (BufReader::new(file.open().await?), context.batch_size());
            let (mut line, mut idx) = (Vec::new(), 0);
            let mut next_batch = move || -> Result<Option<RecordBatch>> {
                let (mut values, first) = (StringViewBuilder::new(), idx);
                for _ in 0..batch_size {
                    line.clear();
                    if reader
                        .read_until(b'\n', &mut line)
                        .map_err(|error| file.fault(error))?
                        == 0
                    {
                        break;
                    }
                    idx += 1;
                    let text = str::from_utf8(&line)
                        .map_err(|_| file.fault(format_args!("line {idx} {NOT_UTF8}")))?;
                    if idx == 1 && !text.ends_with('\n') && text.trim_end().contains('\r') {
                        return Err(file.fault(
                            "its lines end with CR alone. Save it with LF or CRLF line endings",
                        ));
                    }
                    values.try_append_value(text.lines().next().unwrap_or_default())?;
                }
                let columns = vec![
                    Arc::new(values.finish()) as _,
                    Arc::new(Int64Array::from_iter_values(first..idx)) as _,
                ];
                let batch =
                    RecordBatch::try_new(self.schema(), columns)?.project(&demand.columns)?;
                Ok((idx > first).then_some(batch))
            };
            let batches = std::iter::from_fn(move || {
                next_batch()
                    .map_err(|e| ArrowError::ExternalError(e.into()))
                    .transpose()
            });
            Ok(context.stream_from(vec![batches]))
        };
        read.try_flatten_stream().boxed()
    }
}
