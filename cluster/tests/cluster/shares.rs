//! Work that is divided among the executors.

use datafusion::arrow::array::AsArray;

use crate::processes::{Cluster, MEMORY, PATIENCE, table};

/// The line of `node` in the plan that ran, with its metrics.
async fn analyzed(cluster: &Cluster, sql: &str, node: &str) -> String {
    let plan = cluster
        .remote
        .sql(&format!("EXPLAIN ANALYZE {sql}"))
        .await
        .unwrap()
        .collect()
        .await
        .unwrap();
    let plan = plan[0].column(1).as_string::<i32>().value(0);
    plan.lines()
        .find(|line| line.contains(node))
        .unwrap_or_else(|| panic!("{plan}"))
        .to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn both_executors_take_tasks_of_a_divided_stage() {
    let cluster = Cluster::start().await;
    let whole = "SELECT * FROM graph_toposort((VALUES (1, 2))) ORDER BY idx";
    assert!(!cluster.same_answer(whole).await.divide_a_stage());

    let divided = "SELECT * FROM list_diff((SELECT a, s FROM t), [0, 419]) ORDER BY idx";
    let shared = async { while !cluster.same_answer(divided).await.share_a_stage() {} };
    let in_time = tokio::time::timeout(PATIENCE, shared).await;
    in_time.expect("one executor had every task, in every query");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_y_that_is_known_to_be_small_goes_to_every_task() {
    let cluster = Cluster::start().await;
    for (y, node) in [
        ("[0, 419]", "ListDiffProbeExec"),
        (
            "arrow_cast([0, 419], 'LargeList(Int64)')",
            "ListDiffProbeExec",
        ),
        ("(SELECT b FROM t WHERE id < 9)", "ListDiffProbeExec"),
        ("range(900, 300000)", "ListDiffBucketExec"),
        (
            "(SELECT unnest([b, id]) FROM t WHERE id < 9)",
            "ListDiffBucketExec",
        ),
    ] {
        let sql = format!("SELECT * FROM list_diff((SELECT a, s FROM t), {y}) ORDER BY idx");
        cluster.same_answer(&sql).await;
        let line = analyzed(&cluster, &sql, node).await;
        assert!(line.contains("partitions=4"), "{sql}: {line}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_y_that_no_executor_could_hold() {
    const ROWS: usize = 300_000;
    const WIDTH: usize = 200;
    const _: () = assert!(ROWS * WIDTH > MEMORY);
    let cluster = Cluster::start().await;
    let [x, y] =
        ["x", "y"].map(|name| format!("'{}/{name}.parquet'", cluster.folder.path().display()));
    for (file, ids) in [
        (&x, "range(0, 600000, 7)".to_owned()),
        (&y, format!("range({ROWS})")),
    ] {
        let rows =
            format!("SELECT lpad(value::TEXT, {WIDTH}, '-') AS key FROM {ids} ORDER BY value");
        table(&cluster.local, &format!("COPY ({rows}) TO {file}"))
            .await
            .unwrap();
    }
    let sql = format!(
        "SELECT count(*) AS n, min(idx) AS first, min(ltrim(value, '-')) AS key FROM list_diff({x}, {y})"
    );
    let (answer, tasks) = cluster.run(&sql).await;
    assert!(answer.contains("| 42857 | 42858 | 300006 |"), "{answer}");
    assert!(tasks.divide_a_stage());
    // Each bucket fits in memory.
    let buckets = analyzed(&cluster, &sql, "ListDiffBucketExec").await;
    assert!(
        buckets.contains("partitions=4") && !buckets.contains("spilled_bytes"),
        "{buckets}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn repeats_count_across_the_parts_of_x() {
    let cluster = Cluster::start().await;
    for call in [
        "list_diff((SELECT a % 50, id, words FROM t), (SELECT (b % 70)::INT FROM t WHERE id % 3 = 0), repeats => 'count')",
        "list_keep((SELECT nullif(a % 5, 0) AS part, words, id AS key FROM t), (SELECT words, nullif(b % 5, 0) AS part FROM t WHERE id < 700), \
         keys => ['part', 'words'], repeats => 'count', idx_type => 'int32')",
        "list_diff(list_diff((SELECT a % 9 FROM t), [1, 1, 2], repeats => 'count'), [1, 3], repeats => 'count')",
        "list_diff((SELECT a FROM t WHERE false), (SELECT b FROM t), repeats => 'count')",
        "list_diff((SELECT a FROM t), (SELECT b FROM t WHERE false), repeats => 'count')",
    ] {
        for sql in [
            format!("SELECT * FROM {call} ORDER BY idx"),
            format!("SELECT idx % 3, count(*) FROM {call} GROUP BY 1 ORDER BY 1"),
        ] {
            cluster.same_answer(&sql).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn searches_are_shared_out() {
    let cluster = Cluster::start().await;
    // One task computes these edges, so that the searches are the only stage that can be shared.
    let file = format!("'{}/e.parquet'", cluster.folder.path().display());
    table(
        &cluster.local,
        &format!("COPY (SELECT a, b, 1 AS q FROM t WHERE a < b) TO {file}"),
    )
    .await
    .unwrap();
    let edges = format!("(SELECT * FROM {file})");
    for call in [
        format!("graph_closure({edges})"),
        format!("graph_quantities({edges}, (SELECT a FROM {file}), quantity => 'q')"),
        format!("graph_routes({edges}, (SELECT a, (a + b) % 1500 FROM {file}), weight => 'q')"),
    ] {
        let sql = format!("SELECT * FROM {call} ORDER BY 1, 2");
        assert!(cluster.same_answer(&sql).await.divide_a_stage(), "{sql}");
        assert!(
            analyzed(&cluster, &sql, "GraphShareExec")
                .await
                .contains("partitions=4")
        );
    }
}
