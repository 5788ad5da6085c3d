//! The prompt, on a terminal that util-linux's `script` provides.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

#[test]
fn errors_and_ctrl_c_leave_the_prompt_usable() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("timeout");
    command.args([
        "120",
        "script",
        "--quiet",
        "--return",
        "--command",
        "exec \"$RAGGED\"",
        "/dev/null",
    ]);
    command
        .env("RAGGED", env!("CARGO_BIN_EXE_ragged"))
        .env("HOME", folder.path())
        .env("TERM", "dumb");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut keys, mut screen) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut exchange = |typed: &str, awaited: &str| {
        keys.write_all(typed.as_bytes()).unwrap();
        assert!(
            screen.any(|line| line.unwrap().contains(awaited)),
            "no {awaited} after {typed}"
        );
    };

    exchange("", "lists the functions");
    exchange("SELECT list_diff(1, 1);\n", "must be a list");
    let endless = "SELECT * FROM graph_toposort((SELECT NULL::INT, 1 FROM range(9000000000000000000) WHERE value % 9999 = 0))";
    exchange(&format!("SELECT 1; {endless};\n"), "Elapsed");
    exchange("\x03", "^C");
    exchange("SELECT 6 * 7;\n", "| 42");
    keys.write_all(b"\\q\n").unwrap();
    assert!(child.wait().unwrap().success());
    assert!(folder.path().join(".ragged_history").exists());
}
