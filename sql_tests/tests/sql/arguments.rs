//! A table function sees the rows that its argument gives as a query of its own.

use std::sync::Arc;
use std::time::Duration;

use datafusion::datasource::MemTable;
use datafusion::physical_plan::collect;
use datafusion::prelude::{SessionConfig, SessionContext};
use fastrand::Rng;
use ragged_layouts::seeds;
use ragged_sql_tests::{context, rows};

/// Tables of a unique `a` and a repeating `b`, small and large, so that joins swap their sides.
const TABLES: [&str; 6] = [
    "file_3",
    "file_40",
    "file_700",
    "memory_3",
    "memory_40",
    "memory_700",
];

async fn create_tables(ctx: &SessionContext, folder: &str) {
    for name in TABLES {
        let (kind, size) = name.split_once('_').unwrap();
        let query =
            format!("SELECT value * 11 % {size} AS a, value * value % 23 AS b FROM range({size})");
        if kind == "memory" {
            rows(ctx, &format!("CREATE TABLE {name} AS {query}")).await;
            continue;
        }
        let path = format!("'{folder}/{name}.parquet'");
        rows(
            ctx,
            &format!("COPY ({query}) TO {path} OPTIONS ('format.max_row_group_size' 100)"),
        )
        .await;
        rows(
            ctx,
            &format!("CREATE EXTERNAL TABLE {name} STORED AS PARQUET LOCATION {path}"),
        )
        .await;
    }
}

/// A query of the columns `a` and `b`, whose rows are the same on every run.
fn any_query(rng: &mut Rng, depth: usize) -> String {
    let relation = |rng: &mut Rng| match depth > 0 && rng.usize(..3) == 0 {
        true => format!("({})", any_query(rng, depth - 1)),
        false => rng.choice(TABLES).unwrap().to_owned(),
    };
    let (l, r, n) = (relation(rng), relation(rng), rng.usize(1..30));
    let join = rng
        .choice(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        .unwrap();
    match rng.usize(..12) {
        0 | 1 => format!("SELECT l.a, r.b FROM {l} l {join} {r} r ON l.a = r.a"),
        2 => format!("SELECT l.a, l.b FROM {l} l JOIN {r} r ON l.b = r.a WHERE r.b < {n}"),
        3 => format!("SELECT a, b FROM {l} l WHERE b IN (SELECT a FROM {r} r WHERE b < {n})"),
        4 => {
            format!("SELECT a, b FROM {l} l WHERE NOT EXISTS (SELECT 1 FROM {r} r WHERE r.a = l.b)")
        }
        5 => format!("SELECT a, b FROM {l} l WHERE a > (SELECT min(b) + {n} FROM {r} r)"),
        6 => format!("SELECT a, sum(b) OVER (PARTITION BY a % 3 ORDER BY a) % 50 AS b FROM {l} l"),
        7 => format!("SELECT a, b FROM {l} l UNION ALL SELECT b, a FROM {r} r"),
        8 => format!("SELECT a, b FROM {l} l UNION SELECT * FROM (VALUES (1, {n}), ({n}, 2))"),
        9 => format!("SELECT b AS a, count(*) AS b FROM {l} l GROUP BY l.b"),
        10 => format!(
            "SELECT a, b FROM {l} l ORDER BY b DESC, a LIMIT {n} OFFSET {}",
            n / 2
        ),
        _ => format!("SELECT * FROM (VALUES (1, {n}), ({n}, 2), (2, NULL)) AS v(a, b)"),
    }
}

/// Stores the result of `query`, in its order, as the table `stored`.
async fn store(ctx: &SessionContext, query: &str) {
    let plan = ctx
        .sql(query)
        .await
        .unwrap()
        .create_physical_plan()
        .await
        .unwrap();
    let (schema, batches) = (plan.schema(), collect(plan, ctx.task_ctx()).await.unwrap());
    let table = MemTable::try_new(schema, vec![batches]).unwrap();
    ctx.deregister_table("stored").unwrap();
    ctx.register_table("stored", Arc::new(table)).unwrap();
}

async fn unless_hung<T>(query: impl Future<Output = T>) -> Option<T> {
    tokio::time::timeout(Duration::from_secs(120), query)
        .await
        .ok()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_join_over_a_union_is_read_in_turn() {
    let (ctx, folder) = (context(1, 8192), tempfile::tempdir().unwrap());
    create_tables(&ctx, folder.path().to_str().unwrap()).await;
    let union = "SELECT a, b FROM file_40 l UNION ALL SELECT b, a FROM memory_3 r";
    let x =
        format!("SELECT a, b FROM ({union}) l WHERE b IN (SELECT a FROM memory_40 r WHERE b < 3)");
    let kept = unless_hung(rows(
        &ctx,
        &format!("SELECT value, b FROM list_diff(({x}), [-1]) ORDER BY 1, 2"),
    ))
    .await;
    assert_eq!(kept, Some(rows(&ctx, &format!("{x} ORDER BY 1, 2")).await));
}

#[tokio::test(flavor = "multi_thread")]
async fn any_query_gives_what_its_stored_result_gives() {
    let defaults = SessionContext::new_with_config(SessionConfig::new());
    datafusion_ragged::register_all(&defaults).unwrap();
    let (sessions, folder) = (
        [defaults, context(1, 8192), context(7, 64)],
        tempfile::tempdir().unwrap(),
    );
    for ctx in &sessions {
        create_tables(ctx, folder.path().to_str().unwrap()).await;
    }
    for seed in seeds(80) {
        let (rng, ctx) = (&mut Rng::with_seed(seed), &sessions[seed as usize % 3]);
        let (body, n) = (any_query(rng, 1), rng.usize(..9));
        let tails = [
            String::new(),
            "ORDER BY b, a".into(),
            format!("ORDER BY b, a OFFSET {n}"),
            format!("ORDER BY b DESC, a LIMIT 20 OFFSET {n}"),
        ];
        let tail = rng.choice(tails).unwrap();
        let x = if tail.is_empty() {
            "value, b FROM list_diff(@, [1, 4]) ORDER BY 1, 2"
        } else {
            "* FROM list_diff(@, [1, 4]) ORDER BY idx"
        };
        for (columns, call) in [
            ("a, b", x),
            ("a", "* FROM list_diff(range(50), @) ORDER BY idx"),
            (
                "a, b",
                "* FROM graph_toposort(@, on_cycle => 'group') ORDER BY idx",
            ),
            ("a", "* FROM graph_dfs(memory_40, @) ORDER BY idx"),
        ] {
            let query = format!("SELECT {columns} FROM ({body}) q {tail}");
            store(ctx, &query).await;
            let sql = format!("SELECT {}", call.replace('@', &format!("({query})")));
            let expected = rows(ctx, &format!("SELECT {}", call.replace('@', "stored"))).await;
            assert_eq!(
                unless_hung(rows(ctx, &sql)).await,
                Some(expected),
                "seed {seed}: {sql}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_chain_of_calls_gives_its_rows_or_names_the_limit() {
    let chain = |calls: usize| {
        let step = |i: usize| format!(", t{} AS (SELECT value FROM list_diff(t{i}, [{i}]))", i + 1);
        let steps: String = (0..calls).map(step).collect();
        format!("WITH t0 AS (SELECT * FROM range(103)){steps} SELECT * FROM t{calls} ORDER BY 1")
    };
    let ctx = context(2, 8192);
    assert_eq!(rows(&ctx, &chain(100)).await, ["100", "101", "102"]);
    assert!(
        ragged_sql_tests::error(&ctx, &chain(200))
            .await
            .contains("limit of 128")
    );
}
