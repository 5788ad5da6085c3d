"""Work that is larger than its memory limit. Each query runs once, in a process that is watched from outside."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import duckdb

from engines import THREADS, quoted, shell_environment

UUID = "md5({}::VARCHAR)::UUID::VARCHAR"
EDGES = (
    "SELECT hash(range) % ({1} - 1) AS a, a + 1 + hash(range, 1) % ({1} - 1 - a) AS b, range % 99 AS w FROM range({0})"
)
INPUTS = {
    "x": f"SELECT {UUID.format('range')} AS id FROM range(100000000)",
    "y": f"SELECT {UUID.format('(3 * range)')} AS id FROM range(50000000)",
    "dense": f"SELECT a::BIGINT AS a, b::BIGINT AS b, w FROM ({EDGES.format(30_000_000, 100_000)})",
    "large": f"SELECT a::BIGINT AS a, b::BIGINT AS b, w FROM ({EDGES.format(200_000_000, 2_000_000)})",
}
DIFFERENCE = "SELECT count(*), sum(octet_length(value)) FROM list_diff('x.parquet', 'y.parquet')"
ANTI_JOIN = "SELECT count(*), sum(strlen(id)) FROM 'x.parquet' ANTI JOIN 'y.parquet' USING (id)"
CALLS = {
    "graph_toposort": "",
    "graph_shortest_paths": ", (SELECT * FROM range(9))",
    "graph_dfs": ", (SELECT * FROM range(9))",
    "graph_cycles": "",
    "graph_closure": ", (SELECT * FROM range(9))",
}
RUN_DUCKDB = (
    "import duckdb, sys; "
    f"con = duckdb.connect(config={{'threads': {THREADS}, 'memory_limit': '512MiB', 'preserve_insertion_order': False}}); "
    "con.execute('SET enable_progress_bar = false'); print(*con.execute(sys.argv[1]).fetchone())"
)


@dataclass(frozen=True)
class Run:
    seconds: float
    own_mb: float  # At peak, without mapped files.
    numbers: list[str]


def watch(command: list[str], folder: Path) -> Run:
    os.sync()  # The last run's writing is not this one's to wait for.
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder, env=shell_environment(), stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            own = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, int(own[1]) if own else 0)
            time.sleep(0.01)
        seconds, output = time.perf_counter() - start, process.communicate()[0]
    if process.returncode != 0:
        raise SystemExit(f"failed: {command}")
    return Run(seconds, peak / 1024, re.findall(r"\d+", output.splitlines()[-1]))


def measure_spill(shell: Path, data: Path) -> Iterator[tuple[str, str, Run, Run, Run]]:
    """Yield each job and its limit, with its run under that, its run with none, and a plain scan of its input."""
    folder = data / "spill"
    folder.mkdir(parents=True, exist_ok=True)
    for name, query in INPUTS.items():
        if not (folder / f"{name}.parquet").exists():
            duckdb.execute(f"COPY ({query}) TO '{quoted(folder / 'partial')}' (FORMAT parquet)")
            (folder / "partial").rename(folder / f"{name}.parquet")

    def ours(query: str, *flags: str) -> Run:
        return watch([str(shell.resolve()), "-q", "--format", "csv", *flags, "-c", query], folder)

    def job(name: str, query: str, limit: str, scan: Run) -> tuple[str, str, Run, Run, Run]:
        limited, free = ours(query, "-m", limit), ours(query)
        if limited.numbers != free.numbers:
            raise SystemExit(f"{name}: {limited.numbers} under the limit, and {free.numbers} without")
        return name, limit, limited, free, scan

    scan = ours("SELECT sum(octet_length(id)) FROM 'x.parquet'")
    yield (difference := job("100 million UUIDs minus 50 million", DIFFERENCE, "512m", scan))
    theirs = watch([sys.executable, "-c", RUN_DUCKDB, ANTI_JOIN], folder)
    if theirs.numbers != difference[2].numbers:
        raise SystemExit(f"DuckDB gives {theirs.numbers}, and ragged {difference[2].numbers}")
    yield "The same in DuckDB, beside ours with none", "512m", theirs, difference[3], scan
    for name, size, limit in [("dense", "30 million", "48m"), ("large", "200 million", "512m")]:
        scan = ours(f"SELECT sum(a), sum(b) FROM '{name}.parquet'")
        for function, arguments in CALLS.items():
            query = f"SELECT count(*), coalesce(sum(node), 0) FROM {function}('{name}.parquet'{arguments})"
            yield job(f"`{function}`, {size} edges", query, limit, scan)
