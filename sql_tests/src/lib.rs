//! What the tests through SQL share: a session, and results as text.

pub mod slt;

use std::path::{Path, PathBuf};

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::error::Result;
use datafusion::prelude::{SessionConfig, SessionContext};

/// A session with every function, in which a quoted path is a table.
pub fn context(partitions: usize, batch_size: usize) -> SessionContext {
    let config = SessionConfig::new()
        .with_target_partitions(partitions)
        .with_batch_size(batch_size);
    // Even the tests' small files are split.
    let ctx = SessionContext::new_with_config(config.with_repartition_file_min_size(1))
        .enable_url_table();
    datafusion_ragged::register_all(&ctx).unwrap();
    ctx
}

/// A session as the shell has it.
pub fn shell_context() -> SessionContext {
    let config = SessionConfig::new().with_target_partitions(4);
    ragged_engine::local_context(config, ragged_engine::local_runtime(None)).unwrap()
}

/// The path of a file in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// The result of one statement.
pub async fn batches(ctx: &SessionContext, sql: &str) -> Result<Vec<RecordBatch>> {
    ctx.sql(sql).await?.collect().await
}

/// Each row's cells, as the shell prints them.
pub fn cells(batches: &[RecordBatch]) -> Vec<Vec<String>> {
    let options = FormatOptions::new().with_null("NULL");
    let mut rows = Vec::new();
    for batch in batches {
        let columns = batch
            .columns()
            .iter()
            .map(|column| ArrayFormatter::try_new(column, &options).unwrap());
        let columns: Vec<_> = columns.collect();
        rows.extend(
            (0..batch.num_rows())
                .map(|row| columns.iter().map(|c| c.value(row).to_string()).collect()),
        );
    }
    rows
}

/// The rows of a statement that must succeed, each with spaces between its cells.
pub async fn rows(ctx: &SessionContext, sql: &str) -> Vec<String> {
    let batches = batches(ctx, sql)
        .await
        .unwrap_or_else(|error| panic!("{sql}: {error}"));
    cells(&batches).iter().map(|row| row.join(" ")).collect()
}

/// The message of a statement that must fail.
pub async fn error(ctx: &SessionContext, sql: &str) -> String {
    match batches(ctx, sql).await {
        Ok(batches) => panic!("{sql} gave {:?}", cells(&batches)),
        Err(error) => error.strip_backtrace(),
    }
}
