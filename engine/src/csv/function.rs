//! `read_csv`, which is also behind `FROM 'file.csv'`.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef};
use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, ScalarValue, internal_err};
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion_ragged::internal::{
    Demand, Help, KernelContext, Kind, Operator, Options, Parameter, TableFunction,
};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryFutureExt, TryStreamExt};

use super::blocks::{Block, Blocks};
use super::dialect::{Given, text_columns};
use super::file::CsvFile;
use super::types::Seen;
use crate::files::source::TextFile;

/// The option that holds the table's columns, as the type of an empty list of structs.
const COLUMNS: &str = "_columns";
/// The option that holds the header from which they were inferred, unless they were declared.
const NAMES: &str = "_header";
/// The option that holds the names of the inferred columns whose values are all digits.
const NUMERALS: &str = "_numerals";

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
                "Lines that start with this character are left out.",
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
        let (given, options) = (Given::try_new(options)?, options.clone());
        Ok(Box::new(|_| {
            let Some(ScalarValue::List(columns)) = options.value(COLUMNS) else {
                return internal_err!("read_csv does not know its columns");
            };
            let fields = match columns.value_type() {
                DataType::Struct(fields) => fields,
                _ => Fields::empty(),
            };
            Ok(Arc::new(ReadCsv {
                schema: Arc::new(Schema::new(fields)),
                given,
                options,
            }))
        }))
    },
};

pub(super) fn set_columns(options: &mut Options, fields: Fields) {
    let row = if fields.is_empty() {
        DataType::Null
    } else {
        DataType::Struct(fields)
    };
    options.0.insert(
        COLUMNS.to_owned(),
        ScalarValue::List(ScalarValue::new_list_nullable(&[], &row)),
    );
}

/// Reads all of a call's files, and sets its columns.
pub(crate) async fn infer_columns(options: &mut Options, state: &SessionState) -> Result<()> {
    let context = KernelContext::new(
        "read_csv",
        state.task_ctx(),
        &ExecutionPlanMetricsSet::new(),
    );
    let (given, all_text) = (
        Given::try_new(options)?,
        options.boolean("all_varchar") == Some(true),
    );
    let (mut names, mut seen) = (Vec::new(), Vec::new());
    for file in TextFile::list(options, state.runtime_env()).await? {
        let (file, mut blocks) = CsvFile::open(&file, &given).await?;
        if file.column_count == 0 {
            // It is empty, or else starts with an open quote, which its blocks will report.
            blocks.try_for_each(|block| block.map(drop))?;
            continue;
        }
        if names.is_empty() {
            (names, seen) = (
                column_names(&file),
                vec![Seen::default(); file.column_count],
            );
        }
        let (positions, table) = (file.positions(&names)?, text_columns(names.len()));
        if all_text {
            continue;
        }
        let mut found = std::pin::pin!(on_all_threads(blocks, &context, move |block| {
            let rows = file.parse(
                block,
                &table,
                &positions,
                &Vec::from_iter(0..positions.len()),
            )?;
            Ok(Vec::from_iter(rows.columns().iter().map(|column| {
                Seen::of(column.as_string::<i32>().iter().flatten())
            })))
        }));
        while let Some(found) = found.try_next().await? {
            seen.iter_mut()
                .zip(found)
                .for_each(|(seen, found)| *seen = seen.union(found));
        }
    }
    let fields = names
        .iter()
        .zip(&seen)
        .enumerate()
        .map(|(i, (name, seen))| {
            // A spreadsheet pads its header with empty cells, and a table's names must differ.
            let name = if names[..i].contains(name) {
                format!("{name}_{}", i + 1)
            } else {
                name.clone()
            };
            Field::new(
                name,
                if all_text {
                    DataType::Utf8
                } else {
                    seen.data_type()
                },
                true,
            )
        });
    let fields = Fields::from_iter(fields);
    let numerals = fields
        .iter()
        .zip(&seen)
        .filter(|(_, seen)| seen.is_digits());
    let numerals = Vec::from_iter(numerals.map(|(field, _)| field.name().as_str()));
    options
        .0
        .insert(NUMERALS.to_owned(), numerals.join("\0").into());
    set_columns(options, fields);
    options.0.insert(NAMES.to_owned(), names.join("\0").into());
    Ok(())
}

fn column_names(file: &CsvFile) -> Vec<String> {
    let numbered = || {
        (1..=file.column_count)
            .map(|i| format!("column_{i}"))
            .collect()
    };
    file.header.clone().unwrap_or_else(numbered)
}

/// The result of `work` on each block, in order.
fn on_all_threads<T: Send + 'static, W: Fn(&Block) -> Result<T> + Send + Sync + 'static>(
    blocks: Blocks,
    context: &KernelContext,
    work: W,
) -> impl Stream<Item = Result<T>> + use<T, W> {
    let external = |error| ArrowError::ExternalError(Box::new(error));
    let (reading, working, work) = (context.clone(), context.clone(), Arc::new(work));
    let read = stream::try_unfold(blocks, move |mut blocks| {
        let context = reading.clone();
        async move {
            context
                .offload(move || {
                    Ok(blocks
                        .next()
                        .transpose()
                        .map_err(external)?
                        .map(|block| (block, blocks)))
                })
                .await
        }
    });
    let started = read.map_ok(move |block| {
        let (context, work) = (working.clone(), Arc::clone(&work));
        async move {
            context
                .offload(move || work(&block).map_err(external))
                .await
        }
    });
    started.try_buffered(2 * context.threads())
}

#[derive(Debug)]
struct ReadCsv {
    given: Given,
    options: Options,
    schema: SchemaRef,
}

impl ReadCsv {
    /// What the files' headers call the table's columns.
    async fn header(&self, files: &[TextFile]) -> Result<Vec<String>> {
        if let Some(names) = self.options.text(NAMES) {
            return Ok(names
                .split('\0')
                .take(self.schema.fields().len())
                .map(str::to_owned)
                .collect());
        }
        for file in files {
            let header = CsvFile::open(file, &self.given).await?.0.header;
            if let Some(header) = header.filter(|header| header.len() == self.schema.fields().len())
            {
                return Ok(header);
            }
        }
        Ok(self
            .schema
            .fields()
            .iter()
            .map(|field| field.name().clone())
            .collect())
    }

    async fn read(
        &self,
        file: TextFile,
        names: &[String],
        demand: &Demand,
        context: &KernelContext,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let (file, blocks) = CsvFile::open(&file, &self.given).await?;
        let positions = if file.column_count == 0 {
            Vec::from_iter(0..names.len())
        } else {
            file.positions(names)?
        };
        let (table, wanted, batch_size) =
            (self.schema(), demand.columns.clone(), context.batch_size());
        let parsed = on_all_threads(blocks, context, move |block| {
            let rows = file.parse(block, &table, &positions, &wanted)?;
            let starts = (0..rows.num_rows()).step_by(batch_size);
            Ok(stream::iter(starts.map(move |start| {
                Ok(rows.slice(start, batch_size.min(rows.num_rows() - start)))
            })))
        });
        Ok(parsed.try_flatten().boxed())
    }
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
        let names = self.options.text(NUMERALS).unwrap_or_default();
        names.split_terminator('\0').any(|name| name == column)
    }

    fn run(
        self: Arc<Self>,
        _: Vec<SendableRecordBatchStream>,
        demand: Demand,
        context: KernelContext,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let read = async move {
            let files = TextFile::list(&self.options, &context.task.runtime_env()).await?;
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
