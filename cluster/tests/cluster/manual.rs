//! The SQL in the manual gives on the cluster the rows that it gives in the shell.

use std::fs;
use std::path::Path;

use datafusion::error::Result;
use ragged_sql_tests::slt::Database;
use ragged_sql_tests::{repository, shell_context};
use sqllogictest::{AsyncDB, DBOutput, DefaultColumnType};

use crate::processes::Cluster;
use crate::slt::{REFUSAL, WithTablesAsFiles};

/// The statements of a page, with the files that they write placed in `folder`.
fn statements(page: &str, folder: &Path) -> Vec<String> {
    let blocks = page.split("```sql\n").skip(1);
    let mut script = String::from_iter(blocks.filter_map(|block| block.split("```").next()));
    for after in script.clone().split(" TO '").skip(1) {
        let name = after.split('\'').next().unwrap();
        script = script.replace(
            &format!("'{name}'"),
            &format!("'{}'", folder.join(name).display()),
        );
    }
    script.split_terminator(";\n").map(str::to_owned).collect()
}

fn rows(sql: &str, output: Result<DBOutput<DefaultColumnType>>) -> Vec<Vec<String>> {
    match output.unwrap_or_else(|error| panic!("{sql}: {error}")) {
        DBOutput::Rows { rows, .. } => rows,
        _ => vec![],
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_example() {
    let (cluster, mut compared) = (Cluster::start().await, 0);
    let pages = repository("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in pages.chain([repository("README.md")]) {
        let name = page.file_name().unwrap().to_str().unwrap();
        let mut remote = WithTablesAsFiles::new(&cluster, name).await;
        let mut local = Database::Corrected(shell_context());
        let folder = cluster.folder.path().join(name);
        for sql in statements(&fs::read_to_string(&page).unwrap(), &folder) {
            // The cluster keeps no graph, and a table gives the same rows.
            let sql = sql
                .replace("CREATE GRAPH", "CREATE TABLE")
                .replace("DROP GRAPH", "DROP TABLE");
            let mut expected = rows(&sql, local.run(&sql).await);
            let mut got = match remote.run(&sql).await {
                Err(error) if error.message().contains(REFUSAL) => continue,
                outcome => rows(&sql, outcome),
            };
            if !sql.contains("ORDER BY") {
                expected.sort();
                got.sort();
            }
            assert_eq!(got, expected, "{name}: {sql}");
            compared += usize::from(!got.is_empty());
        }
    }
    assert!(compared >= 30, "only {compared} results were compared");
}
