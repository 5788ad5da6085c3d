//! A table's columns, from all of its files.
//!
//! Planning finds them, and keeps them among the call's options, since those travel to a cluster.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::{Result, ScalarValue};
use datafusion::execution::{SessionState, TaskContext};
use datafusion::physical_plan::metrics::ExecutionPlanMetricsSet;
use datafusion_ragged::internal::{KernelContext, Options};
use futures::TryStreamExt;

use super::chunks::Chunk;
use super::file::CsvFile;
use super::options::CsvOptions;
use crate::files::kinds::Kinds;
use crate::files::listing::{partition_fields, unreadable};
use crate::files::source::TextFile;

/// The option that holds the table's columns, as the type of an empty list of structs.
const COLUMNS: &str = "_columns";
/// The option that holds how many of them are in the files. Folders name the others.
const WIDTH: &str = "_width";
/// The option that holds the header from which they were inferred, unless they were declared.
const HEADER: &str = "_header";
/// The option that holds a hash of the sizes and times that the files had then.
const VERSION: &str = "_version";
/// These options, with a column's name after them, say that it has only digits, and what made it text.
pub(super) const NUMERALS: &str = "_numerals:";
pub(super) const STRAY: &str = "_stray:";

/// A column is taken for one of numbers with strays among them if this many values show one number.
const NEIGHBOURS: usize = 16;

/// All columns, and how many of the first are in the files.
pub(super) fn columns(options: &Options) -> Option<(Fields, usize)> {
    let ScalarValue::List(list) = options.value(COLUMNS)? else {
        return None;
    };
    let fields = match list.value_type() {
        DataType::Struct(fields) => fields,
        _ => Fields::empty(),
    };
    Some((fields, options.integer(WIDTH)? as usize))
}

pub(super) fn set_columns(options: &mut Options, fields: Fields, width: usize) {
    let row = if fields.is_empty() {
        DataType::Null
    } else {
        DataType::Struct(fields)
    };
    let list = ScalarValue::List(ScalarValue::new_list_nullable(&[], &row));
    options.0.insert(COLUMNS.to_owned(), list);
    options.0.insert(WIDTH.to_owned(), (width as i64).into());
}

/// What the files' headers call the columns, unless those were declared.
pub(super) fn header(options: &Options) -> Option<Vec<String>> {
    Some(
        options
            .text(HEADER)?
            .split_terminator('\0')
            .map(str::to_owned)
            .collect(),
    )
}

/// What one column's values show.
#[derive(Clone, Default)]
struct Survey {
    kinds: Kinds,
    has_numbers: bool,
    /// The first value that is text, and where it is.
    first_text: Option<String>,
}

/// Reads all of a call's files, and sets its columns.
pub(crate) async fn infer_columns(options: &mut Options, state: &SessionState) -> Result<()> {
    let task = state.task_ctx();
    infer(options, &TextFile::list(options, &task).await?, task).await
}

async fn infer(options: &mut Options, files: &[TextFile], task: Arc<TaskContext>) -> Result<()> {
    let context = KernelContext::new("read_csv", task, &ExecutionPlanMetricsSet::new());
    let (given, all_text) = (
        CsvOptions::try_new(options)?,
        options.boolean("all_varchar") == Some(true),
    );
    let (mut names, mut surveys) = (Vec::new(), Vec::new());
    for file in files {
        let (file, chunks) = CsvFile::open(file, &given, &names).await?;
        if names.is_empty() {
            let numbered = || (1..=file.width).map(|i| format!("column_{i}")).collect();
            names = file.header.clone().unwrap_or_else(numbered);
            surveys = vec![Survey::default(); file.width];
        }
        let positions = file.positions(&names)?;
        // A file with no columns may start with an open quote, which its chunks will report.
        if all_text && file.width > 0 {
            continue;
        }
        let mut found =
            std::pin::pin!(chunks.map(&context, move |chunk| survey(&file, chunk, &positions)));
        while let Some(found) = found.try_next().await? {
            for (all, part) in surveys.iter_mut().zip(found) {
                all.kinds = all.kinds.union(part.kinds);
                all.has_numbers |= part.has_numbers;
                all.first_text = all.first_text.take().or(part.first_text);
            }
        }
    }
    let mut fields = Vec::new();
    for (i, (name, survey)) in names.iter().zip(surveys).enumerate() {
        // A spreadsheet pads its header with empty cells, and a table's names must differ.
        let name = if names[..i].contains(name) {
            format!("{name}_{}", i + 1)
        } else {
            name.clone()
        };
        if survey.kinds.are_digits() {
            options.0.insert(format!("{NUMERALS}{name}"), true.into());
        }
        if let Some(stray) = survey.first_text.filter(|_| survey.has_numbers) {
            options.0.insert(format!("{STRAY}{name}"), stray.into());
        }
        let data_type = if all_text {
            DataType::Utf8
        } else {
            survey.kinds.data_type()
        };
        fields.push(Field::new(name, data_type, true));
    }
    let path = options.text("path").unwrap_or_default();
    let keys = partition_fields(path, files.iter().map(|file| &file.listed))?;
    fields.extend(keys.into_iter().filter(|key| !names.contains(key.name())));
    set_columns(options, fields.into(), names.len());
    let header = String::from_iter(names.iter().flat_map(|name| [name, "\0"]));
    options.0.insert(HEADER.to_owned(), header.into());
    options.0.insert(VERSION.to_owned(), version(files));
    Ok(())
}

fn survey(file: &CsvFile, chunk: &Chunk, positions: &[usize]) -> Result<Vec<Survey>> {
    let grid = file.split(chunk)?;
    let surveys = positions.iter().map(|position| {
        let values = grid.column(*position).map(|field| file.given.value(field));
        let kinds = Kinds::of(values.clone().flatten());
        let mut neighbours = values.clone().flatten().take(NEIGHBOURS);
        let first_text = || {
            let mut rows = values.clone().enumerate();
            let (row, value) = rows.find(|(_, value)| Kinds::of(*value).has_text())?;
            Some(format!(
                "'{:.40}' on line {} of '{}'",
                value?,
                file.line_of(chunk, row),
                file.name
            ))
        };
        Survey {
            kinds,
            has_numbers: neighbours.any(|value| Kinds::of([value]).are_numbers()),
            first_text: kinds.has_text().then(first_text).flatten(),
        }
    });
    Ok(surveys.collect())
}

fn version(files: &[TextFile]) -> ScalarValue {
    let mut hasher = DefaultHasher::new();
    for meta in files.iter().map(|file| &file.listed.meta) {
        (&meta.location, meta.size, meta.last_modified).hash(&mut hasher);
    }
    hasher.finish().into()
}

/// A view keeps the types that its files had when it was made. If those have changed since, this
/// checks that the types still lose nothing.
pub(super) async fn check_still_fit(
    options: &Options,
    files: &[TextFile],
    task: &Arc<TaskContext>,
) -> Result<()> {
    if options
        .value(VERSION)
        .is_none_or(|then| *then == version(files))
    {
        return Ok(());
    }
    let mut present = options.clone();
    infer(&mut present, files, Arc::clone(task)).await?;
    let [then, now] = [options, &present].map(|options| columns(options).unwrap_or_default().0);
    for (old, new) in then
        .iter()
        .filter_map(|old| Some((old, now.find(old.name())?.1)))
    {
        let (was, is) = (old.data_type(), new.data_type());
        let is_wider = was.is_string() || (was, is) == (&DataType::Float64, &DataType::Int64);
        if was != is && !is.is_null() && !is_wider {
            let fault = format!(
                "it has changed, and `{}` is now {is} where it was {was}. Create the view or the table again",
                old.name()
            );
            return Err(unreadable(options.text("path").unwrap_or_default(), fault));
        }
    }
    Ok(())
}
