//! The prompt, on a pseudo-terminal.

use rexpect::process::WaitStatus;
use rexpect::session::{PtySession, spawn_command};
use tempfile::TempDir;

use crate::shell;

const ENDLESS: &str = "SELECT * FROM graph_toposort((SELECT NULL::INT, 1 FROM range(9000000000000000000) WHERE value % 9999 = 0));";

struct Terminal {
    session: PtySession,
    folder: TempDir,
}

impl Terminal {
    fn open() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("dependencies.csv"), "a\n4711\n").unwrap();
        let mut command = shell(folder.path());
        command.env("TERM", "xterm");
        let mut session = spawn_command(command, Some(120_000)).unwrap();
        session.exp_string("lists the functions").unwrap();
        Self { session, folder }
    }

    fn is_running(&self) -> bool {
        self.session.process().status() == Some(WaitStatus::StillAlive)
    }

    /// Types `keys`, and gives all that is shown before `awaited`.
    fn exchange(&mut self, keys: &str, awaited: &str) -> String {
        self.session.send(keys).unwrap();
        self.session.flush().unwrap();
        self.session.exp_string(awaited).unwrap()
    }

    /// The same at the next prompt. Keys that come sooner are not read by the line editor.
    fn at_prompt(&mut self, keys: &str, awaited: &str) -> String {
        self.session.exp_string("\x1b[?2004h").unwrap();
        self.exchange(keys, awaited)
    }
}

#[test]
fn errors_and_ctrl_c_leave_the_prompt_usable() {
    let mut terminal = Terminal::open();
    terminal.at_prompt("SELECT list_diff(1, 1);\r", "must be a list");
    terminal.at_prompt(&format!("{ENDLESS}\r"), " s");
    terminal.exchange("\x03", "^C");
    terminal.at_prompt("SELECT 6 * 7;\r", "| 42");
    terminal.at_prompt("exit\r", "\n");
    terminal.session.exp_eof().unwrap();
    assert!(terminal.folder.path().join(".ragged_history").exists());
}

#[test]
fn ctrl_c_stops_a_join_of_all_pairs_and_a_terminal_gets_40_rows() {
    let mut terminal = Terminal::open();
    let pairs = "SELECT count(*) FROM range(1000000) a, range(1000000) b WHERE (a.value * b.value) % 7 = 9;";
    terminal.at_prompt(&format!("{pairs}\r"), "rows read");
    terminal.exchange("\x03", "^C");
    let table = terminal.at_prompt("SELECT * FROM range(100);\r", "Elapsed");
    assert!(
        table.contains("| 39 ") && !table.contains("| 40 "),
        "{table}"
    );
}

#[test]
fn a_second_ctrl_c_ends_a_shell_that_cannot_stop() {
    let mut terminal = Terminal::open();
    // One call of a function, which takes minutes.
    terminal.at_prompt(
        "SELECT levenshtein(repeat('a', 900000), repeat('b', 900000));\r",
        " s",
    );
    while terminal.session.send_control('c').is_ok() && terminal.is_running() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert!(!terminal.session.exp_eof().unwrap().contains("900000 "));
}

#[test]
fn the_prompt_shows_whether_it_waits() {
    let mut terminal = Terminal::open();
    terminal.at_prompt("SELECT 6 * 7; -- hi\r", "| 42");
    terminal.at_prompt("SELECT 6 *\r", "... ");
    terminal.exchange("9;\r", "| 54");
}

#[test]
fn a_long_query_shows_progress_and_clears_it() {
    let mut terminal = Terminal::open();
    terminal.at_prompt(&format!("{ENDLESS}\r"), "rows read");
    let rest = terminal.exchange("\x03", "^C");
    let after_last_line = rest.rsplit("rows read").next().unwrap();
    assert!(after_last_line.contains("\x1b[2K"), "{rest:?}");
}

#[test]
fn tab_completes_functions_arguments_tables_columns_and_paths() {
    let mut terminal = Terminal::open();
    terminal.at_prompt(
        "CREATE TABLE shipments AS SELECT 4242 AS warehouse, 4242 AS b;\r",
        "Elapsed",
    );
    terminal.at_prompt("SELECT wareh\t + 1 FROM shipm\t;\r", "| 4243");
    terminal.at_prompt(
        "SELECT node + 2 FROM graph_topo\tshipments, on_c\t'group');\r",
        "| 4244",
    );
    terminal.at_prompt("SELECT a + 1 FROM 'depend\t';\r", "| 4712");
}
