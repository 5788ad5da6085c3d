//! A kept graph stands wherever its query does.

use datafusion::prelude::SessionContext;
use ragged_sql_tests::{cells, context, rows, shell_context};

use crate::pressure::pool_empties;

/// The rows of a statement as the shell runs it, sorted, or else its error.
async fn outcome(ctx: &SessionContext, sql: &str) -> Result<Vec<String>, String> {
    let run = async { ragged_engine::sql(ctx, sql).await?.collect().await };
    let rows = cells(&run.await.map_err(|error| error.strip_backtrace())?);
    let mut rows = Vec::from_iter(rows.iter().map(|row| row.join(" ")));
    rows.sort();
    Ok(rows)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_function_gives_what_it_gives_on_the_query() {
    let ctx = shell_context();
    let edges = "SELECT 'n' || (value * 7 % 23) AS a, CASE WHEN value % 9 > 0 THEN 'n' || (value * 5 % 31) END AS b, \
        value % 4 AS w, CAST(value / 8.0 AS DECIMAL(5, 3)) AS d, value - 3 AS signed, 'e' || value AS id FROM range(40)";
    for (kind, name) in [("VIEW", "plain"), ("GRAPH", "kept")] {
        outcome(&ctx, &format!("CREATE {kind} {name} AS {edges}"))
            .await
            .unwrap();
    }
    let mut failures = 0;
    for call in [
        "@",
        "list_diff((SELECT a FROM @ WHERE w = 0 ORDER BY id), ['n0'])",
        "graph_toposort(@)",
        "graph_toposort(@, on_cycle => 'group', direction => 'backward')",
        "graph_cycles((SELECT * FROM @))",
        "graph_cycles((SELECT b, a FROM @ WHERE w > 0))",
        "graph_dfs(@, ['n7', 'stranger'], order_by => 'd')",
        "graph_dfs(@, 'stranger')",
        "graph_components(@)",
        "graph_shortest_paths(@, 'n7', weight => 'd', edge_id => 'id', max_distance => 9)",
        "graph_shortest_paths(@, 'n7', weight => 'signed')",
        "graph_shortest_paths(@, 'n7', weight => 'id')",
        "graph_shortest_paths(@, 'n7', weight => 'none')",
        "graph_routes(@, (SELECT b, a FROM @), weight => 'w', edge_id => 'id')",
        "graph_paths(@, 'n7', max_depth => 3, weight => 'w', quantity => 'signed', order_by => 'id')",
        "graph_simple_cycles(@, max_length => 9, edge_id => 'id')",
        "graph_dominators(@, 'n7', direction => 'both')",
        "graph_closure(@, (VALUES ('n7'), ('stranger')))",
        "graph_closure(@) WHERE source = 'n7' AND depth <= 2",
        "graph_closure(@, 7)",
        "graph_quantities(@, 'n30', quantity => 'd')",
        "graph_schedule(@, (VALUES ('n7', 1)))",
        "graph_reduction(@, on_cycle => 'group')",
    ] {
        let [plain, kept] =
            ["plain", "kept"].map(|name| format!("SELECT * FROM {}", call.replace('@', name)));
        let expected = outcome(&ctx, &plain).await;
        failures += usize::from(expected.is_err());
        assert_eq!(outcome(&ctx, &kept).await, expected, "{call}");
    }
    assert_eq!(failures, 7);
}

#[tokio::test(flavor = "multi_thread")]
async fn statements_work_as_for_tables() {
    let ctx = shell_context();
    for (sql, expected) in [
        ("CREATE TABLE t AS VALUES (1, 2)", Ok("")),
        ("create /* a comment */ graph g AS SELECT * FROM t", Ok("")),
        ("INSERT INTO t VALUES (2, 3)", Ok("1")),
        ("SELECT node FROM graph_toposort(g)", Ok("1,2")),
        (
            "CREATE GRAPH g AS SELECT * FROM t",
            Err("'g' already exists"),
        ),
        (
            "CREATE GRAPH t AS SELECT * FROM g",
            Err("'t' already exists"),
        ),
        ("CREATE GRAPH IF NOT EXISTS g AS SELECT * FROM t", Ok("")),
        (
            "CREATE OR REPLACE GRAPH g AS SELECT 1.5, 2",
            Err("must be a whole number"),
        ),
        (
            "CREATE OR REPLACE GRAPH g AS SELECT 1",
            Err("at least two columns"),
        ),
        ("DELETE FROM g", Err("DELETE")),
        ("INSERT INTO g VALUES (5, 6)", Err("not implemented")),
        ("SELECT * FROM g", Ok("1 2")),
        (
            "CREATE OR REPLACE GRAPH g AS SELECT * FROM g UNION ALL VALUES (7, 8)",
            Ok(""),
        ),
        ("SELECT * FROM g", Ok("1 2,7 8")),
        (
            "SELECT 1 AS graph, 'DROP GRAPH' AS create",
            Ok("1 DROP GRAPH"),
        ),
        ("DROP GRAPH t", Err("no graph")),
        ("DROP GRAPH g", Ok("")),
        ("DROP GRAPH g", Err("there is no graph 'g'")),
        ("DROP GRAPH IF EXISTS g", Ok("")),
    ] {
        match (outcome(&ctx, sql).await, expected) {
            (Ok(rows), Ok(expected)) => assert_eq!(rows.join(","), expected, "{sql}"),
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{sql}: {error}"),
            (other, _) => panic!("{sql}: {other:?}"),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_app_asks_without_building_and_holds_the_memory_until_the_drop() {
    let ctx = context(4, 8192);
    let edges = ctx
        .sql("SELECT value, value + 1 AS next FROM range(300000)")
        .await
        .unwrap();
    datafusion_ragged::register_graph(&ctx, "chain", edges)
        .await
        .unwrap();
    assert!(ctx.runtime_env().memory_pool.reserved() > 300_000 * 16);
    // The whole closure has 45 billion rows.
    rows(
        &ctx,
        "CREATE VIEW under AS SELECT * FROM graph_closure(chain)",
    )
    .await;
    for (filter, count) in [
        ("source IN (299998, 299990)", "14"),
        ("depth = 1", "300000"),
    ] {
        assert_eq!(
            rows(&ctx, &format!("SELECT count(*) FROM under WHERE {filter}")).await,
            [count]
        );
    }
    let plan = rows(&ctx, "EXPLAIN SELECT * FROM graph_closure(chain, 5)")
        .await
        .concat();
    assert_eq!(plan.matches("DataSourceExec").count(), 1, "{plan}");
    let frame =
        datafusion_ragged::dataframe::graph_cycles(ctx.table("chain").await.unwrap()).unwrap();
    let plan = frame
        .explain(false, false)
        .unwrap()
        .to_string()
        .await
        .unwrap();
    assert!(
        plan.contains("GraphExec") && !plan.contains("DataSourceExec"),
        "{plan}"
    );
    rows(&ctx, "DROP VIEW under").await;
    rows(&ctx, "DROP TABLE chain").await;
    pool_empties(&ctx).await;
}
