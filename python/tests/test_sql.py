"""The scalar functions in the SQL of DataFusion's Python package."""

import datafusion
import pytest

from datafusion_ragged import register_all


@pytest.fixture
def ctx():
    ctx = datafusion.SessionContext()
    register_all(ctx)
    ctx.from_pydict({"x": [["a", "b", "a"], None, ["c"]], "s": ["walnut", None, "é"]}, "t")
    return ctx


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("list_diff(x, ['b'])", [["a", "a"], None, ["c"]]),
        ("list_diff(x, coalesce((SELECT array_agg('a') FROM t), []))", [["b"], None, ["c"]]),
        ("list_gather(x, list_diff_idx(x, ['a'], 'int32'))", [["b"], None, ["c"]]),
        ("str_prefix(s) || str_suffix(s, 1)", ["walt", None, "é"]),
        ("str_starts_with(s, 'wa') AND str_ends_with(s, 'ut')", [True, None, False]),
        ("str_join([x, x], '', 'caffe2', 0)", [["aba", "aba"], [None, None], ["c", "c"]]),
        ("str_unpack(str_pack(x))", [["a", "b", "a"], None, ["c"]]),
        ("str_unpack_bytes(str_pack([]))", [[], [], []]),
        ("packed_get(str_pack(x), packed_count(str_pack(x)) - 1)", ["a", None, "c"]),
        ("packed_get_bytes(str_pack(x), 1)", [b"b", None, None]),
    ],
)
def test_each_function(ctx, call, expected):
    assert ctx.sql(f"SELECT {call} AS r FROM t").to_pydict()["r"] == expected


def test_errors_keep_their_messages(ctx):
    with pytest.raises(Exception, match="`x` must be a list"):
        ctx.sql("SELECT list_diff(s, x) FROM t").collect()
    with pytest.raises(Exception, match="must not be negative"):
        ctx.sql("SELECT str_prefix(s, -1) FROM t").collect()


def test_another_major_version_is_refused(monkeypatch):
    monkeypatch.setattr(datafusion, "__version__", "56.0.0")
    with pytest.raises(ImportError, match=r"needs datafusion 55\.x, but 56\.0\.0 is installed"):
        register_all(datafusion.SessionContext())
