//! Errors reach the client, and a lost executor never shortens an answer.

use datafusion::error::DataFusionError;
use futures::future::join_all;
use ragged_layouts::seeds;

use crate::processes::{Cluster, outcome, table, until};

#[tokio::test(flavor = "multi_thread")]
async fn errors_keep_their_messages() {
    let cluster = Cluster::start().await;
    for (sql, message) in [
        (
            "SELECT * FROM graph_toposort((SELECT id % 2, (id + 1) % 2 FROM t))",
            "has a cycle: 0 -> 1 -> 0",
        ),
        (
            "SELECT str_unpack(CASE WHEN id = 1700 THEN X'050000000c000000' END) FROM t",
            "the count 5 needs a header",
        ),
    ] {
        let error = table(&cluster.remote, sql).await.unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let error = outcome(cluster.shell().args(["-c", "SELECT str_prefix('a', -1)"]));
    assert!(error.unwrap_err().contains("must not be negative"));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_travel_is_a_planning_error() {
    let cluster = Cluster::start().await;
    cluster
        .remote
        .sql("CREATE TABLE here AS VALUES (1, 2)")
        .await
        .unwrap();
    let copy = format!(
        "COPY (SELECT s FROM t) TO '{}/words' STORED AS PACKED",
        cluster.folder.path().display()
    );
    for sql in [
        "SELECT * FROM graph_toposort(here)",
        "SELECT * FROM list_diff((SELECT a FROM t), (SELECT * FROM range(3)))",
        &copy,
    ] {
        match cluster
            .remote
            .sql(sql)
            .await
            .unwrap()
            .create_physical_plan()
            .await
        {
            Err(DataFusionError::Plan(message)) => {
                assert!(message.contains("cannot run on a cluster"), "{message}")
            }
            other => panic!("{sql}: {other:?}"),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kept_graph_is_refused() {
    let cluster = Cluster::start().await;
    let error = outcome(
        cluster
            .shell()
            .args(["-c", "CREATE GRAPH g AS VALUES (1, 2)"]),
    )
    .unwrap_err();
    assert!(
        error.contains("a kept graph cannot run on a cluster"),
        "{error}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_executor_never_shortens_the_answer() {
    let mut cluster = Cluster::start().await;
    // Slow enough that the first task ends long before the last.
    let slow = "SELECT cardinality(string_to_array(repeat('x,', 3000 + a), ',')) % 7, id FROM t";
    let sql = format!("SELECT count(*), sum(idx), sum(idx * id) FROM list_diff(({slow}), [3])");
    let expected = table(&cluster.local, &sql).await.unwrap();

    for survivors in [1, 0] {
        let before = cluster.finished(survivors).len();
        let (remote, sql) = (cluster.remote.clone(), sql.clone());
        let query = tokio::spawn(async move { table(&remote, &sql).await });
        until(|| cluster.finished(survivors).len() > before).await;
        cluster.executors.truncate(survivors);
        assert!(!query.is_finished());
        match (survivors, query.await.unwrap()) {
            (1, answer) => assert_eq!(answer.unwrap(), expected),
            (_, answer) => {
                let message = answer.unwrap_err().to_string();
                assert!(message.contains("the cluster has no executor"), "{message}");
            }
        }
    }
}

/// Each query has several stages of several tasks, so that a kill finds some that are partly done.
fn queries_of_every_table_function() -> Vec<String> {
    let y = "(SELECT DISTINCT a FROM t WHERE id % 3 = 0)";
    let edges =
        "(SELECT a % 90 AS src, a % 90 + 1 + b % 5 AS dst, min(id % 2) AS w FROM t GROUP BY 1, 2)";
    let tasks = "(SELECT a, min(b % 9) FROM t WHERE a < 95 GROUP BY a)";
    let calls = [
        format!("list_diff((SELECT b FROM t), {y})"),
        format!("list_keep((SELECT b FROM t), {y})"),
        format!("graph_toposort({edges})"),
        format!("graph_dfs({edges}, 0)"),
        "graph_cycles((SELECT DISTINCT a % 90, b % 90 FROM t))".into(),
        format!("graph_components({edges})"),
        format!("graph_closure({edges}, max_depth => 2)"),
        format!("graph_shortest_paths({edges}, 0, weight => 'w')"),
        format!("graph_routes({edges}, (SELECT a % 9, b % 90 FROM t), weight => 'w')"),
        format!("(SELECT idx, path FROM graph_paths({edges}, 80, max_depth => 3))"),
        "graph_simple_cycles((SELECT DISTINCT a % 90, b % 90 FROM t), max_length => 2)".into(),
        format!("graph_dominators({edges})"),
        format!("graph_reduction({edges})"),
        format!("graph_quantities({edges}, 0, quantity => 'w')"),
        format!("graph_schedule({edges}, {tasks})"),
        // Plain SQL, in which a stage that is rolled back would count rows twice.
        "(SELECT a % 7, count(*), sum(n) FROM (SELECT a, b, count(*) AS n FROM t GROUP BY a, b) GROUP BY 1)".into(),
    ];
    calls
        .map(|call| format!("SELECT * FROM {call} ORDER BY 1, 2"))
        .into()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_query_survives_kills_in_a_row() {
    let mut cluster = Cluster::start().await;
    let queries = queries_of_every_table_function();
    let expected = join_all(queries.iter().map(|sql| table(&cluster.local, sql))).await;
    for round in seeds(2) {
        let copy = cluster
            .folder
            .path()
            .join(format!("copy{round}"))
            .display()
            .to_string();
        let rows = "SELECT id, a % 3 AS part FROM t GROUP BY id, a";
        let write = format!("COPY ({rows}) TO '{copy}' STORED AS PARQUET PARTITIONED BY (part)");
        let running = Vec::from_iter(queries.iter().chain([&write]).cloned().map(|sql| {
            let remote = cluster.remote.clone();
            tokio::spawn(async move { table(&remote, &sql).await })
        }));
        // Each round kills at another moment.
        let victim = round as usize % 2;
        let done = || cluster.finished(0).len() + cluster.finished(1).len();
        let due = done() + 4 + round as usize * 7 % 30;
        let all_ended = || running.iter().all(|query| query.is_finished());
        until(|| done() >= due || all_ended()).await;
        let was_busy = !all_ended();
        cluster.replace(victim);

        let answers = Vec::from_iter(
            join_all(running)
                .await
                .into_iter()
                .map(|a| a.unwrap().unwrap()),
        );
        for ((sql, answer), expected) in queries.iter().zip(&answers).zip(&expected) {
            assert_eq!(answer, expected.as_ref().unwrap(), "round {round}: {sql}");
        }
        assert!(was_busy, "round {round} ended before its kill");
        let written = format!("SELECT count(*) AS n FROM '{copy}'");
        let count = outcome(
            cluster
                .shell()
                .args(["-q", "--format", "csv", "-c", &written]),
        );
        assert_eq!(count.unwrap(), "n\n2000\n");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_query_ends_when_its_scheduler_does() {
    let mut cluster = Cluster::start().await;
    cluster.executors.truncate(1);
    let slow = "SELECT sum(cardinality(string_to_array(repeat('x,', 3000 + a), ','))) FROM t";
    let remote = cluster.remote.clone();
    let query = tokio::spawn(async move { table(&remote, slow).await });
    until(|| !cluster.finished(0).is_empty()).await;
    cluster.scheduler = None;
    let message = query.await.unwrap().unwrap_err().to_string();
    assert!(
        message.contains("no scheduler answers at 127.0.0.1"),
        "{message}"
    );
}
