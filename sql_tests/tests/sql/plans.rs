//! What the plans declare, show and skip.

use datafusion::physical_plan::metrics::MetricValue;
use datafusion::physical_plan::{ExecutionPlan, collect};
use ragged_sql_tests::{batches, cells, context, rows};

const CHAIN: &str = "(SELECT value, value + 1 FROM range(1000))";

fn calls() -> [(String, &'static str); 4] {
    [
        (
            "list_diff((SELECT * FROM range(1000)), [5])".to_owned(),
            "idx",
        ),
        (format!("graph_dfs({CHAIN}, 0)"), "idx"),
        (format!("graph_toposort({CHAIN})"), "idx"),
        (
            "graph_cycles((SELECT value, value AS same FROM range(1000)))".to_owned(),
            "component, node",
        ),
    ]
}

#[tokio::test]
async fn the_declared_order_needs_no_sort() {
    let ctx = context(4, 8192);
    for (call, order) in calls() {
        let plan = |order: String| {
            let (ctx, sql) = (
                &ctx,
                format!("EXPLAIN SELECT * FROM {call} ORDER BY {order}"),
            );
            async move { rows(ctx, &sql).await.concat() }
        };
        assert!(!plan(order.to_owned()).await.contains("SortExec"), "{call}");
        assert!(
            plan(format!("{order} DESC")).await.contains("SortExec"),
            "{call}"
        );
    }
}

#[tokio::test]
async fn batches_follow_the_session_and_the_limit() {
    let ctx = context(1, 64);
    for (call, _) in calls() {
        let all = batches(&ctx, &format!("SELECT * FROM {call}"))
            .await
            .unwrap();
        assert_eq!(
            all.iter().map(|batch| batch.num_rows()).max(),
            Some(64),
            "{call}"
        );
        let limited = batches(&ctx, &format!("SELECT * FROM {call} LIMIT 70 OFFSET 3"))
            .await
            .unwrap();
        assert_eq!(cells(&limited), cells(&all)[3..73], "{call}");
    }
    let endless =
        "SELECT idx FROM list_diff((SELECT * FROM range(9000000000000000000)), [0, 1]) LIMIT 1";
    assert_eq!(rows(&ctx, endless).await, ["2"]);
}

#[tokio::test]
async fn explain_analyze_shows_inputs_and_metrics() {
    let ctx = context(2, 8192);
    for (call, _) in calls() {
        let plan = rows(&ctx, &format!("EXPLAIN ANALYZE SELECT * FROM {call}"))
            .await
            .concat();
        let ours = plan
            .lines()
            .find(|line| line.contains("function="))
            .unwrap();
        assert!(
            ["output_rows=", "elapsed_compute=", "peak_mem_used="]
                .iter()
                .all(|metric| ours.contains(metric)),
            "{plan}"
        );
        assert!(
            plan.lines()
                .any(|line| line.contains("LazyMemoryExec") && line.contains("output_rows=1.00 K")),
            "{plan}"
        );
    }
}

fn row_groups_read(plan: &dyn ExecutionPlan) -> usize {
    let own = plan
        .metrics()
        .and_then(|metrics| metrics.sum_by_name("row_groups_pruned_statistics"));
    match own {
        Some(MetricValue::PruningMetrics {
            pruning_metrics, ..
        }) => pruning_metrics.matched(),
        _ => plan
            .children()
            .iter()
            .map(|child| row_groups_read(child.as_ref()))
            .sum(),
    }
}

#[tokio::test]
async fn prefixes_skip_row_groups() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    for layout in [
        "Utf8",
        "Utf8View",
        "LargeUtf8",
        "Binary",
        "Dictionary(Int32, Utf8)",
    ] {
        let file = folder
            .path()
            .join(format!("{}.parquet", layout.len()))
            .display()
            .to_string();
        let strings = format!(
            "SELECT arrow_cast(chr(97 + value / 100) || 'bc' || value, '{layout}') AS s FROM range(2000)"
        );
        rows(
            &ctx,
            &format!("COPY ({strings}) TO '{file}' OPTIONS ('format.max_row_group_size' 100)"),
        )
        .await;
        let letters = |text: &str| {
            if layout == "Binary" {
                format!("X'{}'", hex::encode(text))
            } else {
                format!("'{text}'")
            }
        };
        for (filter, count, groups) in [
            ("str_starts_with(s, 'cbc')".to_owned(), 100, 1),
            (format!("str_prefix(s, 3) = {}", letters("cbc")), 100, 1),
            (format!("{} = str_prefix(s, 4)", letters("cbc")), 0, 1),
            (
                "str_starts_with(s, 'a') OR str_starts_with(s, 't')".to_owned(),
                200,
                2,
            ),
            (
                "str_starts_with(s, 'a') AND str_ends_with(s, '7')".to_owned(),
                10,
                1,
            ),
            (
                "str_starts_with(s, 'a') OR str_ends_with(s, '77')".to_owned(),
                119,
                20,
            ),
            ("NOT str_starts_with(s, 'a')".to_owned(), 1900, 20),
            ("str_starts_with(s, '')".to_owned(), 2000, 20),
        ] {
            let frame = ctx
                .sql(&format!("SELECT count(*) FROM '{file}' WHERE {filter}"))
                .await
                .unwrap();
            let plan = frame.create_physical_plan().await.unwrap();
            let result = cells(&collect(plan.clone(), ctx.task_ctx()).await.unwrap());
            assert_eq!(
                (result[0][0].parse(), row_groups_read(plan.as_ref())),
                (Ok(count), groups),
                "{layout}: {filter}"
            );
        }
        let plan = rows(
            &ctx,
            &format!("EXPLAIN SELECT s FROM '{file}' WHERE str_starts_with(s, 'cbc')"),
        )
        .await
        .concat();
        assert!(
            plan.contains("FilterExec: str_starts_with(s@0, cbc)\n"),
            "{plan}"
        );
    }
}

#[tokio::test]
async fn pruning_takes_patterns_literally() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("k.parquet").display().to_string();
    let strings = "VALUES ('k_1'), ('kx1'), ('k%1'), ('k\\1'), ('\u{d7ff}a'), ('\u{10ffff}\u{10ffff}'), ('é')";
    rows(
        &ctx,
        &format!("COPY ({strings}) TO '{file}' OPTIONS ('format.max_row_group_size' 1)"),
    )
    .await;
    for prefix in [
        "'k_'",
        "'k%'",
        "'k\\'",
        "'\u{d7ff}'",
        "'\u{10ffff}'",
        "X'c3'",
    ] {
        let sql = format!("SELECT count(*) FROM '{file}' WHERE str_starts_with(column1, {prefix})");
        assert_eq!(rows(&ctx, &sql).await, ["1"], "{prefix}");
    }
}

#[tokio::test]
async fn pruning_is_safe_past_the_length_of_the_statistics() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("k.parquet").display().to_string();
    let strings = "SELECT repeat('é', 40) || value AS s FROM range(4)";
    let options = "'format.max_row_group_size' 2, 'format.statistics_truncate_length' 5";
    let copy = format!("COPY ({strings}) TO '{file}' OPTIONS ({options})");
    rows(&ctx, &copy).await;
    for filter in [
        "str_starts_with(s, repeat('é', 40) || '3')",
        "str_prefix(s, 81) = repeat('é', 40) || '0'",
    ] {
        let sql = format!("SELECT count(*) FROM '{file}' WHERE {filter}");
        assert_eq!(rows(&ctx, &sql).await, ["1"], "{filter}");
    }
}

#[tokio::test]
async fn a_result_with_unusual_fields_writes_to_parquet() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("out.parquet").display().to_string();
    let x = "arrow_cast([value, 9, 4], 'List(non-null Int64, field: ''element'')')";
    let query = format!(
        "SELECT list_diff({x}, [9, NULL]) AS kept, list_gather({x}, [7]) AS gap FROM range(1)"
    );
    rows(&ctx, &format!("COPY ({query}) TO '{file}'")).await;
    assert_eq!(
        rows(&ctx, &format!("SELECT * FROM '{file}'")).await,
        ["[0, 4] [NULL]"]
    );
}

#[tokio::test]
async fn a_header_only_csv_is_an_empty_relation() {
    let (ctx, folder) = (context(2, 8192), tempfile::tempdir().unwrap());
    let file = folder.path().join("empty.csv");
    std::fs::write(&file, "a,b\n").unwrap();
    rows(
        &ctx,
        &format!("CREATE VIEW empty AS SELECT * FROM '{}'", file.display()),
    )
    .await;
    assert_eq!(
        rows(&ctx, "SELECT arrow_typeof(max(a)) FROM empty").await,
        ["Null"]
    );
    assert_eq!(
        rows(
            &ctx,
            "SELECT value FROM list_diff(['p', 'q'], (SELECT a FROM empty))"
        )
        .await,
        ["p", "q"]
    );
    assert_eq!(
        rows(
            &ctx,
            "SELECT list_diff(['p'], coalesce((SELECT array_agg(a) FROM empty), []))"
        )
        .await,
        ["[p]"]
    );
    assert_eq!(
        rows(&ctx, "SELECT * FROM graph_dfs(empty, ['p'])").await,
        ["p 0 0 NULL"]
    );
    for call in [
        "list_diff(empty, ['p'])",
        "graph_toposort(empty)",
        "graph_cycles(empty)",
        "graph_dfs(empty, [])",
    ] {
        assert!(
            rows(&ctx, &format!("SELECT * FROM {call}"))
                .await
                .is_empty(),
            "{call}"
        );
    }
}
