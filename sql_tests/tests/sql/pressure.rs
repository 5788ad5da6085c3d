//! Large inputs, small pools, cancellation and concurrent queries.

use std::sync::Arc;
use std::time::Duration;

use datafusion::arrow::array::{Int64Array, RecordBatch};
use datafusion::datasource::MemTable;
use datafusion::error::DataFusionError;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::prelude::{SessionConfig, SessionContext};
use ragged_sql_tests::{batches, cells, context, error, rows};

/// A session with a pool of `bytes`, and a table `chain` of `edges` edges as 1,000 slices of one batch.
fn limited(bytes: usize, edges: i64) -> SessionContext {
    let runtime = RuntimeEnvBuilder::new()
        .with_memory_limit(bytes, 1.0)
        .build_arc()
        .unwrap();
    let ctx =
        SessionContext::new_with_config_rt(SessionConfig::new().with_target_partitions(2), runtime);
    datafusion_ragged::register_all(&ctx).unwrap();
    let ends = |first| Arc::new(Int64Array::from_iter_values(first..first + edges)) as _;
    let (batch, size) = (
        RecordBatch::try_from_iter([("a", ends(0)), ("b", ends(1))]).unwrap(),
        edges as usize / 1000,
    );
    let slices = (0..1000)
        .map(|slice| batch.slice(slice * size, size))
        .collect();
    ctx.register_table(
        "chain",
        Arc::new(MemTable::try_new(batch.schema(), vec![slices]).unwrap()),
    )
    .unwrap();
    ctx
}

/// Waits for work that was told to stop. The bound is there to end a hang, not to measure.
pub async fn pool_empties(ctx: &SessionContext) {
    for _ in 0..3000 {
        if ctx.runtime_env().memory_pool.reserved() == 0 {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!(
        "{} bytes stay reserved",
        ctx.runtime_env().memory_pool.reserved()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn slices_are_not_each_charged_for_their_whole_batch() {
    let sql = "SELECT count(*) FROM graph_toposort(chain)";
    assert_eq!(rows(&limited(256 << 20, 1_000_000), sql).await, ["1000001"]);
    assert!(
        error(&limited(1 << 20, 1_000_000), sql)
            .await
            .starts_with("Resources exhausted")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn any_limit_gives_the_answer_or_a_refusal() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("words").display().to_string();
    let copy = format!("COPY (SELECT 'word ' || a FROM chain) TO '{file}' STORED AS PACKED");
    rows(&limited(1 << 30, 50_000), &copy).await;
    let text = "(SELECT 'a long node name ' || a, 'a long node name ' || b FROM chain)";
    for (sql, answer) in [
        (
            "SELECT count(*) FROM list_diff(chain, (SELECT b FROM chain))".to_owned(),
            "1",
        ),
        (
            "SELECT count(*) FROM graph_dfs(chain, (SELECT a FROM chain), order_by => 'b')"
                .to_owned(),
            "50001",
        ),
        (
            format!("SELECT count(*) FROM graph_toposort({text}, on_cycle => 'group')"),
            "50001",
        ),
        (
            "SELECT count(*) FROM graph_cycles((SELECT a << 32, (b % 50000) << 32 FROM chain))"
                .to_owned(),
            "50000",
        ),
        (
            "SELECT count(*) FROM graph_components(chain)".to_owned(),
            "50001",
        ),
        (
            "SELECT count(*) FROM graph_shortest_paths(chain, 0, weight => 'b')".to_owned(),
            "50001",
        ),
        (
            "SELECT count(*) FROM graph_closure(chain, max_depth => 1)".to_owned(),
            "100001",
        ),
        (
            "SELECT count(*) FROM graph_quantities((SELECT *, 1 AS q FROM chain), quantity => 'q')"
                .to_owned(),
            "50001",
        ),
        (
            "SELECT count(*) FROM graph_schedule(chain, (SELECT value, 1 FROM range(50001)))"
                .to_owned(),
            "50001",
        ),
        ("SELECT sum(depth) FROM graph_routes(chain, (VALUES (0, 50000), (7, 9)), weight => 'b')".to_owned(), "50002"),
        ("SELECT count(*) FROM graph_paths(chain, weight => 'b')".to_owned(), "50001"),
        ("SELECT count(*) FROM graph_simple_cycles((SELECT a, b % 50000 FROM chain), max_length => 50000)".to_owned(), "1"),
        ("SELECT max(retained) FROM graph_dominators(chain)".to_owned(), "50001"),
        (
            "SELECT count(*) FROM graph_reduction(chain)".to_owned(),
            "50000",
        ),
        (
            format!("SELECT count(*) FROM read_packed('{file}')"),
            "50000",
        ),
        (copy.clone(), "50000"),
    ] {
        let mut fitted = Vec::new();
        for bytes in [
            1 << 10,
            1 << 18,
            1 << 20,
            1 << 21,
            1 << 22,
            1 << 23,
            1 << 26,
        ] {
            let ctx = limited(bytes, 50_000);
            let result = batches(&ctx, &sql).await;
            fitted.push(result.is_ok());
            match result {
                Ok(batches) => assert_eq!(cells(&batches), [[answer]], "{sql}"),
                Err(error) => assert!(
                    matches!(error.find_root(), DataFusionError::ResourcesExhausted(_)),
                    "{sql}: {error}"
                ),
            }
            pool_empties(&ctx).await;
        }
        // A difference spills all that it holds.
        assert!(fitted[0] == sql.contains("list_diff") && fitted[6], "{sql}: {fitted:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_memory_of_a_difference_does_not_grow_with_x() {
    let sql = "SELECT count(value) FROM list_diff((SELECT * FROM range(5000000)), [1, 2])";
    assert_eq!(rows(&limited(1 << 16, 1000), sql).await, ["4999998"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn weak_components_hold_no_edges() {
    let sql = "SELECT count(*), count(DISTINCT component) FROM graph_components((SELECT value % 1000, (value + 10) % 1000 FROM range(8000000)))";
    assert_eq!(rows(&limited(32 << 20, 1000), sql).await, ["1000 10"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_closure_streams() {
    let sql = "SELECT count(*), max(depth) FROM graph_closure(chain)";
    assert_eq!(
        rows(&limited(8 << 20, 10_000), sql).await,
        ["50015001 10000"]
    );
}

#[test]
fn a_million_nodes_deep_on_a_small_stack() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(2 << 20)
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let (ctx, ring) = (
            limited(1 << 30, 1_000_000),
            "(SELECT a, b % 1000000 FROM chain)",
        );
        assert_eq!(
            rows(&ctx, "SELECT count(*), max(depth) FROM graph_dfs(chain, 0)").await,
            ["1000001 1000000"]
        );
        assert_eq!(
            rows(
                &ctx,
                "SELECT count(*), max(level) FROM graph_toposort(chain)"
            )
            .await,
            ["1000001 1000000"]
        );
        assert_eq!(
            rows(
                &ctx,
                &format!("SELECT count(*), max(component) FROM graph_cycles({ring})")
            )
            .await,
            ["1000000 0"]
        );
        for (query, answer) in [
            ("max(component) FROM graph_components(chain)", "0"),
            (&format!("max(component) FROM graph_components({ring}, kind => 'strong')"), "0"),
            ("cardinality(path) FROM graph_shortest_paths(chain) WHERE node = 999999", "1000000"),
            ("count(*) FROM (SELECT * FROM graph_closure(chain) LIMIT 7)", "7"),
            ("sum(quantity) FROM graph_quantities((SELECT *, 1 AS q FROM chain), quantity => 'q')", "1000001"),
            ("max(finish), max(slack) FROM graph_schedule(chain, (SELECT value, 2 FROM range(1000001)))", "2000002 0"),
            ("count(*) FROM graph_reduction(chain) WHERE NOT implied", "1000000"),
        ] {
            assert_eq!(rows(&ctx, &format!("SELECT {query}")).await, [answer], "{query}");
        }
        let message = error(&ctx, &format!("SELECT * FROM graph_toposort({ring})")).await;
        assert!(
            message.contains("0 -> 1 -> 2")
                && message.contains("(999992 more) -> 0")
                && message.len() < 400,
            "{message}"
        );
    });
}

/// That the list is hashed only once is counted in the crate's own tests.
#[tokio::test(flavor = "multi_thread")]
async fn a_large_constant() {
    let (ctx, subquery) = (
        context(2, 8192),
        "(SELECT array_agg(value * 2) FROM range(100000))",
    );
    let literal = format!("{:?}", (0..100_000).map(|n| 2 * n).collect::<Vec<_>>());
    for y in [&literal, subquery, &format!("coalesce({subquery}, [])")] {
        let sql = format!(
            "SELECT sum(cardinality(kept)) FROM (SELECT list_diff([value], {y}) AS kept FROM range(100000))"
        );
        assert_eq!(rows(&ctx, &sql).await, ["50000"]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn concurrent_queries_keep_their_own_constants() {
    let ctx = context(4, 50);
    let queries = (0..48).map(|n| {
        let y = if n % 2 == 0 {
            format!("range({n})")
        } else {
            format!("(SELECT array_agg(value) FROM range({n}))")
        };
        let (ctx, sql) = (
            ctx.clone(),
            format!("SELECT sum(cardinality(list_diff([value], {y}))) FROM range(2000)"),
        );
        tokio::spawn(async move { assert_eq!(rows(&ctx, &sql).await, [(2000 - n).to_string()]) })
    });
    futures::future::try_join_all(queries).await.unwrap();
}
