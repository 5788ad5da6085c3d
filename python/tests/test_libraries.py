"""Each library's own objects, in and out."""

import datetime
import decimal
import re
import sys
import threading
from pathlib import Path

import datafusion
import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datafusion_ragged as ragged
from datafusion_ragged._constants import constant

ROOT = Path(__file__).parents[2]
TABLES = {
    "pyarrow": lambda t: t,
    "batch": lambda t: t.combine_chunks().to_batches()[0],
    "reader": lambda t: t.to_reader(max_chunksize=1),
    "polars": pl.from_arrow,
    "pandas": lambda t: t.to_pandas(types_mapper=pd.ArrowDtype).set_axis([7, 3, 4][: len(t)]),
    "duckdb": duckdb.from_arrow,
    "datafusion": lambda t: datafusion.SessionContext().from_arrow(t),
}
COLUMNS = {
    "array": pa.array,
    "chunks": lambda values: pa.chunked_array([pa.array(values)[:1], pa.array(values)[1:]]),
    "polars": pl.Series,
    "pandas": pd.Series,
    "duckdb": lambda values: duckdb.from_arrow(pa.table({"c": values})),
    "datafusion": lambda values: datafusion.SessionContext().from_pydict({"c": values}),
}


@pytest.mark.parametrize("second", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("first", COLUMNS.values(), ids=COLUMNS)
def test_columns_of_any_two_libraries(first, second):
    x, y = [["a", None, "b"], None, ["c", "c"]], [["a"], ["b"], ["z"]]
    assert ragged.list_diff_idx(first(x), second(y)).to_pylist() == [[1, 2], None, [0, 1]]
    assert ragged.str_join(first(x), second(["+", "-", "/"])).to_pylist() == ["a+b", None, "c/c"]


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_tables_of_each_library(make):
    edges = pa.table({"a": ["x", "y", "z"], "b": ["y", "z", "y"]})
    only_y = pa.table({"w": ["y"]})
    assert ragged.list_diff(make(edges), make(only_y)).to_pydict() == {
        "value": ["x", "z"],
        "idx": [0, 2],
        "b": ["y", "y"],
    }
    assert ragged.graph_dfs(make(edges), make(only_y))["parent"].to_pylist() == [None, "y"]
    assert ragged.graph_toposort(make(edges), on_cycle="group")["level"].to_pylist() == [0, 1, 1]
    assert ragged.graph_cycles(make(edges)).to_pydict() == {"node": ["y", "z"], "component": ["y", "y"]}


def test_results_go_back_into_each_library():
    kept = ragged.list_diff(pl.Series([[8, 3, 8], None]), pa.array([[3], [1]]))
    assert pa.chunked_array(kept).to_pylist() == pl.Series(kept).to_list() == [[8, 8], None]
    order = ragged.graph_toposort(pl.DataFrame({"a": ["y"], "b": ["x"]}))
    assert pa.table(order)["node"].to_pylist() == pl.DataFrame(order)["node"].to_list() == ["y", "x"]
    assert order.to_pandas()["node"].tolist() == ["y", "x"]
    assert duckdb.from_arrow(order).select("node").fetchall() == [("y",), ("x",)]
    assert datafusion.SessionContext().from_arrow(order).count() == 2


def test_polars_own_types():
    assert ragged.str_prefix(pl.Series(["walnut", None], dtype=pl.Categorical)).to_pylist() == ["wal", None]
    assert ragged.list_diff(pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), [2]).to_pylist() == [[1]]
    assert ragged.list_diff(pl.Series([[], [None]]), [1]).to_pylist() == [[], [None]]


def test_plain_values_are_constants():
    day, edges = datetime.date(2020, 2, 29), pa.table({"a": [1, 2], "b": [2, 3], "w": [0, 0]})
    assert ragged.list_diff([1, None, 2], (2,)).to_pylist() == [[1, None]]
    assert ragged.list_diff([day], [day]).to_pylist() == [[]]
    assert ragged.list_diff([1, 2], [decimal.Decimal("1.0")]).to_pylist() == [[2]]
    assert ragged.list_diff([-1], pa.scalar([2**64 - 1], pa.list_(pa.uint64()))).to_pylist() == [[-1]]
    assert ragged.list_gather(values=["a", "b"], idx=pa.array([[1], [5]])).to_pylist() == [["b"], [None]]
    assert ragged.str_suffix(pa.array(["walnut"]), None).to_pylist() == [None]
    assert ragged.str_ends_with(s="walnut", suffix=b"nut").to_pylist() == [True]
    assert ragged.list_diff(edges, [1], idx_type="int32")["idx"].type == pa.int32()
    assert ragged.list_diff(edges, [])["value"].to_pylist() == [1, 2]
    assert ragged.graph_dfs(edges, [3, 1], order_by="w")["node"].to_pylist() == [3, 1, 2]
    assert ragged.graph_toposort(edges, 2)["node"].to_pylist() == [2, 3]


def test_no_rows_and_many_batches():
    assert ragged.str_prefix(pa.chunked_array([], pa.large_string())).type == pa.large_string()
    x = pa.array([[n, -1] for n in range(20_000)])[3:]
    assert ragged.list_diff(x, [-1]).to_pylist() == [[n] for n in range(3, 20_000)]


def test_a_plain_column_is_not_copied_in_or_out():
    x = pa.table({"x": range(100)})
    assert ragged.list_diff(x, [-1])["value"].chunk(0).buffers()[1].address == x["x"].chunk(0).buffers()[1].address


@pytest.mark.parametrize("kind", ["table", "scalar"])
def test_the_gil_is_released(kind):
    """With switching all but off, another thread runs during the native call only if that lets go of the GIL."""
    ticks, done, ids = [0], threading.Event(), pa.array(range(3_000_001))
    table = pa.table({"0": ids[:-1].cast(pa.float64()), "1": ids[1:]})
    schema, batches, native = table.schema, table.to_batches(), ragged._native
    engine, join = native.Engine(None, None), native.ScalarCall("str_join", [None, constant(","), constant("caffe2")])

    def tick():
        while not done.wait(0.0002):
            ticks[0] += 1

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    thread.start()
    try:
        before = ticks[0]
        if kind == "table":
            engine.call("graph_toposort", [native.Source.held(schema, batches, {})], {})
        else:
            join.evaluate(schema, batches, False)
        assert ticks[0] > before
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_constants_are_exact():
    moment = pd.Timestamp("2020-01-01 00:00:00.000000001")
    moments = pa.array([[moment, moment.floor("s")]], pa.list_(pa.timestamp("ns")))
    assert ragged.list_diff_idx(moments, [moment]).to_pylist() == [[1]]
    naive = datetime.datetime.fromisoformat("2020-01-01T12:00")
    for mixed in [naive.date(), naive], [naive, naive.astimezone()]:
        with pytest.raises(TypeError, match="mixes"):
            ragged.list_diff(moments, mixed)
    assert ragged.list_diff([1], pa.scalar(None, pa.list_(pa.int64()))).to_pylist() == [None]
    assert ragged.str_prefix(pa.array(["walnut"]).dictionary_encode()[0]).to_pylist() == ["wal"]


def test_a_series_of_structs_is_no_table():
    with pytest.raises(TypeError, match="`x` holds Struct"):
        ragged.list_diff(pl.Series([{"a": 1, "b": 2}]), [1])


def test_a_flat_column_is_one_list():
    candidates, stock = pd.Series([[1, 2], [3]]), pd.Series([3, 1])
    assert ragged.list_keep(candidates, stock).to_pylist() == [[1], [3]]


def test_a_limit_is_an_error_under_register_all_too():
    inner = pa.ListArray.from_arrays([0, 2**20], pa.repeat(True, 2**20))
    table = pa.table({"v": pa.ListArray.from_arrays([0, 1], inner), "i": [[0] * 2049]})
    with pytest.raises(ValueError, match="past the limit"):
        ragged.list_gather(table["v"], table["i"])
    ctx = datafusion.SessionContext()
    ragged.register_all(ctx)
    ctx.from_arrow(table, "t")
    with pytest.raises(Exception, match="past the limit"):
        ctx.sql("SELECT list_gather(v, i) FROM t").collect()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ragged.list_diff(1, [1]), TypeError, "list_diff: `x` must be a list, got Int64"),
        (lambda: ragged.list_diff([1], ["a"]), TypeError, "list_diff: `x` holds Int64 and `y` holds Utf8"),
        (lambda: ragged.list_diff([1], [1], idx_type="int32"), TypeError, "list_diff: `idx_type` needs"),
        (lambda: ragged.list_diff_idx([1], [1], "int8"), ValueError, "`idx_type` must be 'int64' or 'int32'"),
        (lambda: ragged.list_diff([1], [2**64]), ValueError, "a plain integer must fit int64"),
        (lambda: ragged.str_join([[1]], axis=2), ValueError, "`axis` must be 0 or 1"),
        (lambda: ragged.str_prefix("a", -1), ValueError, "str_prefix: `length` must not be negative"),
        (lambda: ragged.str_prefix(pa.array(["a"]), pa.array([1, 2])), ValueError, "str_prefix: the arguments differ"),
        (lambda: ragged.str_prefix(pa.table({"a": [""], "b": [""]})), TypeError, "str_prefix: an argument must be one"),
        (lambda: ragged.str_unpack(b"\1\0"), ValueError, "str_unpack: bad buffer in `packed`: 2 bytes are too few"),
        (lambda: ragged.graph_toposort([1, 2]), TypeError, "graph_toposort: `edges` must be Arrow data, or a list"),
        (
            lambda: ragged.graph_toposort(pa.table({"a": [1], "b": [1]})),
            ValueError,
            "graph_toposort: `edges` has a cycle",
        ),
        (
            lambda: ragged.graph_toposort(pa.table({"a": [1], "b": [1]}), on_cycle="no"),
            ValueError,
            "`on_cycle` must be",
        ),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match="^" + re.escape(message)):
        call()


@pytest.mark.parametrize("page", ["README.md", "python/README.md", "docs/python.md"])
def test_examples_in_the_docs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert any("assert" in block for block in blocks)
    exec("\n".join(blocks), {})


def test_the_package_is_typed_and_documented():
    assert {"py.typed", "_native.pyi"} <= {file.name for file in Path(ragged.__file__).parent.iterdir()}
    assert all(getattr(ragged, name).__doc__ for name in ragged.__all__)
