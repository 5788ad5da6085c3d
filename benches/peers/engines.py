"""Timing one idiom on one engine, with the tables already in that engine's memory."""

import os
import re
import subprocess
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from workloads import WORKLOADS, Workload

THREADS = 2
RUNS = 5


@dataclass(frozen=True)
class Measurement:
    ms: float
    checksum: list[int]
    peak_mb: float | None = None


def load(engine: str, files: dict[str, Path]) -> Callable[[Any], Iterable[Any]]:
    """Load the files into the engine's own memory; return a query runner."""
    if engine == "datafusion":
        import datafusion

        config = datafusion.SessionConfig().with_target_partitions(THREADS)
        config = config.set("datafusion.sql_parser.dialect", "duckdb")  # For lambdas.
        ctx = datafusion.SessionContext(config)
        for name, file in files.items():
            ctx.register_parquet(f"{name}_file", file)
            ctx.sql(f"CREATE TABLE {name} AS SELECT * FROM {name}_file")
        return lambda sql: ctx.sql(sql).to_pylist()[0].values()
    if engine == "duckdb":
        import duckdb

        con = duckdb.connect(config={"threads": THREADS})
        con.execute("SET enable_progress_bar = false")
        for name, file in files.items():
            con.read_parquet(str(file)).create(name)
        return lambda sql: con.execute(sql).fetchall()[0]
    if engine == "chdb":
        from chdb.session import Session

        ch = Session()
        ch.query(f"SET max_threads = {THREADS}, schema_inference_make_columns_nullable = 0")
        # Without this, length(arrayFilter(...)) never builds the list.
        ch.query("SET optimize_rewrite_array_filter_length_to_array_count = 0")
        for name, file in files.items():
            ch.query(f"CREATE TABLE {name} ENGINE = Memory AS SELECT * FROM file('{file}')")
        return lambda sql: ch.query(sql, "TSV").bytes().split()
    if engine == "polars":
        frames = [pl.read_parquet(file).lazy() for file in files.values()]
        return lambda fn: fn(*frames).collect(engine="streaming").row(0)
    tables = [pq.read_table(file).combine_chunks() for file in files.values()]
    return lambda fn: fn(*tables)


def measure_peer(name: str, index: int, files: dict[str, Path]) -> Measurement:
    """Return the best time after a warm-up. A slow idiom gets fewer runs."""
    idiom = WORKLOADS[name].peers[index]
    run, query = load(idiom.engine, files), idiom.query
    if isinstance(query, str) and "$y" in query:  # Spell out u.y as SQL literals.
        literals = map(repr, pq.read_table(files["u"])["y"].to_pylist())
        query = query.replace("$y", ", ".join(literals))
    checksum = [int(value) for value in run(query)]
    times = timeit.repeat(lambda: run(query), number=1, repeat=1)
    if times[0] < 1:
        times += timeit.repeat(lambda: run(query), number=1, repeat=RUNS - 1)
    return Measurement(1000 * min(times), checksum)


def shell_environment(threads: int = THREADS) -> dict[str, str]:
    return os.environ | dict.fromkeys(["DATAFUSION_EXECUTION_TARGET_PARTITIONS", "TOKIO_WORKER_THREADS"], str(threads))


def measure_ragged(shell: Path, workload: Workload, files: dict[str, Path], threads: int = THREADS) -> Measurement:
    """Time statements from outside, by when the shell prints their answers. That is finer than its `Elapsed`."""
    columns = {"t": workload.columns, "u": "*"}
    kinds = {"t": "GRAPH" if workload.kept else "TABLE", "u": "TABLE"}
    loads = [f"CREATE {kinds[t]} {t} AS SELECT {columns[t]} FROM '{quoted(file)}'" for t, file in files.items()]
    statements = [*loads, "SELECT 0", *[workload.timed] * (1 + RUNS), workload.checksum]
    command = [str(shell), "-q", "--format", "nd-json", "-c", *statements]
    if threads == 1:  # Otherwise a kernel and the query around it would still have a core each.
        command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=shell_environment(threads)) as process:
        assert process.stdout is not None
        answers = [(timeit.default_timer(), line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"ragged failed on: {workload.timed}")
    ends = [end for end, _ in answers[1:-1]]
    best = min(end - start for start, end in pairwise(ends))
    checksum = [int(number) for number in re.findall(r'":(-?\d+)', answers[-1][1])]
    return Measurement(1000 * best, checksum, usage.ru_maxrss / 1024)


def quoted(file: Path) -> str:
    return str(file).replace("'", "''")
