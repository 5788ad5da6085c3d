//! The `ragged` binary, run as people run it.

mod flags;
mod folders;
mod limits;
mod lines;
mod manual;
mod messages;
mod partitions;
mod paths;
mod pictures;
mod saved_files;
#[cfg(target_os = "linux")]
mod terminal;
#[cfg(unix)]
mod writes;

use std::path::{Path, PathBuf};
use std::process::Command;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .to_owned()
}

fn shell(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragged"));
    command.current_dir(folder).env("HOME", folder);
    command
}

/// Standard output on success, and otherwise standard error.
fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let (stdout, stderr) = (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    );
    assert_eq!(output.status.success(), stderr.is_empty(), "{stderr}");
    assert!(!stderr.contains("panicked"), "{stderr}");
    if output.status.success() {
        Ok(stdout)
    } else {
        Err(stderr)
    }
}

/// The result of `sql`, as CSV.
fn csv(folder: &Path, sql: &str) -> Result<String, String> {
    outcome(shell(folder).args(["-q", "--format", "csv", "-c", sql]))
}
