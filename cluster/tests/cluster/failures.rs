//! Errors reach the client, and a lost executor never shortens an answer.

use datafusion::error::DataFusionError;

use crate::processes::{Cluster, binary, table, until};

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
    let output = binary()
        .args([
            "sql",
            "--url",
            &cluster.url,
            "-c",
            "SELECT str_prefix('a', -1)",
        ])
        .output()
        .unwrap();
    assert!(
        !output.status.success()
            && String::from_utf8_lossy(&output.stderr).contains("must not be negative")
    );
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
                assert!(message.to_lowercase().contains("executor"), "{message}");
            }
        }
    }
}
