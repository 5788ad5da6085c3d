//! `COPY ... STORED AS LINES`.

use std::fs;

use crate::csv;

#[test]
fn read_lines_gives_back_what_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let lines = "['\u{feff}a', '\"b,', '', ' # é ', '']";
    csv(
        folder.path(),
        &format!("COPY (SELECT unnest({lines})) TO 'v.txt' STORED AS LINES"),
    )
    .unwrap();
    let same =
        format!("SELECT array_agg(value ORDER BY idx) = {lines} AS same FROM read_lines('v.txt')");
    assert_eq!(csv(folder.path(), &same).unwrap(), "same\ntrue\n");

    csv(folder.path(), "COPY (SELECT value::TEXT AS t FROM range(30000) ORDER BY value DESC) TO 'v.txt' STORED AS LINES").unwrap();
    let expected = String::from_iter((0..30_000).rev().map(|n| format!("{n}\n")));
    assert!(fs::read_to_string(folder.path().join("v.txt")).unwrap() == expected);
}

#[test]
fn what_no_line_can_hold_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("v.txt"), "old\n").unwrap();
    for (rows, fault) in [
        ("VALUES ('a'), (NULL)", "row 2 is NULL"),
        ("VALUES ('a' || chr(10))", "row 1 holds a line break"),
        ("VALUES ('a' || chr(13))", "row 1 holds a line break"),
        ("VALUES (1)", "must be text, got Int64"),
        ("VALUES ('a', 'b')", "takes one column"),
    ] {
        let error = csv(
            folder.path(),
            &format!("COPY ({rows}) TO 'v.txt' STORED AS LINES"),
        )
        .unwrap_err();
        assert!(error.contains(fault), "{error}");
        assert_eq!(
            fs::read_to_string(folder.path().join("v.txt")).unwrap(),
            "old\n"
        );
    }
}
