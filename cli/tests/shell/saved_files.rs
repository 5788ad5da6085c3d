//! Edge lists and word lists as people save them: the clean file's result, or a message with the cause.

use crate::csv;

const EDGES: &str = "from,to\nlibc,zlib\nzlib,git\n";
const SORT: &str = "SELECT node FROM graph_toposort((SELECT * FROM 'f.csv')) ORDER BY idx";
const SORTED: &str = "node\nlibc\nzlib\ngit\n";

const WORDS: &str = "word\nthe\nof\n";
const SUBTRACT: &str =
    "SELECT value FROM list_diff(['the', 'cat', 'of'], (SELECT word FROM 'f.csv'))";
const SUBTRACTED: &str = "value\ncat\n";

fn on_file(contents: &str, sql: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f.csv"), contents).unwrap();
    csv(folder.path(), sql)
}

fn with_options(columns: &str, options: &str, query: &str) -> String {
    let table = format!(
        "CREATE EXTERNAL TABLE f {columns} STORED AS CSV LOCATION 'f.csv' OPTIONS ({options})"
    );
    format!("{table}; {}", query.replace("'f.csv'", "f"))
}

#[test]
fn line_endings_marks_and_blank_lines_change_nothing() {
    for (clean, sql, expected) in [(EDGES, SORT, SORTED), (WORDS, SUBTRACT, SUBTRACTED)] {
        for saved in [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            format!("\n{}\n", clean.replace('\n', "\n\n")),
            clean.trim_end().to_owned(),
        ] {
            assert_eq!(on_file(&saved, sql).as_deref(), Ok(expected), "{saved:?}");
        }
    }
}

#[test]
fn another_delimiter_gets_the_option_that_reads_it() {
    for delimiter in [";", "\t"] {
        let saved = EDGES.replace(',', delimiter);
        let message = on_file(&saved, SORT).unwrap_err();
        assert!(message.contains("OPTIONS ('format.delimiter'"), "{message}");
        let sql = with_options("", &format!("'format.delimiter' '{delimiter}'"), SORT);
        assert_eq!(on_file(&saved, &sql).as_deref(), Ok(SORTED));
    }
}

#[test]
fn a_title_or_an_empty_file_is_an_error() {
    for (saved, sql, cause) in [
        (
            format!("Dependencies\n{EDGES}"),
            SORT,
            "Expected 1 records, found 2 records at line 2",
        ),
        (
            format!("Dependencies,\n,\n{EDGES}"),
            SORT,
            "column 2 of `edges` has no name. If a CSV file has a title",
        ),
        (
            ",from,to\n0,1,2\n".to_owned(),
            SORT,
            "column 1 of `edges` has no name",
        ),
        (
            format!("Dependencies,\n{EDGES}"),
            "SELECT * FROM list_diff((SELECT * FROM 'f.csv'), ['libc'])",
            "column 2 of `x` has no name",
        ),
        (format!("Stop words\n{WORDS}"), SUBTRACT, "Stop words"),
        (String::new(), SORT, "got none"),
        (String::new(), SUBTRACT, "No field named word"),
    ] {
        let message = on_file(&saved, sql).unwrap_err();
        assert!(message.contains(cause), "{saved:?}: {message}");
    }
}

#[test]
fn options_cover_what_no_reader_can_tell() {
    let sql = with_options(
        "(a VARCHAR, b VARCHAR)",
        "'format.has_header' 'false'",
        SORT,
    );
    assert_eq!(
        on_file("007,7\n7,08\n", &sql).as_deref(),
        Ok("node\n007\n7\n08\n")
    );
}
