"""The shell that the wheel holds. Its behaviour is tested in cli/tests; here, that Python does not get in its way."""

import os
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

import pexpect
import pytest

import datafusion_ragged

COMMAND = str(Path(sysconfig.get_path("scripts")) / "ragged")
ENDLESS = "SELECT count(*) FROM range(9000000000000000000) WHERE value % 9999 = 0;"
AT_PROMPT = "\x1b[?2004h"  # The line editor turns on bracketed paste when it starts to read.


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def terminal(tmp_path):
    environment = {**os.environ, "HOME": str(tmp_path), "TERM": "xterm"}
    return lambda *arguments: pexpect.spawn(COMMAND, list(arguments), env=environment, encoding="utf-8", timeout=120)


@pytest.mark.parametrize("shell", [[COMMAND], [sys.executable, "-m", "datafusion_ragged"]])
def test_results_errors_and_statuses(shell):
    assert run(*shell, "-q", "--format", "csv", "-c", "SELECT str_prefix('é€', 4) AS s") == (0, "s\né\n", "")
    assert run(*shell, "--version") == (0, f"ragged {datafusion_ragged.__version__}\n", "")
    status, _, error = run(*shell, "-c", "SELECT list_diff(1, 1)")
    assert status == 1 and "must be a list" in error and "Traceback" not in error
    status, _, error = run(*shell, "--nothing")
    assert status == 2 and "Usage: ragged" in error


def test_the_version_is_the_distributions():
    assert datafusion_ragged.__version__ == version("datafusion-ragged")


def test_ctrl_c_at_the_prompt_stops_only_the_query(terminal):
    shell = terminal()
    for keys, awaited in [(ENDLESS + "\r", "rows read"), ("SELECT 6 * 7;\r", "| 42")]:
        shell.expect_exact(AT_PROMPT)
        shell.send(keys)
        shell.expect_exact(awaited)
        if keys.startswith(ENDLESS):
            shell.sendintr()
    shell.expect_exact(AT_PROMPT)
    shell.send("exit\r")
    assert "KeyboardInterrupt" not in shell.read()
    assert shell.wait() == 0


def test_ctrl_c_ends_a_script(terminal):
    shell = terminal("-c", ENDLESS)
    shell.expect_exact("rows read")
    shell.sendintr()
    assert "Traceback" not in shell.read()
    assert shell.wait() == 130


def test_it_ends_quietly_when_its_reader_has_gone():
    pipeline = '"$0" -q --format csv -c "SELECT * FROM range(9000000000000000000)" | head -n 2'
    assert run("sh", "-c", pipeline, COMMAND) == (0, "value\n0\n", "")
