"""The answers that the original frameworks gave."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import datafusion_ragged as ragged


def cases(name):
    lines = (Path(__file__).parents[2] / "sql_tests" / "conformance" / f"{name}.jsonl").read_text().split("\n")
    return pytest.mark.parametrize("case", [json.loads(line) for line in lines if line], ids=lambda case: case["name"])


def typed(values, kind):
    return pa.array(values, pa.string()) if kind == "string" else pa.array(np.array(values, kind))


def one_list(elements):
    return pa.ListArray.from_arrays([0, len(elements)], elements)


def unhex(strings):
    return [bytes.fromhex(string) for string in strings]


@cases("list_diff")
def test_tensorflow(case):
    x, y = typed(case["x"], case["type"]), typed(case["y"], case["type"])
    idx = case["idx"]
    if case["name"].endswith("_quirk"):  # We follow IEEE, as Python does.
        idx = [i for i, value in enumerate(case["x"]) if value not in case["y"]]
        assert idx != case["idx"]
    out = repr([x[i].as_py() for i in idx])
    table = ragged.list_diff(pa.table({"x": x}), y)
    assert ragged.list_diff_idx(one_list(x), one_list(y))[0].as_py() == table["idx"].to_pylist() == idx
    assert repr(ragged.list_diff(one_list(x), one_list(y))[0].as_py()) == repr(table["value"].to_pylist()) == out


@cases("strings")
def test_caffe2_strings(case):
    second = unhex([case["pattern_hex"]]) if "pattern_hex" in case else [case["length"]] if "length" in case else []
    result = getattr(ragged, "str_" + case["op"])(pa.array(unhex(case["input_hex"]), pa.binary()), *second)
    assert result.to_pylist() == (case["output"] if "output" in case else unhex(case["output_hex"]))


@cases("join")
def test_caffe2_join(case):
    delimiter, is_matrix = case.get("delimiter", ","), isinstance(case["input"][0], list)
    rows = case["input"] if is_matrix else [[value] for value in case["input"]]
    values = typed([value for row in rows for value in row], case["type"])
    if is_matrix:
        values = one_list(pa.FixedSizeListArray.from_arrays(values, len(rows[0])))
    expected = case["output"]
    if case["type"] in ("int8", "uint8") or ("\0" in delimiter and case["axis"] == 0):  # Digits; whole delimiters.
        lines = zip(*rows, strict=True) if case["axis"] else rows
        expected = ["".join(f"{value}{delimiter}" for value in line) for line in lines]
        assert expected != case["output"]
    assert ragged.str_join(values, delimiter, "caffe2", case["axis"]).to_pylist() == (
        [expected] if is_matrix else expected
    )


@cases("packed")
def test_tensorflow_lite(case):
    strings, packed = unhex(case["strings_hex"]), bytes.fromhex(case["packed_hex"])
    assert ragged.str_pack(strings).to_pylist() == [packed]
    assert ragged.str_unpack_bytes(packed).to_pylist() == [strings]
    assert ragged.packed_count(packed).to_pylist() == [len(strings)]
    assert ragged.packed_get_bytes(packed, pa.array(range(len(strings) + 1))).to_pylist() == [*strings, None]


@cases("graph")
def test_paddle(case):
    rows = [{"a": a, "b": b, "order": -i} for i, (a, b) in enumerate(case["edges"])]
    edges = pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(["a", "b", "order"], pa.int64())))
    if case["op"] == "dfs":  # Paddle's walk can repeat a node.
        walk = ragged.graph_dfs(edges, case["sources"][::-1], order_by="order")
        assert walk["node"].to_pylist() == list(dict.fromkeys(case["output"]))
    elif case.get("error"):
        with pytest.raises(ValueError, match="'paddle'"):
            ragged.graph_toposort(edges, case["sources"], style="paddle")
    else:
        assert ragged.graph_toposort(edges, case["sources"], style="paddle")["node"].to_pylist() == case["output"]
