//! The cluster gives the single machine's answers.

use crate::processes::{Cluster, Process, binary, free_ports, table};

#[tokio::test(flavor = "multi_thread")]
async fn scalar_functions_run_in_several_tasks() {
    let cluster = Cluster::start().await;
    for calls in [
        "list_diff(words, ['w1']), list_diff_idx(words, ['w' || (id % 3)], 'int32'), list_gather(words, [1, 9])",
        "str_prefix(s), str_suffix(s, id % 12), str_starts_with(s, 'é1'), str_ends_with(s, '7.json')",
        "str_join(words, s), str_join([[a, b], [id, id]], '-', 'caffe2', 1)",
        "str_pack(words), str_unpack(str_pack(words)), str_unpack_bytes(str_pack(words))",
        "packed_count(str_pack(words)), packed_get(str_pack(words), id % 4), packed_get_bytes(str_pack(words), 1)",
        "list_diff([a, b], coalesce((SELECT array_agg(id) FROM t WHERE id % 2 = 0), []))",
        "list_diff([a], coalesce((SELECT array_agg(id) FROM t WHERE id < 0), [])), a - (SELECT max(a) FROM t)",
    ] {
        let sql = format!("SELECT id, {calls} FROM t ORDER BY id");
        assert!(cluster.same_answer(&sql).await.divide_a_stage(), "{sql}");
    }
}

/// As a join, it would be copied into every row. A literal is hashed once by each task that decodes it.
#[tokio::test(flavor = "multi_thread")]
async fn a_constant_list_travels_as_a_literal() {
    let cluster = Cluster::start().await;
    let y = "coalesce((SELECT array_agg(n) FROM (SELECT unnest(range(100 * id, 100 * id + 100)) AS n FROM t)), [])";
    let sql = format!("SELECT sum(cardinality(list_diff([150 * id], {y}))) FROM t");
    assert!(cluster.same_answer(&sql).await.divide_a_stage());

    let small = "SELECT list_diff([a], coalesce((SELECT array_agg(id) FROM t WHERE id = 1234), [])) AS kept FROM t";
    let explained = table(&cluster.remote, &format!("EXPLAIN {small}"))
        .await
        .unwrap();
    assert!(
        explained.contains("[1234]") && !explained.contains("JoinExec"),
        "{explained}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_difference_is_probed_in_several_tasks() {
    let cluster = Cluster::start().await;
    // With a literal `y`, probing is the only stage that has more than one task.
    for query in [
        "* FROM list_diff((SELECT a, s, words FROM t), [0, 419, 838]) ORDER BY idx",
        "idx, id FROM list_diff((SELECT a % 4, id FROM t WHERE b % 3 = 0), [1], idx_type => 'int32') ORDER BY idx LIMIT 300",
        "count(*) FROM list_diff((SELECT s FROM t), ['é7.json'])",
        "value, idx FROM list_diff((SELECT id FROM t WHERE id > 1990 OR id = 3), [1995]) ORDER BY idx",
    ] {
        let sql = format!("SELECT {query}");
        assert!(cluster.same_answer(&sql).await.divide_a_stage(), "{sql}");
        // The length of this `y` is not known, so both sides go into buckets.
        let in_buckets = sql.replace('[', "(SELECT unnest([").replace(']', "]))");
        cluster.same_answer(&in_buckets).await;
    }
    for query in [
        "* FROM list_diff((SELECT a FROM t), (SELECT b FROM t WHERE id % 2 = 0)) ORDER BY idx",
        "* FROM list_diff((SELECT a FROM t ORDER BY b DESC, id), (SELECT DISTINCT b FROM t WHERE id < 900)) ORDER BY idx",
        "* FROM list_diff((SELECT value FROM list_diff((SELECT a FROM t), [0]) ORDER BY idx), [419]) ORDER BY idx",
        "* FROM list_diff((SELECT a FROM t WHERE a > (SELECT avg(a) FROM t) ORDER BY id), [838]) ORDER BY idx",
        "* FROM list_diff([4, 9, 4], [9]) ORDER BY idx",
        "count(*) FROM list_diff((SELECT a FROM t WHERE id < 0), (SELECT a FROM t WHERE false))",
        "count(*), max(idx) FROM list_diff((SELECT a FROM t), (SELECT a FROM t LIMIT 0))",
        "count(value), count(words) FROM list_diff((SELECT s, words FROM t WHERE false), ['a'])",
        "count(node) FROM graph_toposort((SELECT a, b FROM t WHERE false))",
        "count(list_diff(words, ['w1'])) FROM t WHERE false",
    ] {
        cluster.same_answer(&format!("SELECT {query}")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn graphs_and_packed_files() {
    let cluster = Cluster::start().await;
    let (edges, file) = (
        "(SELECT a, b, s FROM t)",
        cluster.folder.path().join("words").display().to_string(),
    );
    for query in [
        format!("* FROM graph_dfs({edges}, [9, 3], order_by => 's') ORDER BY idx"),
        format!("* FROM graph_dfs({edges}, (SELECT a FROM t WHERE id < 9)) ORDER BY idx"),
        format!("* FROM graph_toposort({edges}, on_cycle => 'group') ORDER BY idx"),
        "level, node FROM graph_toposort((SELECT 'n' || a, 'n' || b FROM t), on_cycle => 'skip') ORDER BY idx LIMIT 9".to_owned(),
        format!("* FROM graph_cycles({edges}) ORDER BY component, node"),
        format!("(SELECT count(*) FROM graph_dfs({edges}, 1)) AS x, (SELECT count(*) FROM graph_dfs({edges}, [-1])) AS y"),
    ] {
        let sql = format!("SELECT {query}");
        assert!(cluster.same_answer(&sql).await.divide_a_stage(), "{sql}");
    }
    table(
        &cluster.local,
        &format!("COPY (SELECT s FROM t ORDER BY id) TO '{file}' STORED AS PACKED"),
    )
    .await
    .unwrap();
    for query in [
        format!("* FROM read_packed('{file}') ORDER BY idx"),
        format!(
            "count(*), sum(idx) FROM (SELECT idx FROM read_packed_bytes('{file}') UNION ALL SELECT id FROM t \
             UNION ALL SELECT idx FROM graph_dfs({edges}, 1) UNION ALL SELECT idx FROM list_diff((SELECT a FROM t), [0]))"
        ),
    ] {
        cluster.same_answer(&format!("SELECT {query}")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn graph_questions_and_keys() {
    let cluster = Cluster::start().await;
    let (edges, acyclic) = (
        "(SELECT a, b, id FROM t)",
        "(SELECT a, b, 1 AS q FROM t WHERE a < b)",
    );
    for query in [
        format!("* FROM graph_components({edges}) ORDER BY node"),
        format!("* FROM graph_components({edges}, kind => 'strong') ORDER BY node"),
        format!("* FROM graph_shortest_paths({edges}, [419], weight => 'id', max_distance => 9000, direction => 'both') ORDER BY node"),
        format!("path FROM graph_shortest_paths({acyclic}) WHERE node % 100 = 7 ORDER BY node"),
        format!("* FROM graph_closure({edges}, max_depth => 2) ORDER BY source, node"),
        format!("* FROM graph_quantities({acyclic}, quantity => 'q') ORDER BY source, node"),
        format!("* FROM graph_schedule({acyclic}, (SELECT id, b / 7.0 FROM t)) ORDER BY node"),
        format!("* FROM graph_reduction({edges}, on_cycle => 'group') ORDER BY 1, 2"),
        "* FROM graph_components((SELECT struct(a % 2, 'k' || a), struct(b % 2, 'k' || b) FROM t)) ORDER BY node".to_owned(),
        "* FROM list_keep((SELECT a, s FROM t), [0, 419]) ORDER BY idx".to_owned(),
        "* FROM list_diff(t, (SELECT b, a FROM t WHERE id > 9), keys => ['a', 'b']) ORDER BY idx".to_owned(),
        "list_keep(words, ['w1']), list_lookup(words, (SELECT array_agg('w' || id ORDER BY id) FROM t), -1) FROM t ORDER BY id".to_owned(),
    ] {
        cluster.same_answer(&format!("SELECT {query}")).await;
    }
    let plan = table(
        &cluster.remote,
        &format!("EXPLAIN SELECT * FROM graph_components({edges})"),
    )
    .await
    .unwrap();
    assert!(plan.contains("GraphSummarizeExec"), "{plan}");
}

#[tokio::test(flavor = "multi_thread")]
async fn any_query_is_an_argument() {
    let cluster = Cluster::start().await;
    for query in [
        "SELECT l.a FROM t l JOIN t r ON l.b = r.id WHERE r.s LIKE 'é1%' ORDER BY l.id",
        "SELECT a FROM t WHERE b IN (SELECT id FROM t WHERE id < 40) ORDER BY id",
        "SELECT a FROM t ORDER BY b, id OFFSET 1900",
        "SELECT a FROM t ORDER BY b, id LIMIT 50 OFFSET 7",
        "SELECT sum(a) OVER (ORDER BY id) % 1500 AS a FROM t ORDER BY id",
        "SELECT a FROM t WHERE id < 9 UNION ALL VALUES (419) ORDER BY 1",
    ] {
        for call in [
            format!("list_diff(({query}), [419])"),
            format!("list_diff((SELECT a FROM t), ({query}))"),
            format!("graph_dfs((SELECT a, b FROM t), ({query}))"),
            format!(
                "graph_toposort(({}), on_cycle => 'group')",
                query
                    .replacen(" FROM", ", -1 FROM", 1)
                    .replace("(419)", "(419, 1)")
            ),
        ] {
            cluster
                .same_answer(&format!("SELECT * FROM {call} ORDER BY idx"))
                .await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn one_command_starts_a_cluster_and_another_queries_it() {
    let (port, folder) = (free_ports(), tempfile::tempdir().unwrap());
    // As in the manual, the second command does not wait for the first, and neither names a key.
    let _cluster =
        Process::start(binary(folder.path()).args(["local", "--port", &port.to_string()]));
    std::fs::write(folder.path().join("edges.csv"), "a,b\ny,x\n").unwrap();
    std::fs::write(
        folder.path().join("sort.sql"),
        "SELECT node FROM graph_toposort((SELECT * FROM 'edges.csv')) ORDER BY idx;",
    )
    .unwrap();
    let mut sql = binary(folder.path());
    sql.args([
        "sql",
        "--url",
        &format!("df://127.0.0.1:{port}"),
        "-q",
        "--format",
        "csv",
    ]);
    let output = sql
        .args([
            "-f",
            "sort.sql",
            "-c",
            "SELECT list_diff([1, 2], [1]) AS kept",
        ])
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "node\ny\nx\nkept\n[2]\n",
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_keeps_its_options_and_a_name_its_dots() {
    let cluster = Cluster::start().await;
    let run = |sql: &str| {
        let mut shell = cluster.shell();
        let output = shell
            .args(["-q", "--format", "csv", "-c", sql])
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    run(
        "COPY (SELECT 5 AS n, 6 AS m) TO 'd.parquet'; COPY (FROM 'd.parquet') TO 'd.tsv'; COPY (FROM 'd.tsv') TO 'd.csv.gz'",
    );
    let read = |name| std::fs::read(cluster.folder.path().join(name)).unwrap();
    assert_eq!(read("d.tsv"), b"n\tm\n5\t6\n");
    assert!(read("d.csv.gz").starts_with(b"\x1f\x8b"));
    assert_eq!(
        run("SELECT sum(n) AS s FROM 'd.parquet' WHERE n = 5 GROUP BY m"),
        "s\n5\n"
    );
    assert_eq!(
        run("SELECT node FROM graph_toposort((SELECT n, m FROM 'd.parquet' WHERE n > 1))"),
        "node\n5\n6\n"
    );
}
