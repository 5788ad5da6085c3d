"""`sql` and `Session`."""

import datetime
import itertools
import signal
import threading

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from datafusion_ragged import Session, graph_toposort, sql

EDGES = pa.table({"a": ["x", "y"], "b": ["y", "z"]})
TWICE = "SELECT count(*) AS n FROM (SELECT * FROM e UNION ALL SELECT * FROM e)"


@pytest.mark.parametrize(
    "value", ["it's'); --", b"\0\xff", 7, 0.5, True, None, datetime.date(2020, 2, 29), ["a", None], [[1], []]]
)
def test_a_value_is_bound(value):
    assert sql("SELECT $v AS v", v=value).to_pylist() == [{"v": value}]


def test_values_are_bound_in_a_table_functions_arguments():
    query = "SELECT node FROM graph_closure((SELECT * FROM e WHERE b <> $no), $roots, max_depth => $n) ORDER BY node"
    assert sql(query, e=EDGES, no="z", roots=["x"], n=5)["node"].to_pylist() == ["x", "y"]


def test_a_session_keeps_tables_and_settings_but_not_keywords():
    session = Session(threads=3)
    session.register("Edges", [(1, 2)])
    session.sql("CREATE TABLE more AS SELECT * FROM e", e=EDGES)
    assert session.sql("SELECT * FROM Edges, more").num_rows == 2
    assert session.sql("SHOW datafusion.execution.target_partitions")["value"].to_pylist() == ["3"]
    with pytest.raises(Exception, match="not found"):
        session.sql("SELECT * FROM e")


def test_files_are_read_as_the_shell_reads_them(tmp_path):
    (tmp_path / "e.csv").write_text("a;b\n007;7\n")
    assert sql("SELECT node FROM graph_toposort($path)", path=str(tmp_path / "e.csv"))["node"].to_pylist() == [
        "007",
        "7",
    ]


def test_a_table_crosses_without_a_copy():
    table = pa.table({"x": range(100)})
    assert (
        sql("SELECT x FROM t", t=table)["x"].chunk(0).buffers()[1].address == table["x"].chunk(0).buffers()[1].address
    )


def test_a_stream_is_read_only_as_far_as_needed():
    endless = pa.RecordBatchReader.from_batches(EDGES.schema, itertools.cycle(EDGES.to_batches()))
    assert sql("SELECT * FROM e LIMIT 5", e=endless).num_rows == 5
    assert sql("SELECT * FROM e LIMIT 5", e=duckdb.sql("FROM range(1000000000000)")).num_rows == 5
    reader = Session().stream("SELECT * FROM range(1000000000000)")
    assert reader.read_next_batch()["value"][0].as_py() == 0


def test_a_one_shot_stream_is_never_an_empty_table():
    with pytest.raises(ValueError, match="only once"):
        sql(TWICE, e=EDGES.to_reader())
    reader = EDGES.to_reader()
    assert graph_toposort(reader).num_rows == 3
    with pytest.raises(ValueError, match="only once"):
        graph_toposort(reader)


@pytest.mark.parametrize("make", [duckdb.from_arrow, lambda t: pl.from_arrow(t).lazy(), pa.Table.to_pandas])
def test_what_can_be_read_again_is(make):
    assert sql(TWICE, e=make(pa.table({"v": range(300_000)})))["n"].to_pylist() == [600_000]


def test_a_failing_stream_fails_the_query():
    def batches():
        yield from EDGES.to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(OSError, match="the disk is gone"):
        sql("SELECT count(*) FROM e", e=pa.RecordBatchReader.from_batches(EDGES.schema, batches()))


def test_a_memory_limit_raises_memory_error():
    query = "SELECT count(*) AS n FROM graph_toposort((SELECT value, value + 1 FROM range(200000)))"
    with pytest.raises(MemoryError):
        Session(memory_limit=100_000).sql(query)
    assert Session(memory_limit="1g").sql(query)["n"].to_pylist() == [200_001]


def test_ctrl_c_stops_a_query():
    session = Session()
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        session.sql("SELECT * FROM graph_components((SELECT value % 9, 1 FROM range(9000000000000000000)))")
    assert session.sql("SELECT 1").num_rows == 1


def test_a_named_index_comes_first():
    frame = pd.DataFrame({"a": ["y"], "b": ["x"]}).set_index("a")
    assert graph_toposort(frame)["node"].to_pylist() == ["y", "x"]
    assert sql("SELECT * FROM f", f=frame).column_names == ["a", "b"]
