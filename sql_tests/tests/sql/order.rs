//! Answers do not depend on partitions, batch sizes, the kind of table, or the order of edges.

use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{Int64Array, RecordBatch};
use datafusion::arrow::csv;
use datafusion::datasource::MemTable;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::prelude::SessionContext;
use fastrand::Rng;
use ragged_sql_tests::{context, rows};

const ROWS: usize = 360;
const FILES: usize = 3;

/// Registers `pairs` as the tables `parquet`, `csv` and `memory`, each in several parts.
async fn register(ctx: &SessionContext, folder: &Path, pairs: &[(i64, i64)]) {
    let mut partitions = Vec::new();
    // The last file is written first: it is paths that give the order.
    for (part, pairs) in pairs.chunks(ROWS / FILES).enumerate().rev() {
        let (a, b): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let batch = RecordBatch::try_from_iter([
            ("a", Arc::new(Int64Array::from(a)) as _),
            ("b", Arc::new(Int64Array::from(b)) as _),
        ])
        .unwrap();
        let file = |extension: &str| {
            std::fs::create_dir_all(folder.join(extension)).unwrap();
            std::fs::File::create(folder.join(format!("{extension}/{part}.{extension}"))).unwrap()
        };
        let small_groups = WriterProperties::builder()
            .set_max_row_group_row_count(Some(25))
            .build();
        let mut parquet =
            ArrowWriter::try_new(file("parquet"), batch.schema(), Some(small_groups)).unwrap();
        parquet.write(&batch).unwrap();
        parquet.close().unwrap();
        csv::Writer::new(file("csv")).write(&batch).unwrap();
        partitions.insert(0, vec![batch.slice(0, 7), batch.slice(7, pairs.len() - 7)]);
    }
    let memory = MemTable::try_new(partitions[0][0].schema(), partitions).unwrap();
    ctx.register_table("memory", Arc::new(memory)).unwrap();
    for format in ["parquet", "csv"] {
        let location = folder.join(format);
        rows(
            ctx,
            &format!(
                "CREATE EXTERNAL TABLE {format} STORED AS {format} LOCATION '{}/'",
                location.display()
            ),
        )
        .await;
    }
}

fn settings() -> impl Iterator<Item = (usize, usize)> {
    [1, 2, 16]
        .into_iter()
        .flat_map(|partitions| [(partitions, 1), (partitions, 8192)])
}

fn pairs() -> Vec<(i64, i64)> {
    let rng = &mut Rng::with_seed(1);
    (0..ROWS)
        .map(|_| (rng.i64(0..250), rng.i64(0..250)))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn positions_count_in_the_order_of_x() {
    let stored = pairs();
    let mut sorted = stored.clone();
    sorted.sort_by_key(|(a, b)| (-b, *a));
    let filtered: Vec<_> = stored.iter().copied().filter(|(_, b)| b % 2 == 0).collect();
    for (partitions, batch_size) in settings() {
        let (ctx, folder) = (
            context(partitions, batch_size),
            tempfile::tempdir().unwrap(),
        );
        register(&ctx, folder.path(), &stored).await;
        for table in ["parquet", "csv", "memory"] {
            for (x, order) in [
                (table.to_owned(), &stored[..]),
                (
                    format!("(SELECT a + 0, b FROM {table} WHERE b % 2 = 0)"),
                    &filtered,
                ),
                (
                    format!("(SELECT * FROM {table} ORDER BY b DESC, a)"),
                    &sorted,
                ),
                (
                    format!("(SELECT * FROM {table} ORDER BY b DESC, a LIMIT 40 OFFSET 1)"),
                    &sorted[1..41],
                ),
                (
                    format!("(SELECT value, b FROM list_diff({table}, [-1]) ORDER BY idx)"),
                    &stored,
                ),
            ] {
                let kept = || order.iter().enumerate().filter(|(_, (a, _))| a % 3 != 0);
                let call = format!("list_diff({x}, (SELECT value * 3 FROM range(100)))");
                let expected: Vec<_> = kept()
                    .map(|(idx, (a, b))| format!("{a} {idx} {b}"))
                    .collect();
                let setting = format!("{x} at {partitions} partitions and {batch_size} rows");
                assert_eq!(
                    rows(&ctx, &format!("SELECT * FROM {call} ORDER BY idx")).await,
                    expected,
                    "{setting}"
                );
                // With `b` unused, the optimizer must still keep the sort by it.
                let sum: i64 = kept().map(|(idx, (a, _))| idx as i64 * a).sum();
                assert_eq!(
                    rows(&ctx, &format!("SELECT sum(idx * value) FROM {call}")).await,
                    [sum.to_string()],
                    "{setting}"
                );
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn files_too_small_to_cut_are_read_side_by_side() {
    let (ctx, folder, stored) = (context(2, 7), tempfile::tempdir().unwrap(), pairs());
    rows(
        &ctx,
        "SET datafusion.optimizer.repartition_file_min_size = 1000000",
    )
    .await;
    register(&ctx, folder.path(), &stored).await;
    let expected: Vec<_> = stored.iter().map(|(a, b)| format!("{a} {b}")).collect();
    for table in ["parquet", "csv"] {
        let query = format!("SELECT value, b FROM list_diff({table}, [-1]) ORDER BY idx");
        assert_eq!(rows(&ctx, &query).await, expected);
        let plan = rows(&ctx, &format!("EXPLAIN {query}")).await.concat();
        assert!(plan.contains("partitions=2"), "{plan}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn traversals_ignore_the_order_of_edges() {
    let (mut edges, mut first) = (pairs(), None);
    for (partitions, batch_size) in settings() {
        let (ctx, folder) = (
            context(partitions, batch_size),
            tempfile::tempdir().unwrap(),
        );
        Rng::with_seed((partitions + batch_size) as u64).shuffle(&mut edges);
        register(&ctx, folder.path(), &edges).await;
        for table in ["parquet", "csv", "memory"] {
            let mut answers = Vec::new();
            for call in [
                format!("graph_dfs({table}, (SELECT a FROM {table} WHERE a < 9)) ORDER BY idx"),
                format!(
                    "graph_dfs((SELECT *, (a + b) % 3 AS w FROM {table}), [9, 3, 1], order_by => 'w') ORDER BY idx"
                ),
                format!("graph_toposort({table}, on_cycle => 'group') ORDER BY idx"),
                format!("graph_toposort({table}, on_cycle => 'skip') ORDER BY idx"),
                format!("graph_cycles({table}) ORDER BY component, node"),
            ] {
                answers.push(rows(&ctx, &format!("SELECT * FROM {call}")).await);
            }
            assert!(answers.iter().all(|answer| answer.len() > 10));
            assert_eq!(
                first.get_or_insert(answers.clone()),
                &answers,
                "{table} at {partitions} partitions"
            );
        }
    }
}
