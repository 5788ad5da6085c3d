"""The same work through the Python package, on tables that PyArrow or Polars holds."""

import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

import datafusion_ragged as ragged
from engines import RUNS
from workloads import WORKLOADS

DIRECT: dict[str, Callable[..., Any]] = {
    "diff_rows_int": lambda t: ragged.list_diff(t["x"], t["y"]),
    "diff_const_str": lambda t, u: ragged.list_diff(t["x"], u["y"]),
    "diff_table_int": lambda t, u: ragged.list_diff(t.select(["x", "pos"]), u),
    "toposort": lambda t: ragged.graph_toposort(t),
}
# The workloads' queries only count or sum these results. A direct call gives all of their columns, and keeps them.
KEPT = {
    "diff_table_int": "CREATE OR REPLACE TABLE r AS SELECT * FROM list_diff((SELECT x, pos FROM t), u); SELECT 0",
    "toposort": "CREATE OR REPLACE TABLE r AS SELECT * FROM graph_toposort(t); SELECT 0",
}


def best_ms(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, number=1, repeat=1 + RUNS)[1:])


def measure_python(name: str, files: dict[str, Path]) -> tuple[float, float]:
    """Return the times of `sql` and of a direct call, which also keeps its whole result."""
    tables: dict[str, pa.Table] = {table: pq.read_table(file) for table, file in files.items()}
    return best_ms(lambda: ragged.sql(WORKLOADS[name].timed, **tables)), best_ms(lambda: DIRECT[name](**tables))


def measure_expression(files: dict[str, Path]) -> tuple[float, int]:
    """Return the time and the checksum of `diff_const_str` as a Polars expression."""
    t, u = pl.read_parquet(files["t"]).lazy(), pl.read_parquet(files["u"])

    def query() -> Any:
        return t.select(ragged.list_diff(pl.col("x"), u["y"]).list.len().sum()).collect(engine="streaming").item()

    return best_ms(query), query()
