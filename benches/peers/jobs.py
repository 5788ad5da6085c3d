"""Whole jobs on files, from the start of a process to its end, beside DuckDB's."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.csv

from engines import RUNS, THREADS, quoted, shell_environment
from inputs import DEBIAN, digraph

CSV_TOTALS = "COPY (SELECT count(*), sum(src), sum(dst) FROM 'edges.csv') TO 'out.parquet'"
JOBS = {
    "Debian's closure, from Parquet to Parquet": (
        f"COPY (SELECT source, node FROM graph_closure('{quoted(DEBIAN)}')) TO 'out.parquet'",
        f"""COPY (
            WITH RECURSIVE t AS (FROM '{quoted(DEBIAN)}' AS t(src, dst)), r(source, node) AS (
                SELECT n, n FROM (SELECT src AS n FROM t UNION SELECT dst FROM t)
                UNION SELECT source, dst FROM r JOIN t ON src = node)
            FROM r) TO 'out.parquet'""",
    ),
    "Totals of a CSV file of 10 million edges": (CSV_TOTALS, CSV_TOTALS),
}
RUN_DUCKDB = f"import duckdb, sys; duckdb.connect(config={{'threads': {THREADS}}}).execute(sys.argv[1])"


def run(command: list[str], folder: str) -> tuple[float, object]:
    """Return the best time, and a checksum of the file that was written."""

    def once() -> None:
        subprocess.run(command, cwd=folder, env=shell_environment(), stdout=subprocess.DEVNULL, check=True)

    ms = 1000 * min(timeit.repeat(once, number=1, repeat=RUNS))
    written = duckdb.read_parquet(f"{folder}/out.parquet")
    # DuckDB writes a sum of integers as a double.
    rows = written.project("hash(concat_ws(' ', *COLUMNS(*)).replace('.0', '')) AS digest")
    return ms, rows.aggregate("count(*), sum(digest)").fetchall()


def measure_jobs(shell: Path) -> Iterator[tuple[str, float, float]]:
    """Yield each job with ragged's time and DuckDB's, which includes starting Python."""
    with tempfile.TemporaryDirectory() as folder:
        pyarrow.csv.write_csv(digraph(np.random.default_rng(0), 2_000_000)["t"], f"{folder}/edges.csv")
        for job, (ours, theirs) in JOBS.items():
            ms, checksum = run([str(shell.resolve()), "-q", "-c", ours], folder)
            peer_ms, peer_checksum = run([sys.executable, "-c", RUN_DUCKDB, theirs], folder)
            if checksum != peer_checksum:
                raise SystemExit(f"{job}: DuckDB gives {peer_checksum}, and ragged {checksum}")
            yield job, ms, peer_ms
