//! A session as a database for `sqllogictest`.

use std::path::{Path, PathBuf};

use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::SessionContext;
use sqllogictest::{
    AsyncDB, DBOutput, DefaultColumnType, Record, Runner, StatementExpect, parse_file,
};

use crate::{cells, repository};

/// The comment above a record, in a file of corrections, that shows no fault of DataFusion's.
const NO_FAULT: &str = " Right without the correction too.";

/// A session, and the way in which it is given a statement.
#[derive(Clone)]
pub enum Database {
    /// Through DataFusion's own `sql`.
    Plain(SessionContext),
    /// As the shell gives it.
    Corrected(SessionContext),
}

#[async_trait::async_trait]
impl AsyncDB for Database {
    type Error = DataFusionError;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>> {
        let frame = match self {
            Self::Plain(ctx) => ctx.sql(sql).await?,
            Self::Corrected(ctx) => ragged_engine::sql(ctx, sql).await?,
        };
        let types = vec![DefaultColumnType::Any; frame.schema().fields().len()];
        let mut rows = cells(&frame.collect().await?);
        rows.iter_mut()
            .flatten()
            .filter(|cell| cell.is_empty())
            .for_each(|cell| cell.push_str("(empty)"));
        Ok(if types.is_empty() {
            DBOutput::StatementComplete(0)
        } else {
            DBOutput::Rows { types, rows }
        })
    }

    async fn shutdown(&mut self) {}

    /// What `onlyif` and `skipif` call it.
    fn engine_name(&self) -> &str {
        match self {
            Self::Plain(_) => "app",
            Self::Corrected(_) => "shell",
        }
    }
}

/// The files in this folder of `sql_tests/slt`.
pub fn files(folder: &str) -> Vec<PathBuf> {
    let entries = repository("sql_tests/slt").join(folder).read_dir().unwrap();
    let mut files = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    files.retain(|file| file.is_file());
    assert!(!files.is_empty());
    files
}

/// Each record of `file`, and how it failed if it did.
pub async fn outcomes(
    database: impl AsyncDB<ColumnType = DefaultColumnType> + Clone + Send + Sync,
    file: &Path,
) -> Vec<(Record<DefaultColumnType>, Option<String>)> {
    let (mut runner, mut outcomes) = (Runner::new(|| async { Ok(database.clone()) }), Vec::new());
    for record in parse_file(file).unwrap() {
        let failure = runner.run_async(record.clone()).await.err();
        outcomes.push((
            record,
            failure.map(|error| error.display(false).to_string()),
        ));
    }
    outcomes
}

/// What went wrong in `file`.
pub async fn failures(database: Database, file: &Path) -> String {
    let outcomes = outcomes(database, file).await.into_iter();
    outcomes.filter_map(|(_, failure)| failure).collect()
}

/// The records of `file` that should show a fault, and do not.
pub async fn passes(database: Database, file: &Path) -> String {
    let (mut passed, mut is_exempt) = (String::new(), false);
    for (record, failure) in outcomes(database, file).await {
        let shows_fault = match &record {
            Record::Statement { expected, .. } => matches!(expected, StatementExpect::Error(_)),
            other => matches!(other, Record::Query { .. }),
        };
        if shows_fault && !is_exempt && failure.is_none() {
            passed += &format!("{}: {record}\n", file.display());
        }
        is_exempt =
            matches!(&record, Record::Comment(lines) if lines.iter().any(|line| line == NO_FAULT));
    }
    passed
}
