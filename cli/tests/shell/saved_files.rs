//! Edge lists and word lists as people save them: the clean file's result, or a message with the cause.

use crate::csv;

const EDGES: &str = "from,to\nlibc,zlib\nzlib,git\n";
const SORT: &str = "SELECT node FROM graph_toposort('f.csv') ORDER BY idx";
const SORTED: &str = "node\nlibc\nzlib\ngit\n";

const WORDS: &str = "word\nthe\nof\n";
const SUBTRACT: &str = "SELECT value FROM list_diff(['the', 'cat', 'of'], 'f.csv')";
const SUBTRACTED: &str = "value\ncat\n";

fn on_file(contents: impl AsRef<[u8]>, sql: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f.csv"), contents).unwrap();
    csv(folder.path(), sql)
}

#[test]
fn line_endings_marks_and_blank_lines_change_nothing() {
    for (clean, sql, expected) in [(EDGES, SORT, SORTED), (WORDS, SUBTRACT, SUBTRACTED)] {
        for saved in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}"),
            format!("\n{}\n", clean.replace('\n', "\n\n")),
            clean.trim_end().to_owned(),
        ] {
            assert_eq!(on_file(&saved, sql).as_deref(), Ok(expected), "{saved:?}");
        }
    }
}

#[test]
fn delimiters_titles_and_comments_are_detected() {
    for saved in [
        EDGES.replace(',', ";"),
        EDGES.replace(',', "\t"),
        EDGES.replace(',', "|"),
        format!("Dependencies\n{EDGES}"),
        format!("# exported, by hand\n# twice\n{EDGES}"),
        EDGES.replace("zlib\n", "zlib\n   \n"),
    ] {
        assert_eq!(on_file(&saved, SORT).as_deref(), Ok(SORTED), "{saved:?}");
    }
}

#[test]
fn a_first_row_of_numbers_is_no_header() {
    for saved in ["1,2\n2,3\n", "# from\tto\n1\t2\n2\t3\n", "a,b\n1,2\n2,3\n"] {
        assert_eq!(
            on_file(saved, SORT).as_deref(),
            Ok("node\n1\n2\n3\n"),
            "{saved:?}"
        );
    }
}

#[test]
fn a_type_fits_every_value_of_its_column() {
    let lone_nodes = String::from_iter((0..300_000).map(|node| format!(",{node}\n")));
    let cycles = on_file(
        format!("a,b\n{lone_nodes}1,0\n0,1\n"),
        "SELECT node FROM graph_cycles('f.csv')",
    );
    assert_eq!(cycles.as_deref(), Ok("node\n0\n1\n"));
    for (values, data_type) in [
        ("1\n2", "Int64"),
        ("1\n2.5", "Float64"),
        ("7\n007", "Utf8"),
        ("9007199254740993\n0.5", "Utf8"),
        ("1\n99999999999999999999", "Utf8"),
        ("true\nFALSE", "Boolean"),
        ("2020-02-29\n2021-01-01", "Date32"),
        ("2020-02-29\n2021-02-29", "Utf8"),
    ] {
        let found = on_file(
            format!("v\n{values}\n"),
            "SELECT DISTINCT arrow_typeof(v) AS t FROM 'f.csv'",
        );
        assert_eq!(found, Ok(format!("t\n{data_type}\n")), "{values:?}");
    }
}

#[test]
fn leading_zeros_keep_nodes_apart() {
    for (sql, expected) in [
        (SORT, "node\n007\n7\n"),
        (
            "SELECT node FROM graph_dfs((SELECT b AS c, a FROM 'f.csv' WHERE b > 0), '7')",
            "node\n7\n007\n",
        ),
        (
            "SELECT value FROM list_diff((SELECT b FROM 'f.csv'), (SELECT a FROM 'f.csv'))",
            "value\n7\n",
        ),
        ("SELECT sum(b) AS total FROM 'f.csv'", "total\n7\n"),
    ] {
        assert_eq!(
            on_file("a,b\n007,7\n", sql).as_deref(),
            Ok(expected),
            "{sql}"
        );
    }
    assert!(
        on_file("name,age\nann,7\n", SORT)
            .unwrap_err()
            .contains("no exact common type")
    );
}

#[test]
fn utf_16_is_read_by_its_mark() {
    let saved = Vec::from_iter(
        format!("\u{feff}{EDGES}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    assert_eq!(on_file(saved, SORT).as_deref(), Ok(SORTED));
}

#[test]
fn line_breaks_in_quotes_give_the_same_rows_on_any_partitions() {
    let rows =
        String::from_iter((0..90_000).map(|row| format!("{row},\"one\n{row},two\nthree\"\n")));
    for partitions in [1, 7] {
        let sql = format!(
            "SET datafusion.execution.target_partitions = {partitions}; SELECT count(*) AS n, max(id) AS m FROM 'f.csv'"
        );
        assert_eq!(
            on_file(format!("id,note\n{rows}"), &sql).as_deref(),
            Ok("n,m\n90000,89999\n")
        );
    }
}

#[test]
fn what_is_ambiguous_names_its_cause() {
    for (saved, sql, causes) in [
        (
            &b"token\nant\n\"\nbee\n"[..],
            "FROM 'f.csv'",
            &["line 3", "quote", "read_lines"][..],
        ),
        (
            b"a,b\n1,2\n3,4\n5,6\n7,8,9\n",
            SORT,
            &["line 5 has 3 fields"],
        ),
        (
            b",from,to\n0,1,2\n",
            SORT,
            &["column 1 of `edges` has no name"],
        ),
        (b"word\ncaf\xe9\n", SUBTRACT, &["UTF-8"]),
        (b"w\0\n\0a\0\n\0", SUBTRACT, &["UTF-8"]),
        (b"the\rof\r", "FROM read_lines('f.csv')", &["CR alone"]),
        (b"", SORT, &["got none"]),
    ] {
        let message = on_file(saved, sql).unwrap_err();
        assert!(
            causes.iter().all(|cause| message.contains(cause)),
            "{}: {message}",
            saved.escape_ascii()
        );
    }
}

/// The file, with `/` for the end of a line, read with these `options`.
fn read(lines: &str, options: &str) -> Result<String, String> {
    let rows = on_file(
        lines.replace(" / ", "\n") + "\n",
        &format!("FROM read_csv('f.csv'{options})"),
    );
    rows.map(|rows| rows.trim_end().replace('\n', " / "))
}

#[test]
fn a_line_that_could_be_a_row_is_never_left_out() {
    for (lines, options, cause) in [
        (
            "src,dst / a,b / b,c,x / c,d,y / d,e,z",
            "",
            "line 3 has 3 fields",
        ),
        (
            "src,dst / a,b / b,c,x / c,d,y / d,e,z",
            ", header => true",
            "line 3 has 3 fields",
        ),
        ("src,dst / a,b, / b,c, / c,d,", "", "line 2 has 3 fields"),
        ("1 / 2,3 / 3,4", "", "line 2 has 2 fields"),
        ("src / a / b,c / d,e", "", "skip => 2"),
        ("a,b / b,c / c,d", "", "header => false"),
        ("A1,1 / 22,2 / 33,3", "", "header => false"),
        ("ann, / bo,ann / cy,ann", "", "header"),
        ("# from,to / ann,bo / bo,cy", "", "comment => '#'"),
        ("#a / #b / c / d", ", header => false", "comment => ''"),
        (
            "#ff0000;red / #00ff00;green / blue;blue",
            "",
            "comment => ''",
        ),
        ("tags / a;b / c;d / e;f", "", "delim"),
        ("name / Ng, Al / Oz, Bo", "", "skip => 1"),
        ("1,5;2,5 / 3,5;4,5", "", "delim => ','"),
        (
            "%%MatrixMarket matrix / 3 3 2 / 1 2 1 / 2 3 1",
            ", comment => '%'",
            "skip => 2",
        ),
        ("PK\x03\x04", "", "Save the sheet as CSV"),
    ] {
        let message = read(lines, options).unwrap_err();
        assert!(
            message.contains(cause) && message.contains("f.csv"),
            "{lines}: {message}"
        );
    }
}

#[test]
fn what_has_one_reading_needs_no_option() {
    const NUMBERED: &str = "column_1,column_2,column_3";
    for (lines, options, expected) in [
        (
            "ann,bo,1 / bo,,2 / cy,di,3",
            "",
            &*format!("{NUMBERED} / ann,bo,1 / bo,,2 / cy,di,3"),
        ),
        (
            "A1,1 / 22,2 / B3,3",
            "",
            "column_1,column_2 / A1,1 / 22,2 / B3,3",
        ),
        (
            "src, dst / a, b / b, \"c, d\" / c,\"d, e\"",
            "",
            "src,dst / a,b / b,\"c, d\" / c,\"d, e\"",
        ),
        ("a,b / x, y / z,w", "", "a,b / x, y / z,w"),
        (
            "Report,,, / ,,, / a,b,c,d / w,x,y,z",
            "",
            "a,b,c,d / w,x,y,z",
        ),
        ("Report; / a;b / 1;2", "", "a,b / 1,2"),
        ("sep=; / a;b / x,1;y", "", "a,b / \"x,1\",y"),
        (
            "% note / 1 2  0.5 / 1 3  2.5",
            "",
            &format!("{NUMBERED} / 1,2,0.5 / 1,3,2.5"),
        ),
        ("#id,name / 1,ann", "", "#id,name / 1,ann"),
        ("word,n / word,5", "", "word,n / word,5"),
        (
            "price / 12345678901234567.89 / 0.5",
            "",
            "price / 12345678901234567.89 / 0.50",
        ),
        (
            "x / 0.30000000000000004 / 1e3",
            "",
            "x / 0.30000000000000004 / 1000.0",
        ),
        (
            "#a / #b / c",
            ", header => false, comment => ''",
            "column_1 / #a / #b / c",
        ),
        (
            "%%MatrixMarket matrix / 3 3 1 / 1 2 1",
            ", skip => 2",
            &format!("{NUMBERED} / 1,2,1"),
        ),
    ] {
        assert_eq!(read(lines, options).as_deref(), Ok(expected), "{lines}");
    }
}

#[test]
fn a_refusal_of_a_column_names_the_value_that_made_it_text() {
    let quantities = "FROM graph_quantities('f.csv', quantity => 'n')";
    for (saved, sql, stray) in [
        (
            "a,b,n\n1,2,3\n\n2,3,n/a\n",
            quantities,
            "'n/a' on line 4 of 'f.csv'",
        ),
        (
            "a;b;n\n1;2;0,25\n2;3;4\n",
            quantities,
            "'0,25' on line 2 of 'f.csv'",
        ),
        ("1,2\n2,D7\n", SORT, "'D7' on line 2 of 'f.csv'"),
    ] {
        let message = on_file(saved, sql).unwrap_err();
        assert!(message.contains(stray), "{message}");
    }
}

#[test]
fn each_option_of_read_csv() {
    for (saved, options, expected) in [
        ("a:b\nx:y\n", "delim => ':'", "a,b\nx,y\n"),
        ("x,y\n", "header => false", "column_1,column_2\nx,y\n"),
        ("1,2\n3,4\n", "header => true", "1,2\n3,4\n"),
        ("Title,2020\na,b\nx,y\n", "skip => 1", "a,b\nx,y\n"),
        ("a,b\n'x,x',y\n", "quote => ''''", "a,b\n\"x,x\",y\n"),
        ("a,b\n\",y\n", "quote => ''", "a,b\n\"\"\"\",y\n"),
        ("a,b\n%x,x\nx,y\n", "comment => '%'", "a,b\nx,y\n"),
        (
            "boss,id\nN.A,ann\nNxA,bo\n",
            "nullstr => 'N.A'",
            "boss,id\n,ann\nNxA,bo\n",
        ),
        ("a,b\n1.50,2\n", "all_varchar => true", "a,b\n1.50,2\n"),
    ] {
        let rows = on_file(saved, &format!("FROM read_csv('f.csv', {options})"));
        assert_eq!(rows.as_deref(), Ok(expected), "{options}");
    }
}

#[test]
fn an_external_table_keeps_its_declared_columns_and_options() {
    for (saved, columns, options, expected) in [
        (
            "007,7\n7,08\n",
            "(a VARCHAR, b VARCHAR)",
            "'format.has_header' 'false'",
            "node\n007\n7\n08\n",
        ),
        ("a;b\nx;y\n", "", "'format.delimiter' ';'", "node\nx\ny\n"),
        (
            "boss,id\nNULL,ann\n",
            "",
            "'format.null_regex' '^NULL$'",
            "node\nann\n",
        ),
    ] {
        let table = format!(
            "CREATE EXTERNAL TABLE f {columns} STORED AS CSV LOCATION 'f.csv' OPTIONS ({options})"
        );
        let sql = format!("{table}; {}", SORT.replace("'f.csv'", "f"));
        assert_eq!(on_file(saved, &sql).as_deref(), Ok(expected), "{options}");
    }
}

#[test]
fn read_lines_takes_each_line_as_it_stands() {
    let lines = on_file(
        "\u{feff}a,b\r\n\"\n\n 007",
        "SELECT idx, '<' || value || '>' AS v FROM read_lines('f.csv')",
    );
    assert_eq!(
        lines.as_deref(),
        Ok("idx,v\n0,\"<a,b>\"\n1,\"<\"\">\"\n2,<>\n3,< 007>\n")
    );
}

/// Short integers have a reader of their own.
#[test]
fn integers_of_every_length() {
    let folder = tempfile::tempdir().unwrap();
    let digits = "9081726354908172635";
    let column =
        String::from_iter((1..=digits.len()).map(|len| format!("{0}\n-{0}\n", &digits[..len])));
    std::fs::write(folder.path().join("n.csv"), format!("n\n{column}")).unwrap();
    assert_eq!(
        csv(folder.path(), "SELECT n + 0 AS n FROM 'n.csv'").unwrap(),
        format!("n\n{column}")
    );
    for stray in ["12:4", "/1234567", "123456789é", "1 2"] {
        std::fs::write(
            folder.path().join("n.csv"),
            format!("n,m\n1,1\n{stray},1\n"),
        )
        .unwrap();
        let rows = csv(folder.path(), "SELECT n, arrow_typeof(n) AS t FROM 'n.csv'").unwrap();
        assert_eq!(rows, format!("n,t\n1,Utf8\n{stray},Utf8\n"));
    }
}
