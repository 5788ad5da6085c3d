//! What is printed for unusual results, and for common mistakes.

use crate::{csv, outcome, repository, shell};

fn printed(args: &[&str]) -> Result<String, String> {
    outcome(shell(&repository()).arg("-q").args(args))
}

#[test]
fn an_empty_result_is_still_a_valid_file() {
    for (format, expected) in [
        ("json", "[]\n"),
        ("csv", "a,b\n"),
        ("tsv", "a\tb\n"),
        ("nd-json", ""),
    ] {
        let sql = "SELECT value AS a, [value] AS b FROM range(0)";
        assert_eq!(
            printed(&["--format", format, "-c", sql]).as_deref(),
            Ok(expected)
        );
    }
}

#[test]
fn columns_may_share_a_name() {
    let sql = "WITH t AS (SELECT 1 AS k) SELECT a.k, b.k, [a.k] AS l FROM t a, t b";
    assert_eq!(csv(&repository(), sql).as_deref(), Ok("k,k,l\n1,1,[1]\n"));
}

#[test]
fn a_mistake_gets_a_hint() {
    for (sql, hints) in [
        ("FROM graph_topsort((SELECT 1, 2))", &["graph_toposort"][..]),
        ("SELECT graph_dfs(1, 2)", &["use it in FROM"]),
        (
            "FROM graph_toposort((SELECT 1, 2), on_cycle = 'group')",
            &["on_cycle =>"],
        ),
        (
            "FROM graph_cycles((SELECT 1 AS boss, 'a' AS id))",
            &["boss", "Int64", "id", "Utf8"],
        ),
    ] {
        let message = printed(&["-c", sql]).unwrap_err();
        assert!(
            hints.iter().all(|hint| message.contains(hint)),
            "{sql}: {message}"
        );
    }
}

#[test]
fn an_error_in_a_script_has_a_place() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("job.sql"),
        "SELECT 1;\n\\h\n-- next\n\nSELECT\n  nothing;",
    )
    .unwrap();
    let message = outcome(shell(folder.path()).args(["-f", "job.sql"])).unwrap_err();
    assert!(
        message.contains("job.sql") && message.contains("line 5"),
        "{message}"
    );
}

#[test]
fn a_parameter_is_text_wherever_a_literal_can_stand() {
    let sql = "SELECT node, $root AS again FROM graph_toposort((VALUES ($root, 'b'), ('c', 'd')), $root, on_cycle => $how)";
    let args = [
        "--format",
        "tsv",
        "--param",
        "root=a'); --",
        "--param",
        "how=group",
        "-c",
        sql,
    ];
    assert_eq!(
        printed(&args).as_deref(),
        Ok("node\tagain\na'); --\ta'); --\nb\ta'); --\n")
    );
    assert!(
        printed(&["-c", "SELECT $missing"])
            .unwrap_err()
            .contains("$missing")
    );
}

#[test]
fn an_offset_in_a_derived_table_keeps_its_sort() {
    let sql = "SELECT column1 FROM (SELECT * FROM (VALUES (1, 40), (2, 30), (3, 20)) ORDER BY column2 OFFSET 2)";
    assert_eq!(csv(&repository(), sql).as_deref(), Ok("column1\n1\n"));
}

#[test]
fn an_argument_may_start_with_a_query_in_parentheses() {
    let sql = "SELECT node FROM graph_cycles(((SELECT 1, 2) UNION ALL (SELECT 2, 1)))";
    assert_eq!(csv(&repository(), sql).as_deref(), Ok("node\n1\n2\n"));
}
