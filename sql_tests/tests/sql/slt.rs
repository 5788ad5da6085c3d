//! Runs the `sqllogictest` files.

use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::SessionContext;
use ragged_sql_tests::{cells, context, repository};
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType, Runner};

struct Database(SessionContext);

#[async_trait::async_trait]
impl AsyncDB for Database {
    type Error = DataFusionError;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>> {
        let frame = self.0.sql(sql).await?;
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
}

#[tokio::test(flavor = "multi_thread")]
async fn every_file() {
    let mut failures = Vec::new();
    for file in std::fs::read_dir(repository("sql_tests/slt")).unwrap() {
        let file = file.unwrap().path();
        let mut runner = Runner::new(|| async { Ok(Database(context(4, 8192))) });
        for record in sqllogictest::parse_file(&file).unwrap() {
            failures.extend(
                runner
                    .run_async(record)
                    .await
                    .err()
                    .map(|error| error.display(false).to_string()),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
