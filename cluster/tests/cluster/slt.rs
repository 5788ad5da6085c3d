//! The `sqllogictest` files give on the cluster what they give in the shell, or a refusal that the manual lists.

use std::path::PathBuf;

use datafusion::arrow::compute::concat_batches;
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::error::{DataFusionError, Result};
use datafusion::prelude::SessionContext;
use futures::{StreamExt, stream};
use ragged_sql_tests::shell_context;
use ragged_sql_tests::slt::{Database, files, outcomes};
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType};

use crate::processes::{Cluster, PATIENCE};

pub const REFUSAL: &str = "cannot run on a cluster";

/// A table in memory cannot travel. So each is made in a local session, and given to the cluster as a file.
#[derive(Clone)]
pub struct WithTablesAsFiles {
    pub local: SessionContext,
    remote: SessionContext,
    folder: PathBuf,
}

impl WithTablesAsFiles {
    pub async fn new(cluster: &Cluster, name: &str) -> Self {
        Self {
            local: shell_context(),
            remote: cluster.connect().await,
            folder: cluster.folder.path().join(name),
        }
    }

    async fn send(&self, table: &str) -> Result<()> {
        let file = self
            .folder
            .join(format!("{table}.arrow"))
            .display()
            .to_string();
        // As the `x` of a difference, a table is read in its stored order.
        let rows = self
            .local
            .table(table)
            .await?
            .collect_partitioned()
            .await?
            .concat();
        std::fs::create_dir_all(&self.folder)?;
        let schema = self.local.table_provider(table).await?.schema();
        let mut writer = FileWriter::try_new(std::fs::File::create(&file)?, &schema)?;
        writer.write(&concat_batches(&schema, &rows)?)?;
        writer.finish()?;
        let external =
            format!("CREATE OR REPLACE EXTERNAL TABLE {table} STORED AS ARROW LOCATION '{file}'");
        ragged_engine::sql(&self.remote, &external).await.map(drop)
    }
}

#[async_trait::async_trait]
impl AsyncDB for WithTablesAsFiles {
    type Error = DataFusionError;
    type ColumnType = DefaultColumnType;

    async fn run(&mut self, sql: &str) -> Result<DBOutput<DefaultColumnType>> {
        let mut local = Database::Corrected(self.local.clone());
        let words = sql.replace(" OR REPLACE", "");
        match Vec::from_iter(words.split([' ', '(', '\n']).take(3))[..] {
            ["CREATE", "TABLE", table]
            | ["INSERT", "INTO", table]
            | ["DELETE", "FROM", table]
            | ["UPDATE", table, _] => {
                let outcome = local.run(sql).await?;
                self.send(table).await?;
                return Ok(outcome);
            }
            ["CREATE" | "SET" | "DROP", ..] => drop(local.run(sql).await?),
            _ => {}
        }
        let mut remote = Database::Corrected(self.remote.clone());
        let outcome = tokio::time::timeout(PATIENCE, remote.run(sql)).await;
        outcome.unwrap_or_else(|_| Err(DataFusionError::Execution("it hangs".to_owned())))
    }

    async fn shutdown(&mut self) {}

    fn engine_name(&self) -> &str {
        "cluster"
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_file() {
    let cluster = Cluster::start().await;
    let run = async |(number, file): (usize, PathBuf)| {
        let database = WithTablesAsFiles::new(&cluster, &number.to_string()).await;
        outcomes(database, &file).await
    };
    let all = [files(""), files("corrections"), files("shell")]
        .concat()
        .into_iter()
        .enumerate();
    let outcomes = stream::iter(all).map(run).buffered(4).concat().await;
    let (refused, failed): (Vec<_>, Vec<_>) =
        (outcomes.iter().filter_map(|outcome| outcome.1.clone()))
            .partition(|failure| failure.contains(REFUSAL));
    assert!(failed.is_empty(), "{}", failed.join("\n"));
    assert!(refused.len() < 40, "{}", refused.join("\n"));
}
