"""Results that pandas and PyArrow can work with, and the plain forms of arguments."""

import datetime
import decimal
import doctest
import inspect
import random
import subprocess
import sys
import uuid
from pathlib import Path

import datafusion
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datafusion_ragged as ragged

DAY = datetime.datetime(2024, 2, 28)
ONE_TO_THREE = pa.table({"a": [1, 2, 3], "b": [4, 5, 6]})
TYPES = [
    (pa.int8(), int),
    (pa.uint32(), int),
    (pa.int64(), int),
    (pa.string(), "w{}".format),
    (pa.large_string(), "a much longer word {}".format),
    (pa.string_view(), "a much longer word {}".format),
    (pa.dictionary(pa.int32(), pa.string()), "w{}".format),
    (pa.binary_view(), lambda n: b"some longer bytes %d" % n),
    (pa.date32(), lambda n: DAY.date() + datetime.timedelta(n)),
    (pa.timestamp("us"), lambda n: DAY + datetime.timedelta(n)),
    (pa.decimal128(9, 2), decimal.Decimal),
]
LIBRARIES = {
    "pyarrow": lambda t: t,
    "polars": pl.from_arrow,
    "pandas": lambda t: pd.DataFrame(t.to_pydict()),
    "duckdb": duckdb.from_arrow,
}


def results(rng, convert):
    data_type, value = rng.choice(TYPES)
    ends = [sorted(rng.sample(range(9), 2)) for _ in range(12)]
    a, b = (pa.array([value(edge[side]) for edge in ends], data_type) for side in (0, 1))
    offsets, words = pa.array([0, 3, 3, 12], pa.int32()), pa.array([f"a word or two {n}" for n in range(12)])
    lists = pa.ListArray.from_arrays(offsets, a)
    text = words.cast(rng.choice([pa.string(), pa.string_view()]))
    edges = convert(pa.table({"a": a, "b": b, "w": range(12)}))
    cyclic = convert(pa.table({"a": pa.concat_arrays([a, b]), "b": pa.concat_arrays([b, a])}))
    x, s, tokens = (convert(pa.table({"c": c})) for c in (lists, text, pa.ListArray.from_arrays(offsets, text)))
    some, packed = convert(pa.table({"b": b[:2]})), ragged.str_pack(tokens)
    tasks = ragged.sql("SELECT node, 1 FROM graph_components(e)", e=edges)
    rows = ragged.sql("SELECT * FROM x", x=x)["c"]
    for name in ["toposort", "components", "dominators", "closure", "reduction"]:
        yield f"graph_{name}", getattr(ragged, f"graph_{name}")(edges)
    for name in ["list_diff", "list_keep", "list_diff_idx", "list_keep_idx", "list_lookup"]:
        yield name, getattr(ragged, name)(rows, some)
    for name in ["str_prefix", "str_suffix"]:
        yield name, getattr(ragged, name)(s, 13)
    for name in ["str_unpack", "str_unpack_bytes", "packed_count"]:
        yield name, getattr(ragged, name)(packed)
    yield from {
        "graph_cycles": ragged.graph_cycles(cyclic),
        "graph_simple_cycles": ragged.graph_simple_cycles(cyclic, max_length=2),
        "graph_dfs": ragged.graph_dfs(edges, some),
        "graph_shortest_paths": ragged.graph_shortest_paths(edges, edge_id="b"),
        "graph_routes": ragged.graph_routes(cyclic, cyclic),
        "graph_paths": ragged.Graph(edges).paths(),
        "graph_quantities": ragged.graph_quantities(edges, quantity="w"),
        "graph_schedule": ragged.graph_schedule(edges, tasks),
        "list_gather": ragged.list_gather(x, [0, 7]),
        "str_starts_with": ragged.str_starts_with(s, "a"),
        "str_ends_with": ragged.str_ends_with(s, "1"),
        "str_join": ragged.str_join(tokens),
        "str_pack": packed,
        "packed_get": ragged.packed_get(packed, 0),
        "packed_get_bytes": ragged.packed_get_bytes(packed, 0),
        "sql": ragged.sql("SELECT a, array_agg({b: b}) AS bs FROM e GROUP BY a", e=edges),
        "Session": ragged.Session().stream("SELECT * FROM t", t=tokens).read_all(),
        "Graph": ragged.list_diff(edges, some, keys=["b"], repeats="count"),
    }.items()


@pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
@pytest.mark.parametrize("seed", range(16))
def test_every_result_converts_prints_filters_and_sorts(seed, convert):
    called = {"register_all"}
    for name, result in results(random.Random(seed), convert):
        called.add(name)
        table = result if isinstance(result, pa.Table) else pa.table({"result": result})
        frame, flat = table.to_pandas(), [f.name for f in table.schema if not pa.types.is_nested(f.type)]
        assert len(frame) == len(table) and repr(frame) and not table.schema.metadata, name
        assert table.filter([row % 2 == 0 for row in range(len(table))] or pa.array([], pa.bool_())) == table.take(
            pa.array(range(0, len(table), 2), pa.int64())
        )
        if flat:
            assert len(table.sort_by([(column, "descending") for column in flat])) == len(table), name
            assert len(frame[frame[flat[0]].notna()].sort_values(flat[0])) <= len(table), name
    assert called == set(ragged.__all__)


def test_an_inputs_types_do_not_come_back():
    frame = pd.DataFrame({"id": ["10", "9"]})
    assert ragged.sql("SELECT CAST(id AS INT) AS id FROM d", d=frame).to_pandas().id.sum() == 19
    noted = pa.table([[1]], pa.schema([pa.field("a", pa.int64(), metadata={"unit": "m"})]))
    assert not ragged.sql("SELECT a FROM t", t=noted).schema.field("a").metadata


def test_a_uuid_stays_one():
    one = uuid.uuid4()
    assert ragged.sql("SELECT * FROM t", t=pa.table({"id": pa.array([one.bytes], pa.uuid())}))["id"].to_pylist() == [
        one
    ]


def test_views_within_slices_of_lists():
    lists = [[f"a rather long word {n}"] * (n % 3) for n in range(20_000)]
    for layout in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view):
        result = ragged.sql("SELECT * FROM t", t=pa.table({"c": pa.array(lists, layout(pa.string_view()))[5:]}))
        assert "view" not in str(result.schema) and result["c"].to_pylist() == lists[5:]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: ragged.list_diff([[1, 2], [3]], [[1], [3]]), [[2], []]),
        (lambda: ragged.list_keep([None, [3, 1]], [1]), [None, [1]]),
        (lambda: ragged.list_diff(pl.Series([[1, 2], [3]]), [[1], [3]]), [[2], []]),
        (lambda: ragged.list_diff(pa.array([[[1], [2]]]), [[1], [3]]), [[[2]]]),
        (lambda: ragged.list_diff(pa.scalar([[1, 2], [3]]), [[3]]), [[[1, 2]]]),
        (lambda: ragged.list_diff_idx(np.array([[1, 2], [2, 3]]).T, np.array([2])), [[0], [1]]),
        (lambda: ragged.str_join(np.array([[1, 2], [3, 4]])), ["1,2", "3,4"]),
        (lambda: ragged.list_diff(pd.Series([5, 6, 5]), pl.Series([6])), [[5, 5]]),
        (lambda: ragged.list_diff(np.array([5, 6, 5]), np.array([6])), [[5, 5]]),
        (lambda: ragged.list_gather(pd.Series(["a", "b"]), np.array([[1, 1], [0, 2]])), [["b", "b"], ["a", None]]),
        (lambda: ragged.list_lookup([["b"]], {"a": 0, "b": 1}.keys()), [[1]]),
        (lambda: ragged.str_suffix(Path("a/b.csv")), ["csv"]),
        (lambda: ragged.sql("SELECT $p AS p", p=Path("it's"))["p"], ["it's"]),
        (lambda: ragged.list_keep_idx([4, 6, 4, 4], [4, 4], repeats="count"), [[0, 2]]),
        (lambda: ragged.list_diff(pd.DataFrame({"a": [4, 6, 4, 4]}), [4, 4], repeats="count")["idx"], [1, 3]),
        (
            lambda: ragged.list_diff(
                ragged.list_diff(ONE_TO_THREE, ONE_TO_THREE[:1], keys="a"), ONE_TO_THREE[1:2], keys="a"
            )["idx"],
            [1],
        ),
        (lambda: ragged.sql("SELECT array_transform($w, w -> upper(w)) AS w", w=["a"])["w"], [["A"]]),
    ],
)
def test_plain_forms(call, expected):
    assert call().to_pylist() == expected


@pytest.mark.parametrize("value", [{f"w{n}": n for n in range(30_000)}, [1, "a" * 99_999], object()], ids=type)
def test_an_unusable_value_gets_a_short_error(value):
    with pytest.raises(TypeError, match="(?i)pass ") as raised:
        ragged.list_lookup(pa.array([["a"]]), value)
    assert len(str(raised.value)) < 400 and len(str(raised.value).splitlines()) <= 2


def test_a_datafusion_frame_has_the_types_that_it_runs_with():
    frame = datafusion.SessionContext().sql("SELECT 1 a UNION ALL SELECT 2.5")
    assert ragged.sql("SELECT a FROM f ORDER BY a", f=frame)["a"].to_pylist() == [1.0, 2.5]
    assert ragged.list_keep([2.5, 1.0, 7.0], frame).to_pylist() == [[2.5, 1.0]]


def test_only_the_columns_that_are_read_matter():
    frame = pd.DataFrame({"a": [1, 2], "b": [2, 3], "notes": ["x", 7]})
    assert ragged.sql("SELECT sum(a) AS n FROM f", f=frame)["n"].to_pylist() == [3]
    assert ragged.graph_toposort(frame) == ragged.Graph(frame).toposort()
    for query in ["SELECT * FROM f", "SELECT a FROM f WHERE notes = 'x'", "SELECT count(notes) FROM f"]:
        with pytest.raises(TypeError, match="convert the column `notes`"):
            ragged.sql(query, f=frame)


def test_the_default_limit_does_not_count_a_shared_array_for_each_slice():
    rows = pa.table({"n": np.arange(30_000_000, dtype=np.int32)})
    query = "SELECT count(*) AS n FROM (SELECT max(n) OVER () AS m FROM t) WHERE m > 0"
    assert ragged.sql(query, t=rows)["n"].to_pylist() == [len(rows)]


@pytest.mark.parametrize("name", ragged.__all__)
def test_each_docstring_has_an_example_that_runs(name):
    item = getattr(ragged, name)
    example = doctest.DocTestParser().get_doctest(item.__doc__, dict(vars(inspect.getmodule(item))), name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_type_hints_follow_the_argument(tmp_path):
    (tmp_path / "use.py").write_text(
        "import polars as pl\nimport datafusion_ragged as r\n"
        "reveal_type(r.list_diff(pl.col('a'), [1]))\nreveal_type(r.list_gather([1], pl.col('a')))\n"
        "r.list_diff_idx(pl.col('a'), [1], repeats='all')\n"
    )
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "--follow-imports=silent", "use.py"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout.splitlines()
    assert all(line.endswith('Expr"') for line in lines[:2]) and "use.py:5: error" in lines[2], lines
