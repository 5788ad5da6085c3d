//! The limits of the manual, each from both sides.

use std::fs;

use crate::{csv, outcome, shell};

/// A command line could not hold these.
fn from_file(sql: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("long.sql"), sql).unwrap();
    outcome(shell(folder.path()).args(["-q", "--format", "csv", "-f", "long.sql"]))
}

#[test]
fn a_long_chain_is_answered_or_refused() {
    let sum = |terms| format!("SELECT {} AS n", vec!["1"; terms].join("+"));
    assert_eq!(from_file(&sum(2_000)).unwrap(), "n\n2000\n");
    let unions = vec!["SELECT 1, 2"; 5_000].join(" UNION ALL ");
    let casts = format!("SELECT 1{}", "::INT".repeat(5_000));
    for sql in [sum(100_000), unions, casts] {
        assert!(
            from_file(&sql)
                .unwrap_err()
                .contains("past the limit of 4096")
        );
    }
    let branches = "WHEN 1 + 1 = 3 THEN 0 ".repeat(3_000);
    assert_eq!(
        from_file(&format!("SELECT CASE {branches} ELSE 7 END AS n")).unwrap(),
        "n\n7\n"
    );
}

#[test]
fn deep_nesting_names_the_setting_that_allows_it() {
    let nested = |depth| {
        format!(
            "SELECT count(*) AS n FROM {}[1]{}",
            "list_diff(".repeat(depth),
            ", [2])".repeat(depth)
        )
    };
    let error = from_file(&nested(100)).unwrap_err();
    assert!(
        error.contains("past the limit of 50 levels") && error.contains("recursion_limit"),
        "{error}"
    );
    assert_eq!(from_file(&nested(20)).unwrap(), "n\n1\n");
}

#[test]
fn a_huge_gather_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    for layout in ["Utf8View", "Utf8", "LargeUtf8"] {
        let huge = format!("[arrow_cast(repeat('x', 1000000), '{layout}')], array_repeat(0, 3000)");
        let error = csv(
            folder.path(),
            &format!("SELECT str_pack(list_gather({huge}))"),
        )
        .unwrap_err();
        assert!(
            error.contains("list_gather: one batch") && error.contains("2^31 - 1"),
            "{error}"
        );
    }
}

#[test]
fn long_paths_stay_within_the_memory_limit() {
    let folder = tempfile::tempdir().unwrap();
    let run = |limit, sql: &str| {
        outcome(shell(folder.path()).args(["-q", "--format", "csv", "-m", limit, "-c", sql]))
    };
    // All paths together take 400 MB.
    let paths = "graph_shortest_paths((SELECT value, value + 1 FROM range(10000)), 0)";
    for filter in ["", "WHERE path[2] = 1"] {
        let longest = format!(
            "SELECT array_length(path) AS n FROM {paths} {filter} ORDER BY distance DESC LIMIT 1"
        );
        assert_eq!(run("16m", &longest).unwrap(), "n\n10001\n");
    }
    let error = run("100k", &format!("SELECT count(*) FROM {paths}")).unwrap_err();
    assert!(
        error.contains("graph_shortest_paths needs more than the memory limit"),
        "{error}"
    );
}

#[test]
fn a_last_record_is_held_to_the_limit_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("long.csv"),
        format!("a,b\n1,2\n3,{}", "x".repeat(70 << 20)),
    )
    .unwrap();
    let error = csv(folder.path(), "SELECT count(*) FROM 'long.csv'").unwrap_err();
    assert!(
        error.contains("line 3 is past the limit of 64 MiB"),
        "{error}"
    );
}

#[test]
fn a_huge_limit_takes_no_memory() {
    let groups = "SELECT max(value) AS n FROM range(3) GROUP BY value % 2 ORDER BY 1 DESC";
    assert_eq!(
        from_file(&format!("{groups} LIMIT 1000000000000000")).unwrap(),
        "n\n2\n1\n"
    );
}
