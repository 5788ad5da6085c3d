//! Names, patterns, pipes and links, read and written.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::{csv, outcome, shell};

#[test]
fn each_format_is_written_and_read_by_its_name() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "o.csv",
        "o.tsv",
        "o.jsonl",
        "o.ndjson",
        "o.csv.gz",
        "o.tsv.zst",
        "o.jsonl.bz2",
        "o.ndjson.xz",
    ] {
        let sql = format!(
            "COPY (SELECT 1 AS a, 'x,y' AS b) TO '{name}'; SELECT a + 1 AS a, b FROM '{name}'"
        );
        assert_eq!(
            csv(folder.path(), &sql).as_deref(),
            Ok("count\n1\na,b\n2,\"x,y\"\n"),
            "{name}"
        );
    }
    assert_eq!(
        fs::read(folder.path().join("o.tsv")).unwrap(),
        b"a\tb\n1\tx,y\n"
    );
    csv(
        folder.path(),
        "COPY (SELECT 1) TO 'named.csv.gz' STORED AS CSV",
    )
    .unwrap();
    assert!(
        fs::read(folder.path().join("named.csv.gz"))
            .unwrap()
            .starts_with(b"\x1f\x8b")
    );
}

#[test]
fn files_under_one_pattern_match_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| fs::write(folder.path().join(name), text).unwrap();
    write("1.csv", "src,dst\na,b\n");
    write("2.csv", "dst,src\nc,b\n");
    assert_eq!(
        csv(folder.path(), "FROM '*.csv'").as_deref(),
        Ok("src,dst\na,b\nb,c\n")
    );
    write("3.csv", "from,to\nc,d\n");
    let message = csv(folder.path(), "FROM '*.csv'").unwrap_err();
    assert!(
        message.contains("3.csv") && message.contains("src"),
        "{message}"
    );
}

#[test]
fn a_missing_file_is_never_an_empty_table() {
    let folder = tempfile::tempdir().unwrap();
    let external = |format| {
        format!(
            "CREATE EXTERNAL TABLE t(id BIGINT) STORED AS {format} LOCATION 'mistyped.x'; FROM list_diff([1], t)"
        )
    };
    let direct = [
        "FROM 'mistyped.csv'",
        "FROM graph_cycles('mistyped.parquet')",
        "FROM read_lines('mistyped')",
    ];
    for sql in ["CSV", "PARQUET", "JSON"]
        .map(external)
        .iter()
        .map(String::as_str)
        .chain(direct)
    {
        let message = csv(folder.path(), sql).unwrap_err().to_lowercase();
        assert!(
            message.contains("mistyped") && message.contains("no such file"),
            "{sql}: {message}"
        );
    }
    fs::create_dir(folder.path().join("empty")).unwrap();
    assert_eq!(
        csv(
            folder.path(),
            &external("CSV").replace("mistyped.x", "empty/")
        )
        .as_deref(),
        Ok("value,idx\n1,0\n")
    );
}

#[test]
fn a_txt_file_names_both_readers() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("f.txt"), "a\n").unwrap();
    let message = csv(folder.path(), "FROM 'f.txt'").unwrap_err();
    assert!(
        message.contains("read_csv('f.txt')") && message.contains("read_lines('f.txt')"),
        "{message}"
    );
}

#[test]
fn a_query_sees_the_files_of_its_own_moment() {
    let folder = tempfile::tempdir().unwrap();
    let write = |value, name| {
        format!(
            "COPY (SELECT {value} AS v) TO 'd/{name}.parquet'; SELECT sum(v) AS s FROM 'd/*.parquet';"
        )
    };
    let printed = csv(
        folder.path(),
        &[write(1, "a"), write(20, "b"), write(3, "a")].concat(),
    )
    .unwrap();
    assert_eq!(printed.replace("count\n1\ns\n", ""), "1\n21\n23\n");
}

#[test]
fn parquet_statistics_do_not_hide_nan() {
    let folder = tempfile::tempdir().unwrap();
    let sql = "COPY (VALUES (1.0), ('NaN'::DOUBLE)) TO 'f.parquet'; FROM 'f.parquet'";
    assert_eq!(
        csv(folder.path(), sql).as_deref(),
        Ok("count\n2\ncolumn1\n1.0\nNaN\n")
    );
}

#[test]
#[cfg(unix)]
fn a_pipe_is_read_as_csv() {
    let folder = tempfile::tempdir().unwrap();
    let piped = |args: &[&str], input: &str| {
        let mut command = shell(folder.path());
        command.args(["-q", "--format", "csv"]).args(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        let output = child.wait_with_output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let external =
        "CREATE EXTERNAL TABLE t(a BIGINT, b BIGINT) STORED AS CSV LOCATION '/dev/stdin'; FROM t";
    for sql in ["FROM '/dev/stdin'", external] {
        assert_eq!(piped(&["-c", sql], "a,b\n1,2\n"), "a,b\n1,2\n");
        assert!(piped(&[], sql).contains("standard input holds the SQL"));
    }
    let mut command = std::process::Command::new("sh");
    let script =
        "printf 'a\\n1\\n' | \"$0\" -q --format csv -c \"FROM '/dev/fd/3'\" 3<&0 </dev/null";
    assert_eq!(
        outcome(command.args(["-c", script, env!("CARGO_BIN_EXE_ragged")])).as_deref(),
        Ok("a\n1\n")
    );
}

#[test]
#[cfg(unix)]
fn a_packed_copy_writes_through_a_link_and_keeps_the_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&target, &link).unwrap();
    let sql =
        "COPY (VALUES ('a')) TO 'link' STORED AS PACKED; SELECT value FROM read_packed('target')";
    assert_eq!(
        csv(folder.path(), sql).as_deref(),
        Ok("count\n1\nvalue\na\n")
    );
    assert!(link.is_symlink());
    assert_eq!(
        fs::metadata(&target).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}
