//! From Parquet to Parquet with the kernels alone: drops base libraries from each package's
//! dependencies, and joins its tags.
//!
//! `cargo run --bin ragged-example-batch-job -- examples/data/packages.parquet out.parquet`

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{RecordBatch, RecordBatchReader, StringArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use ragged_kernels::diff::ConstantDiff;
use ragged_kernels::strings::{JoinOptions, str_join};
use tempfile::NamedTempFile;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const BASE: [&str; 4] = ["libc6", "libgcc-s1", "libstdc++6", "zlib1g"];

fn main() -> ExitCode {
    let outcome = match &std::env::args_os()
        .skip(1)
        .map(PathBuf::from)
        .collect::<Vec<_>>()[..]
    {
        [input, output] => run(input, output),
        _ => Err("pass an input and an output Parquet file".into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("Error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(input: &Path, output: &Path) -> Result<()> {
    let file = File::open(input).map_err(|error| format!("{}: {error}", input.display()))?;
    let batches = ParquetRecordBatchReader::try_new(file, 8192)?;

    let mut base = ListBuilder::new(StringBuilder::new());
    base.append_value(BASE.map(Some));
    let base = ConstantDiff::try_new(
        batches.schema().field_with_name("depends")?.data_type(),
        &base.finish(),
    )?;

    // The output gets its name only once it is whole.
    let mut partial = NamedTempFile::new_in(output.parent().unwrap_or(Path::new(".")))?;
    let schema = transform(&RecordBatch::new_empty(batches.schema()), &base)?.schema();
    let mut writer = ArrowWriter::try_new(&mut partial, schema, None)?;
    for batch in batches {
        writer.write(&transform(&batch?, &base)?)?;
    }
    writer.close()?;
    partial.persist(output)?;
    Ok(())
}

fn transform(batch: &RecordBatch, base: &ConstantDiff) -> Result<RecordBatch> {
    let column = |name| {
        batch
            .schema()
            .index_of(name)
            .map(|index| batch.column(index))
    };
    let tags = str_join(
        column("tags")?,
        &StringArray::new_scalar(" "),
        JoinOptions::default(),
    )?;
    Ok(RecordBatch::try_from_iter_with_nullable([
        ("package", Arc::clone(column("package")?), true),
        ("depends", base.list_diff(column("depends")?)?, true),
        ("tags", tags, true),
    ])?)
}

#[test]
fn writes_each_package_without_the_base() {
    use arrow_array::cast::AsArray;

    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.parquet");
    run(Path::new("../data/packages.parquet"), &output).unwrap();
    let batch = ParquetRecordBatchReader::try_new(File::open(output).unwrap(), 8192)
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let curl = batch["package"]
        .as_string::<i32>()
        .iter()
        .position(|name| name == Some("curl"))
        .unwrap();
    assert_eq!(batch.num_rows(), 7438);
    assert_eq!(
        batch["depends"].as_list::<i32>().value(curl).as_ref(),
        &StringArray::from(vec!["libcurl4"])
    );
}
