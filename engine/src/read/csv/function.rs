//! `read_csv`, which is also behind `FROM 'file.csv'`.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::{Result, ScalarValue, internal_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion_ragged::internal::{
    Demand, Help, KernelContext, Kind, Operator, Options, Parameter, TableFunction,
};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};

use super::chunks::Chunk;
use super::columns::{NUMERALS, STRAY, check_still_fit, columns, header};
use super::file::CsvFile;
use super::file_name::FILE_NAME;
use super::options::CsvOptions;
use super::parse::parse;
use crate::files::source::TextFile;

pub(crate) static READ_CSV: TableFunction = TableFunction {
    help: Help {
        name: "read_csv",
        description: "The rows of a delimited text file of any name. What is not given is detected, and \
            each column's type fits all of its values.",
        parameters: &[
            Parameter::new(
                "path",
                Kind::Path,
                "A path, a pattern such as 'day_*.csv', a URL, or a pipe.",
            ),
            Parameter::new(
                "delim",
                Kind::Text,
                r"The character between fields; '\t' for a tab.",
            ),
            Parameter::new(
                "header",
                Kind::Boolean,
                "Whether the first row names the columns.",
            ),
            Parameter::new(
                "skip",
                Kind::Integer { most: 10_000 },
                "The lines to leave out at the start.",
            ),
            Parameter::new(
                "quote",
                Kind::Text,
                "The character around a field: '\"' by default, or '' for none.",
            ),
            Parameter::new(
                "comment",
                Kind::Text,
                "Lines that start with this character are left out; '' for none.",
            ),
            Parameter::new(
                "nullstr",
                Kind::Text,
                "The text that stands for NULL, as an empty field does.",
            ),
            Parameter::new(
                "all_varchar",
                Kind::Boolean,
                "Whether to read every column as text.",
            ),
        ],
        required: 1,
        advice: &[],
        example: "SELECT * FROM read_csv('edges.txt', delim => ';');",
    },
    prepare: |options| {
        let (given, options) = (CsvOptions::try_new(options)?, options.clone());
        Ok(Box::new(|_| {
            let Some((fields, width)) = columns(&options) else {
                return internal_err!("read_csv does not know its columns");
            };
            let schema = Arc::new(Schema::new(fields));
            Ok(Arc::new(ReadCsv {
                given,
                options,
                schema,
                width,
            }))
        }))
    },
};

#[derive(Debug)]
struct ReadCsv {
    given: CsvOptions,
    options: Options,
    schema: SchemaRef,
    /// How many of the first columns are in the files.
    width: usize,
}

/// Where a column's values come from, for one file.
enum Source {
    /// The field at this position.
    Field(usize),
    /// The file's name, or a folder's.
    Constant(ScalarValue),
}

impl ReadCsv {
    /// What the files' headers call the table's columns. Declared columns follow the first header.
    async fn header(&self, files: &[TextFile]) -> Result<Vec<String>> {
        if let Some(names) = header(&self.options) {
            return Ok(names);
        }
        let declared = Vec::from_iter(
            self.schema.fields()[..self.width]
                .iter()
                .map(|field| field.name().clone()),
        );
        for file in files {
            let header = CsvFile::open(file, &self.given, &declared).await?.0.header;
            if let Some(header) = header.filter(|header| header.len() == self.width) {
                return Ok(header);
            }
        }
        Ok(declared)
    }

    async fn read(
        &self,
        stored: TextFile,
        names: &[String],
        demand: &Demand,
        context: &KernelContext,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let (file, chunks) = CsvFile::open(&stored, &self.given, names).await?;
        let positions = file.positions(names)?;
        let sources = demand.columns.iter().map(|column| {
            let field = self.schema.field(*column);
            Ok(match positions.get(*column) {
                Some(position) => Source::Field(*position),
                None if field.name() == FILE_NAME => {
                    Source::Constant(stored.listed.meta.location.as_ref().into())
                }
                None => Source::Constant(stored.listed.partition_value(field)?),
            })
        });
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let (schema, batch_size) = (
            Arc::new(self.schema.project(&demand.columns)?),
            context.batch_size(),
        );
        let parsed = chunks.map(context, move |chunk| {
            let rows = parse_chunk(&file, chunk, &schema, &sources)?;
            let starts = (0..rows.num_rows()).step_by(batch_size);
            let slice = move |start| Ok(rows.slice(start, batch_size.min(rows.num_rows() - start)));
            Ok(stream::iter(starts.map(slice)))
        });
        Ok(parsed.try_flatten().boxed())
    }
}

fn parse_chunk(
    file: &CsvFile,
    chunk: &Chunk,
    schema: &SchemaRef,
    sources: &[Source],
) -> Result<RecordBatch> {
    let grid = file.split(chunk)?;
    let columns = schema
        .fields()
        .iter()
        .zip(sources)
        .map(|(field, source)| match source {
            Source::Constant(value) => value.to_array_of_size(grid.rows()),
            Source::Field(position) => {
                let values = grid.column(*position).map(|field| file.given.value(field));
                parse(values, field.data_type()).map_err(|row| {
                    let value = grid.column(*position).nth(row).unwrap_or_default();
                    let fault = format!(
                        "has '{value:.40}' for `{}`, which is {}",
                        field.name(),
                        field.data_type()
                    );
                    file.fault(file.line_of(chunk, row), &fault)
                })
            }
        });
    let columns = columns.collect::<Result<Vec<ArrayRef>>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(grid.rows()));
    Ok(RecordBatch::try_new_with_options(
        Arc::clone(schema),
        columns,
        &options,
    )?)
}

impl Operator for ReadCsv {
    fn name(&self) -> &'static str {
        "ReadCsvExec"
    }

    fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    fn ordering(&self) -> &'static [&'static str] {
        &[]
    }

    fn holds_numerals(&self, column: &str) -> bool {
        self.options.value(&format!("{NUMERALS}{column}")).is_some()
    }

    fn explain_type(&self, column: &str) -> Option<String> {
        let stray = self.options.text(&format!("{STRAY}{column}"))?;
        Some(format!("`{column}` is text because of {stray}"))
    }

    fn run(
        self: Arc<Self>,
        _: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let read = async move {
            let files = TextFile::list(&self.options, &context.task).await?;
            check_still_fit(&self.options, &files, &context.task).await?;
            let shared = Arc::new((self.header(&files).await?, self, demand, context));
            let each = stream::iter(files).then(move |file| {
                let shared = Arc::clone(&shared);
                async move {
                    let (names, operator, demand, context) = shared.as_ref();
                    operator.read(file, names, demand, context).await
                }
            });
            Ok(each.try_flatten())
        };
        read.try_flatten_stream().boxed()
    }
}
