//! A write that fails, at whatever step, leaves the old data whole and nothing beside it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::{csv, outcome, shell};

/// Each kind of write, with `{}` for its rows, which have the columns `a` and `b`.
const FILES: [&str; 8] = [
    "COPY ({}) TO 'old.csv'",
    "COPY ({}) TO 'old.csv.gz'",
    "COPY ({}) TO 'old.json'",
    "COPY ({}) TO 'old.parquet'",
    "COPY ({}) TO 'old.arrow'",
    "COPY (SELECT a FROM ({})) TO 'old.packed'",
    "COPY ({}) TO 'old.dot'",
    "CREATE EXTERNAL TABLE t(a VARCHAR, b INT) STORED AS CSV LOCATION 'table/'; INSERT INTO t {}",
];
const NEW: [&str; 4] = [
    "COPY ({}) TO 'new/deep/file.parquet'",
    "COPY ({}) TO 'folder/' STORED AS CSV",
    "COPY ({}) TO 'parts' STORED AS PARQUET PARTITIONED BY (b)",
    "EXPLAIN ANALYZE COPY ({}) TO 'old.csv'",
];

/// So many rows, of which the one at `bad` fails.
fn rows(count: u64, bad: i64) -> String {
    format!(
        "SELECT md5(value::VARCHAR) || (1 / (value - {bad})) AS a, (value % 3)::INT AS b FROM range({count})"
    )
}

fn with_old_data() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("table")).unwrap();
    let all = FILES.map(|write| write.replace("{}", &rows(3, -1)));
    csv(folder.path(), &all.join(";")).unwrap();
    folder
}

/// Every file and folder, hidden ones too, and its bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        all.extend(contents(&entry.path()));
        all.insert(entry.path(), fs::read(entry.path()).unwrap_or_default());
    }
    all
}

fn each_write_leaves_no_trace(fail: impl Fn(&Path, &str)) {
    let folder = with_old_data();
    let before = contents(folder.path());
    for write in FILES.iter().chain(&NEW) {
        fail(folder.path(), write);
        assert!(contents(folder.path()) == before, "{write}");
    }
}

#[test]
fn when_the_query_fails() {
    for bad in [0, 20_000] {
        each_write_leaves_no_trace(|folder, write| {
            let error = csv(folder, &write.replace("{}", &rows(30_000, bad))).unwrap_err();
            assert!(error.contains("Divide by zero"), "{write}: {error}");
        });
    }
}

#[test]
fn when_the_disk_is_full() {
    each_write_leaves_no_trace(|folder, write| {
        let limited = r#"trap '' XFSZ; ulimit -f 4; exec "$0" -q -c "$1""#;
        let mut command = Command::new("sh");
        command.args(["-c", limited, env!("CARGO_BIN_EXE_ragged")]);
        command.arg(write.replace("{}", &rows(3_000, -1)));
        let error = outcome(command.current_dir(folder)).unwrap_err();
        assert!(error.contains("too large"), "{write}: {error}");
    });
}

#[test]
fn when_the_format_cannot_hold_the_rows_or_the_file_cannot_be_placed() {
    let folder = with_old_data();
    let before = contents(folder.path());
    for write in [
        "COPY (SELECT [1] AS a) TO 'old.csv'",
        "COPY (SELECT 1 AS a) TO 'old.csv/below.csv'",
        "COPY (SELECT 1 AS a, 2 AS b) TO 'old.csv' PARTITIONED BY (b)",
        "COPY (SELECT 1 AS a) TO 'table/' STORED AS CSV",
        "COPY (SELECT value, value + 1 FROM range(999)) TO 'old.dot' STORED AS SVG",
        "COPY (SELECT CAST(a AS INT) FROM 'old.csv') TO 'old.csv'",
    ] {
        csv(folder.path(), write).unwrap_err();
        assert!(contents(folder.path()) == before, "{write}");
    }
}

/// Sends `signal` to an endless `COPY` onto `old.csv`, once that has written something.
fn signal_a_copy(folder: &Path, signal: &str) {
    let before = contents(folder);
    let endless = FILES[0].replace("{}", &rows(1 << 60, -1));
    let mut command = shell(folder);
    let mut child = (command.args(["-c", &endless]).stdout(Stdio::null()).spawn()).unwrap();
    while (contents(folder).iter())
        .all(|(path, bytes)| bytes.is_empty() || before.contains_key(path))
    {
        std::thread::sleep(Duration::from_millis(20));
    }
    let kill = format!("kill -{signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    assert!(!child.wait().unwrap().success());
}

#[test]
fn when_it_is_interrupted_or_killed() {
    let folder = with_old_data();
    let before = contents(folder.path());
    signal_a_copy(folder.path(), "INT");
    assert!(contents(folder.path()) == before);

    // Only then is a draft left, and it is hidden.
    signal_a_copy(folder.path(), "KILL");
    let mut after = contents(folder.path());
    after.retain(|path, _| !path.to_string_lossy().contains("/.ragged-draft-"));
    assert!(after == before);
}

#[test]
fn a_copy_keeps_the_mode_follows_a_link_and_may_read_its_target() {
    let folder = with_old_data();
    let (file, link) = (
        folder.path().join("old.csv"),
        folder.path().join("link.csv"),
    );
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("old.csv", &link).unwrap();
    csv(
        folder.path(),
        "COPY (SELECT sum(b) AS n FROM 'old.csv') TO 'link.csv'",
    )
    .unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "n\n3\n");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
}

#[test]
fn a_name_means_that_file() {
    let folder = tempfile::tempdir().unwrap();
    csv(folder.path(), "COPY (SELECT 0 AS a) TO 'p1.parquet'").unwrap();
    for name in [
        "r[1].csv",
        "why?.csv",
        "p[1].parquet",
        "a #%20*.json",
        "q[1].arrow",
    ] {
        let both = format!("COPY (SELECT 7 AS a) TO '{name}'; SELECT * FROM '{name}'");
        assert_eq!(csv(folder.path(), &both).unwrap(), "count\n1\na\n7\n");
        assert!(folder.path().join(name).is_file(), "{name}");
    }
    csv(
        folder.path(),
        "COPY (SELECT 7 AS a) TO 'noext' STORED AS CSV",
    )
    .unwrap();
    assert_eq!(
        fs::read_to_string(folder.path().join("noext")).unwrap(),
        "a\n7\n"
    );
    let piped = csv(
        folder.path(),
        "COPY (SELECT 7 AS a) TO '/dev/stdout' STORED AS CSV",
    );
    assert_eq!(piped.unwrap(), "a\n7\ncount\n1\n");
}

#[test]
fn an_insert_adds_to_the_partitions_that_are_there() {
    let folder = tempfile::tempdir().unwrap();
    let sql = "COPY (SELECT 1 AS a, 'x' AS d) TO 'days' STORED AS PARQUET PARTITIONED BY (d);
        CREATE EXTERNAL TABLE t(a BIGINT, d VARCHAR) STORED AS PARQUET PARTITIONED BY (d) LOCATION 'days/';
        INSERT INTO t VALUES (2, 'x'), (3, 'y'); SELECT * FROM t ORDER BY a";
    assert!(
        csv(folder.path(), sql)
            .unwrap()
            .ends_with("a,d\n1,x\n2,x\n3,y\n")
    );
}

#[test]
fn output_that_is_no_terminal_has_all_rows() {
    let folder = tempfile::tempdir().unwrap();
    let table = outcome(shell(folder.path()).args(["-q", "-c", "SELECT * FROM range(100)"]));
    assert!(table.unwrap().contains("| 99 "));
}
