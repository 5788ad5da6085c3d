//! Folders and patterns, in every format.

use std::fs;

use tempfile::TempDir;

use crate::csv;

fn with_files(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// The rows of the last statement, without their header.
fn rows(folder: &TempDir, sql: &str) -> String {
    let printed = csv(folder.path(), sql).unwrap_or_else(|error| panic!("{sql}: {error}"));
    Vec::from_iter(printed.lines().skip(1)).join(" ")
}

#[test]
fn partitioned_csv_goes_through_our_reader() {
    let folder = with_files(&[
        ("dd/day=2/p.csv", "src,dst\n007,b\n"),
        ("dd/day=10/p.csv", "dst,src\nc,7\n"),
        ("dd/day=__HIVE_DEFAULT_PARTITION__/p.csv", "src;dst\n8;d\n"),
        ("flat/lr=0.1.csv", "id\n007\n"),
    ]);
    let external = "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION 'dd/';";
    for (before, table) in [
        ("", "'dd'"),
        ("", "'dd/day=*/*.csv'"),
        ("", "'dd/day=*'"),
        (external, "t"),
    ] {
        let sql = format!("{before} SELECT src, dst, day + 1 FROM {table} ORDER BY day");
        assert_eq!(rows(&folder, &sql), "007,b,3 7,c,11 8,d,");
    }
    let declared = "CREATE EXTERNAL TABLE t(dst VARCHAR, src INT, day INT) STORED AS CSV PARTITIONED BY (day) LOCATION 'dd/'";
    assert_eq!(
        rows(
            &folder,
            &format!("{declared}; SELECT * FROM t WHERE day = 2")
        ),
        "b,7,2"
    );
    assert_eq!(rows(&folder, "FROM 'flat'"), "007");
}

#[test]
fn every_format_has_the_same_files() {
    for format in ["csv", "json", "parquet", "arrow"] {
        let folder = with_files(&[("d/_SUCCESS", ""), ("d/README.md", "notes")]);
        let names = [
            "d/1",
            "d/x/2",
            "d/x/y/4",
            "d/.8",
            "d/.git/16",
            "d/_temporary/32",
            "h/day=2/1",
            "h/day=10/2",
        ];
        let copies = names.map(|name| {
            let value = name.rsplit(['/', '.']).next().unwrap();
            format!("COPY (SELECT {value} AS v) TO '{name}.{format}'")
        });
        csv(folder.path(), &copies.join(";")).unwrap();
        for (path, total) in [
            ("d", "7"),
            ("d/**/*.?", "39"),
            ("d/*.?", "1"),
            ("d/*/*.?", "34"),
            ("d/.*.?", "8"),
            ("h/day=*/*.?", "3"),
        ] {
            let path = path.replace('?', format);
            assert_eq!(
                rows(&folder, &format!("SELECT sum(v) FROM '{path}'")),
                total,
                "{path}"
            );
        }
        assert_eq!(rows(&folder, "SELECT max(day), count(*) FROM 'h'"), "10,2");
        assert_eq!(rows(&folder, "SELECT v FROM 'h' WHERE day > 5"), "2");
        let external =
            format!("CREATE EXTERNAL TABLE t STORED AS {format} LOCATION 'd/x/**/*.{format}'");
        assert_eq!(
            rows(&folder, &format!("{external}; SELECT sum(v) FROM t")),
            "6"
        );
        let named = format!(
            "SELECT v, input_file_name() LIKE '%/h/day=2/1.{format}' FROM 'h' WHERE input_file_name() NOT LIKE '%=10%'"
        );
        assert_eq!(rows(&folder, &named), "1,true", "{format}");
    }
}

#[test]
fn a_folder_gives_all_of_its_data_or_a_refusal() {
    let folder = with_files(&[
        ("j/1.json", "{\"a\":1}"),
        ("j/2.jsonl", "{\"a\":2,\"b\":[1]}"),
        ("m/1.csv", "a\n1\n"),
        ("m/2.json", "{}"),
    ]);
    assert_eq!(rows(&folder, "SELECT sum(a), count(b) FROM 'j'"), "3,1");
    csv(folder.path(), "COPY (SELECT 4 AS a) TO 'j/3.json.gz'").unwrap();
    assert!(
        csv(folder.path(), "FROM 'j'")
            .unwrap_err()
            .contains("not all compressed alike")
    );
    assert!(
        csv(folder.path(), "FROM 'm'")
            .unwrap_err()
            .contains("different formats")
    );
}

#[test]
fn json_is_read_whole_or_the_error_points() {
    let folder = with_files(&[
        ("array.json", " [{\"a\": 1},\n {\"a\": 2.5}]"),
        (
            "ids.json",
            "{\"id\":1}\n{\"id\":18446744073709551615}\n{\"id\":18446744073709551614}",
        ),
        ("mixed.json", "{\"a\":1}\n\n{\"a\":\"x\"}"),
        ("cut.json", "{\"a\":1}\n{\"a\":"),
        ("book.xlsx", "PK\x03\x04"),
        ("commas.tsv", "a,b\n1,2\n"),
    ]);
    assert_eq!(rows(&folder, "SELECT sum(a) FROM 'array.json'"), "3.5");
    assert_eq!(rows(&folder, "SELECT b FROM 'commas.tsv'"), "2");
    let declared = "CREATE EXTERNAL TABLE t(id DECIMAL(38, 0)) STORED AS JSON LOCATION 'ids.json'";
    assert_eq!(
        rows(
            &folder,
            &format!("{declared}; SELECT count(DISTINCT id) FROM t")
        ),
        "3"
    );
    for (name, cause) in [
        ("ids.json", "line 2 has 18446744073709551615 for `id`"),
        ("mixed.json", "line 3 has text for `a`"),
        ("cut.json", "line 2 is no whole JSON object"),
        ("book.xlsx", "Save the sheet as CSV"),
    ] {
        let message = csv(folder.path(), &format!("FROM '{name}'")).unwrap_err();
        assert!(
            message.contains(name) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_view_notices_that_its_file_has_changed() {
    let folder = with_files(&[]);
    let after = |old, new| {
        let copy = |value| format!("COPY (SELECT 1 AS a, {value} AS b) TO 'f.csv';");
        let sql = format!(
            "{} CREATE VIEW v AS FROM 'f.csv'; {} SELECT b FROM v",
            copy(old),
            copy(new)
        );
        csv(folder.path(), &sql)
    };
    assert!(after("1", "22").unwrap().ends_with("b\n22\n"));
    for (old, new) in [("NULL", "2"), ("7", "'007'")] {
        assert!(
            after(old, new)
                .unwrap_err()
                .contains("has changed, and `b` is now")
        );
    }
}

#[test]
fn a_name_is_a_path_only_in_quotes() {
    let folder = with_files(&[("edges/1.csv", "a,b\n1,2\n")]);
    assert_eq!(
        rows(&folder, "SELECT count(*) FROM graph_toposort('edges')"),
        "2"
    );
    assert_eq!(
        rows(
            &folder,
            "CREATE TABLE edges AS SELECT a + 6 FROM 'edges'; FROM edges"
        ),
        "7"
    );
    assert!(
        csv(folder.path(), "FROM edges")
            .unwrap_err()
            .contains("not found")
    );
}

#[test]
#[cfg(unix)]
fn each_pipe_gives_its_own_rows() {
    let script = r#"mkfifo a-b a_b; echo 1 > a-b & echo 2 > a_b & "$0" -q --format csv -c "FROM 'a-b'; FROM 'a_b'""#;
    let (folder, mut command) = (with_files(&[]), std::process::Command::new("sh"));
    command
        .args(["-c", script, env!("CARGO_BIN_EXE_ragged")])
        .current_dir(&folder);
    assert_eq!(
        crate::outcome(&mut command).unwrap(),
        "column_1\n1\ncolumn_1\n2\n"
    );
}
