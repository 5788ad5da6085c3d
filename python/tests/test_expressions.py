"""Scalar functions as Polars expressions."""

import subprocess
import sys

import polars as pl
import pytest

import datafusion_ragged as ragged

FRAME = pl.DataFrame({"g": [1, 1, 2], "x": [["a", "b"], None, ["b", "c"]], "w": ["a", "b", "b"]})


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (ragged.list_diff(pl.col("x"), ["b"]), [["a"], None, ["c"]]),
        (ragged.list_keep(pl.col("x"), pl.Series(["b", "c"])), [["b"], None, ["b", "c"]]),
        (ragged.list_diff_idx(pl.col("x"), pl.concat_list("w")), [[1], None, [1]]),
        (ragged.list_lookup(pl.col("x"), ["c", "b"], -1), [[-1, 1], None, [1, 0]]),
        (ragged.str_join(pl.col("x"), pl.lit("-")), ["a-b", None, "b-c"]),
        (ragged.str_unpack(ragged.str_pack(pl.col("x"))), [["a", "b"], None, ["b", "c"]]),
        (ragged.list_diff(pl.col("x"), ["b"]).over("g"), [["a"], None, ["c"]]),
    ],
)
def test_eager_lazy_and_streaming(expression, expected):
    eager, lazy = FRAME.with_columns(expression), FRAME.lazy().with_columns(expression)
    assert eager["x"].to_list() == expected
    assert lazy.collect_schema() == eager.schema
    assert all(lazy.collect(engine=engine).equals(eager) for engine in ["in-memory", "streaming"])
    assert FRAME.clear().with_columns(expression).schema == eager.schema


def test_under_group_by():
    each = ragged.list_diff(pl.col("x"), ["b"])
    whole = ragged.list_diff(pl.col("w").implode(), ["a"])
    grouped = FRAME.group_by("g").agg(each, whole).sort("g")
    assert grouped.to_dict(as_series=False) == {"g": [1, 2], "x": [[["a"], None], [["c"]]], "w": [["b"], ["b"]]}


def test_a_wrong_type_keeps_its_message():
    with pytest.raises(TypeError, match="`x` must be a list"):
        FRAME.lazy().select(ragged.list_diff(pl.col("g"), [1])).collect()


def test_polars_and_pandas_are_not_needed():
    script = """
import sys

class Hide:
    def find_spec(self, name, *_):
        if name in ("polars", "pandas"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Hide())
import datafusion_ragged as ragged
assert ragged.list_diff([1, 2], [1]).to_pylist() == [[2]]
assert ragged.graph_toposort([(1, 2)]).num_rows == ragged.sql("VALUES (1), ($n)", n=2).num_rows
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
