//! Flags, scripts and exit statuses.

use std::io::Read;
use std::process::Stdio;

use crate::{csv, outcome, repository, shell};

fn run(args: &[&str]) -> Result<String, String> {
    outcome(shell(&repository()).args(args))
}

#[test]
fn each_format() {
    for (format, expected) in [
        ("csv", "a,l\n1,\"[2, NULL]\"\n"),
        ("tsv", "a\tl\n1\t[2, NULL]\n"),
        ("json", "[{\"a\":1,\"l\":[2,null]}]\n"),
        ("nd-json", "{\"a\":1,\"l\":[2,null]}\n"),
        (
            "table",
            "+---+-----------+\n| a | l         |\n+---+-----------+\n| 1 | [2, NULL] |\n+---+-----------+\n",
        ),
    ] {
        assert_eq!(
            run(&[
                "-q",
                "--format",
                format,
                "-c",
                "SELECT 1 AS a, [2, NULL] AS l"
            ])
            .unwrap(),
            expected
        );
    }
}

#[test]
fn only_the_table_format_leaves_rows_out() {
    let sql = "SELECT * FROM range(30000)";
    assert!(
        run(&["--maxrows", "40", "-c", sql])
            .unwrap()
            .contains("30000 row(s) fetched. (First 40 displayed")
    );
    assert_eq!(csv(&repository(), sql).unwrap().lines().count(), 30_001);
    assert_eq!(
        run(&["-q", "-c", "\\pset format nd-json", sql])
            .unwrap()
            .matches("value")
            .count(),
        30_000
    );
}

#[test]
fn a_table_that_is_cut_short_ends_in_dots() {
    let sql = "SELECT * FROM (VALUES (E'a\\nb'), ('c')) AS t(v)";
    assert_eq!(
        run(&["-q", "--maxrows", "1", "-c", sql]).unwrap(),
        "+---+\n| v |\n+---+\n| a |\n| b |\n| . |\n| . |\n| . |\n+---+\n"
    );
    assert!(
        !run(&["-q", "--maxrows", "2", "-c", sql])
            .unwrap()
            .contains('.')
    );
}

#[test]
fn commands_describe_tables_run_scripts_and_change_the_printing() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("a  b.sql"),
        "CREATE TABLE stock(units INT);",
    )
    .unwrap();
    let script =
        "\\quiet on\n\\i a  b.sql\n\\pset format csv\n\\d\n\\d stock;\n\\?\n\\q\nSELECT 1 / 0";
    let output = outcome(shell(folder.path()).args(["-c", script])).unwrap();
    for part in [
        "stock,BASE TABLE",
        "stock,units,Int32",
        "\\pset format NAME",
    ] {
        assert!(output.contains(part), "{output}");
    }
    assert!(!output.contains("Elapsed"));
}

#[test]
fn elapsed_follows_each_statement_unless_quiet() {
    assert_eq!(
        run(&["-c", "SELECT 1; SELECT 2"])
            .unwrap()
            .matches("Elapsed")
            .count(),
        2
    );
    assert!(!run(&["-q", "-c", "SELECT 1"]).unwrap().contains("Elapsed"));
    assert_eq!(
        run(&["--version"]).unwrap(),
        format!("ragged {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn settings_come_from_the_environment() {
    let mut command = shell(&repository());
    command
        .env("DATAFUSION_EXECUTION_BATCH_SIZE", "77")
        .args(["-c", "SHOW datafusion.execution.batch_size"]);
    assert!(outcome(&mut command).unwrap().contains("| 77 "));
    assert!(
        outcome(command.env("DATAFUSION_EXECUTION_BATCH_SIZE", "many"))
            .unwrap_err()
            .contains("many")
    );
}

#[test]
fn failures_name_their_cause() {
    let sort = "SELECT count(*) FROM graph_toposort((SELECT value, value + 1 FROM range(200000)))";
    assert!(run(&["-m", "1.5G", "-c", sort]).unwrap().contains("200001"));
    for (args, cause) in [
        (&["-m", "100k", "-c", sort][..], "Resources exhausted"),
        (&["-m", "lots", "-c", sort], "expected a size"),
        (&["-c", "SELECT list_diff(1, [1])"], "`x` must be a list"),
        (
            &["-c", "SELECT list_diff_idx([1], [1], 'int8')"],
            "`idx_type` must be",
        ),
        (
            &["-c", "SELECT str_prefix('a', -1)"],
            "must not be negative",
        ),
        (
            &["-c", "SELECT * FROM 'missing.parquet'"],
            "missing.parquet",
        ),
        (&["-f", "missing.sql"], "cannot read 'missing.sql'"),
        (
            &["-c", "\\h nothing"],
            "nothing is not a supported function",
        ),
        (&["-c", "\\nothing"], "is not a command"),
        (&["-c", "\\pset format xml"], "got `format xml`"),
        (&["-c", "\\quiet very"], "takes true or false"),
    ] {
        assert!(run(args).unwrap_err().contains(cause), "{args:?}");
    }
}

#[test]
fn a_script_stops_at_its_first_failure() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("script.sql");
    std::fs::write(&script, "\u{feff}SELECT 'a;\r\n\\b' AS first; -- it's fine\r\n\\h str_pack\r\nSELECT 1 / 0;\r\nSELECT 'never';\r\n").unwrap();
    let from_stdin = shell(folder.path())
        .stdin(std::fs::File::open(&script).unwrap())
        .output()
        .unwrap();
    for output in [
        shell(folder.path())
            .arg("-f")
            .arg(&script)
            .output()
            .unwrap(),
        from_stdin,
    ] {
        let (stdout, stderr) = (
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        );
        assert!(
            stdout.contains("\\b")
                && stdout.contains("str_pack(strings)")
                && !stdout.contains("never"),
            "{stdout}"
        );
        assert!(
            stderr.contains("Divide by zero") && output.status.code() == Some(1),
            "{stderr}"
        );
    }
}

#[test]
fn help_covers_both_forms_and_datafusions_own() {
    let help = run(&["-c", "\\h list_diff"]).unwrap();
    assert!(
        help.starts_with("list_diff(x, y [, repeats])\n")
            && help.contains(
                "FROM list_diff(x, y [, idx_type => ...] [, keys => ...] [, repeats => ...])"
            ),
        "{help}"
    );
    assert!(
        run(&["-c", "\\h"])
            .unwrap()
            .contains("FROM graph_cycles(edges)")
    );
    assert!(
        run(&["-c", "\\h ARRAY_AGG"])
            .unwrap()
            .starts_with("array_agg(")
    );
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_ends_the_shell_quietly() {
    let mut command = shell(&repository());
    command.args([
        "--format",
        "csv",
        "-c",
        "SELECT * FROM range(1000000000000)",
    ]);
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 6])
        .unwrap();
    assert_eq!(
        String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap(),
        ""
    );
}

#[test]
fn the_tour() {
    let tour = run(&["-q", "-f", "examples/tour.sql"]).unwrap();
    for expected in ["[libcurl4]", "libc6 libgcc-s1", "libgit2-1.5", "| curl"] {
        assert!(tour.contains(expected), "no {expected} in {tour}");
    }
}

#[test]
fn json_keeps_a_null_field() {
    for (format, expected) in [("json", "[{\"a\":null}]\n"), ("jsonl", "{\"a\":null}\n")] {
        assert_eq!(
            run(&["-q", "--format", format, "-c", "SELECT NULL::INT AS a"]).unwrap(),
            expected
        );
    }
}

#[test]
fn a_parameter_is_an_integer_only_where_it_must_be() {
    let with = |n: &str, sql: &str| {
        run(&[
            "-q",
            "--format",
            "csv",
            "--param",
            &format!("n={n}"),
            "-c",
            sql,
        ])
    };
    for (sql, expected) in [
        (
            "SELECT sum(value) AS v FROM (SELECT * FROM range(9) ORDER BY 1 LIMIT $n OFFSET $n)",
            "5",
        ),
        ("SELECT count(*) AS v FROM range($n)", "2"),
        (
            "SELECT count(*) AS v FROM graph_closure((VALUES (1, 2), (2, 3), (3, 4)), 1, max_depth => $n)",
            "3",
        ),
        (
            "SELECT str_prefix('abc', $n) || left('xyz', $n) || substr('pq', $n) || ['u', 'v'][$n] AS v",
            "abxyqv",
        ),
        ("SELECT 1 + $n * 3 AS v", "7"),
        (
            "SELECT arrow_typeof($n) || $n || str_join([1, 1], $n) AS v",
            "Utf8021021",
        ),
    ] {
        assert_eq!(with("02", sql), Ok(format!("v\n{expected}\n")), "{sql}");
    }
    assert!(with("1; SELECT 2", "SELECT 1 LIMIT $n").is_err());
    assert!(with("2", "SELECT str_prefix('abc', '2')").is_err());
}
