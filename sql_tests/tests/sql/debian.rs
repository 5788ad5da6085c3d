//! Debian 12's whole dependency graph, against what networkx finds in it.

use ragged_sql_tests::{context, error, repository, rows};

#[tokio::test(flavor = "multi_thread")]
async fn the_whole_graph() {
    let (ctx, file) = (
        context(4, 8192),
        repository("sql_tests/data/debian_depends.parquet"),
    );
    rows(
        &ctx,
        &format!("CREATE TABLE depends AS SELECT * FROM '{}'", file.display()),
    )
    .await;
    rows(
        &ctx,
        "CREATE VIEW build AS SELECT depends_on, package FROM depends",
    )
    .await;

    let grouped = "SELECT count(*), max(level) + 1 FROM graph_toposort(build, on_cycle => 'group')";
    assert_eq!(rows(&ctx, grouped).await, ["63746 36"]);
    assert_eq!(
        rows(
            &ctx,
            "SELECT count(*) FROM graph_toposort(build, on_cycle => 'skip')"
        )
        .await,
        ["14814"]
    );
    assert!(
        error(&ctx, "SELECT * FROM graph_toposort(build)")
            .await
            .contains("bochs -> bochs-wx -> bochs")
    );

    let sizes = "SELECT size, count(*) FROM (SELECT count(*) AS size FROM graph_cycles(build) GROUP BY component) GROUP BY 1 ORDER BY 1";
    assert_eq!(
        rows(&ctx, sizes).await,
        ["2 41", "3 5", "4 5", "5 1", "6 1", "7 1"]
    );
    assert_eq!(
        rows(
            &ctx,
            "SELECT node FROM graph_cycles(build) WHERE component = 'libc6'"
        )
        .await,
        ["libc6", "libgcc-s1"]
    );
    let after_cycles =
        "SELECT count(*) FROM graph_dfs(build, (SELECT node FROM graph_cycles(build)))";
    assert_eq!(rows(&ctx, after_cycles).await, ["48932"]);

    let why = "SELECT depth FROM graph_shortest_paths(depends, 'gnome') WHERE node = 'perl'";
    assert_eq!(rows(&ctx, why).await, ["4"]);

    for (package, reached) in [
        ("python3", "41"),
        ("git", "50"),
        ("gnome", "1146"),
        ("kde-full", "1245"),
    ] {
        assert_eq!(
            rows(
                &ctx,
                &format!("SELECT count(*) FROM graph_dfs(depends, '{package}')")
            )
            .await,
            [reached]
        );
    }
}
