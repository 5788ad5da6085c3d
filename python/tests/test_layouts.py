"""Seeded arrays in every layout that PyArrow and Polars build, against plain Python.

These cross the C data interface, and so hold what the format allows but Rust's constructors refuse.
"""

import itertools
import os
import random
import struct

import polars as pl
import pyarrow as pa
import pytest

import datafusion_ragged as ragged

SEEDS = range(60 * int(os.environ.get("RAGGED_TEST_SCALE", "1")))
WORDS = ["", "a", "é€", "twelve bytes", "thirteen byte", "a string of more than thirty-two bytes"]
TEXT = [pa.string(), pa.large_string(), pa.string_view()]
POOLS = [
    ([0, 1, -1, 7, 100], [pa.int8(), pa.int32(), pa.int64()]),
    ([0.0, 1.5, -2.0], [pa.float32(), pa.float64()]),
    ([True, False], [pa.bool_()]),
    (WORDS, TEXT),
    (WORDS, TEXT),
    ([w.encode() for w in WORDS], [pa.binary(), pa.large_binary(), pa.binary_view()]),
    ([[], [1], [1, None], [2, 1]], [pa.list_(pa.int64()), pa.large_list(pa.int32())]),
    ([{"a": {"b": b}} for b in (1, 2, None)], [pa.struct({"a": pa.struct({"b": pa.int64()})})]),
]


def draw(rng, pool, count):
    return [None if rng.random() < 0.2 else rng.choice(pool) for _ in range(count)]


def with_junk(rng, array, values):
    """`array` with a view or a dictionary key that leads nowhere under each NULL."""
    is_dictionary = pa.types.is_dictionary(array.type)
    if not is_dictionary and array.type not in (pa.string_view(), pa.binary_view()):
        return array
    junk = struct.pack("<i", 2**30) if is_dictionary else struct.pack("<i4sii", rng.choice([21, 2**30]), b"a st", 99, 9)
    slots = array.buffers()[1]
    for row, value in enumerate(values):
        if value is None:
            memoryview(slots).cast("B")[row * len(junk) : (row + 1) * len(junk)] = junk
    return array


def flat(rng, values, pool, types):
    """`values` as a slice of a longer array, perhaps of dictionary keys."""
    before = rng.randrange(4)
    padded, data_type = draw(rng, pool, before) + values + draw(rng, pool, 2), rng.choice(types)
    if rng.random() < 0.3:
        keys = pa.array([None if value is None else pool.index(value) for value in padded], pa.int32())
        array = pa.DictionaryArray.from_arrays(keys, pa.array(pool, data_type))
    else:
        array = pa.array(padded, data_type)
    array = with_junk(rng, array, padded)
    array.validate(full=True)
    return array.slice(before, len(values))


def lists(rng, rows, pool, types):
    """`rows` in any list layout. A NULL row covers elements of its own, and views lie in reverse."""
    padded = [[], *rows]
    widths = {len(row) for row in rows if row is not None}
    width = widths.pop() if len(widths) == 1 else None
    stored = [
        draw(rng, pool, 2 if width is None else width) if row is None or i == 0 else row for i, row in enumerate(padded)
    ]
    mask = pa.array([row is None for row in padded])
    layout = rng.choice([pa.ListArray, pa.LargeListArray, pa.ListViewArray, pa.LargeListViewArray])
    is_view = layout in (pa.ListViewArray, pa.LargeListViewArray) and not width
    laid_out = stored[::-1] if is_view else stored
    elements = flat(rng, list(itertools.chain(*laid_out)), pool, types)
    offsets = [0, *itertools.accumulate(map(len, laid_out))]
    if width:
        array = pa.FixedSizeListArray.from_arrays(elements, width, mask=mask)
    elif is_view:
        array = layout.from_arrays(offsets[:-1][::-1], [len(row) for row in stored], elements, mask=mask)
    else:
        array = layout.from_arrays(offsets, elements, mask=mask)
    array.validate(full=True)
    return array.slice(1)


def handed_over(rng, array):
    """In uneven chunks, or rebuilt by Polars."""
    if rng.random() < 0.2 and any(value not in (None, []) for value in array.to_pylist()):
        return pl.Series([None, *array.to_pylist()], strict=False).slice(1)
    cuts = sorted([0, len(array), *(rng.randint(0, len(array)) for _ in range(rng.randrange(4)))])
    return pa.chunked_array([array[start:end] for start, end in itertools.pairwise(cuts)])


def draw_rows(rng, pool, count):
    width = rng.choice([None, None, None, 3])
    return [None if rng.random() < 0.15 else draw(rng, pool, width or rng.randrange(20)) for _ in range(count)]


def each(function, *columns):
    return [None if any(value is None for value in row) else function(*row) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("seed", SEEDS)
def test_list_functions(seed):
    rng = random.Random(seed)
    pool, types = POOLS[seed % len(POOLS)]
    count = rng.randrange(1, 30)
    xs, ys, picks = draw_rows(rng, pool, count), draw_rows(rng, pool[:2], count), draw_rows(rng, [0, 2, 9, -1], count)
    x, y = (handed_over(rng, lists(rng, rows, pool, types)) for rows in (xs, ys))
    idx = handed_over(rng, lists(rng, picks, [0, 2, 9, -1], [pa.int8(), pa.int64()]))
    oracles = {
        ragged.list_diff: lambda x, y: [v for v in x if v not in y],
        ragged.list_keep: lambda x, y: [v for v in x if v in y],
        ragged.list_diff_idx: lambda x, y: [i for i, v in enumerate(x) if v not in y],
        ragged.list_keep_idx: lambda x, y: [i for i, v in enumerate(x) if v in y],
        ragged.list_lookup: lambda x, y: [y.index(v) if v in y else None for v in x],
    }
    constant = draw(rng, pool, 3)
    for function, oracle in oracles.items():
        assert function(x, y).to_pylist() == each(oracle, xs, ys), function
        assert function(x, flat(rng, constant, pool, types)).to_pylist() == each(oracle, xs, [constant] * count)
    gathered = each(lambda x, idx: [x[i] if i in range(len(x)) else None for i in idx], xs, picks)
    assert ragged.list_gather(x, idx).to_pylist() == gathered


@pytest.mark.parametrize("seed", SEEDS)
def test_string_functions(seed):
    rng = random.Random(seed)
    count, length = rng.randrange(1, 90), rng.choice([0, 1, 4, 12, 13, 21])
    texts, patterns, rows = draw(rng, WORDS, count), draw(rng, WORDS, count), draw_rows(rng, WORDS, count)
    s, pattern = (handed_over(rng, flat(rng, values, WORDS, TEXT)) for values in (texts, patterns))
    start, end = WORDS[-1][:length], WORDS[-1][::-1][:length][::-1]
    assert ragged.str_prefix(s, length).to_pylist() == each(
        lambda t: t.encode()[:length].decode(errors="ignore"), texts
    )
    suffixes = each(lambda t: t.encode()[::-1][:length][::-1].decode(errors="ignore"), texts)
    assert ragged.str_suffix(s, length).to_pylist() == suffixes
    assert ragged.str_starts_with(s, start).to_pylist() == each(lambda t: t.startswith(start), texts)
    assert ragged.str_ends_with(s, end).to_pylist() == each(lambda t: t.endswith(end), texts)
    assert ragged.str_ends_with(s, pattern).to_pylist() == each(str.endswith, texts, patterns)
    joined = each(lambda row, delimiter: delimiter.join(w for w in row if w is not None), rows, patterns)
    assert ragged.str_join(handed_over(rng, lists(rng, rows, WORDS, TEXT)), pattern).to_pylist() == joined


@pytest.mark.parametrize("seed", SEEDS)
def test_table_functions(seed):
    rng = random.Random(seed)
    pool, types = POOLS[seed % len(POOLS)]
    count = rng.randrange(1, 40)
    keys, carried, others = draw(rng, pool, count), draw_rows(rng, pool, count), draw(rng, pool, 2)
    x = pa.table({"k": flat(rng, keys, pool, types), "c": lists(rng, carried, pool, types)}).slice(1)
    y = pa.table({"k": flat(rng, others, pool, types)})
    rows = [{"k": k, "c": c, "idx": i} for i, (k, c) in enumerate(zip(keys[1:], carried[1:], strict=True))]
    assert ragged.list_diff(x, y, keys=["k"]).to_pylist() == [row for row in rows if row["k"] not in others]
    assert ragged.list_keep(x, y, keys=["k"]).to_pylist() == [row for row in rows if row["k"] in others]

    ends = [draw(rng, WORDS, count // 8 + 1) for _ in "ab"]
    groups = {node: {node} for node in ends[0] + ends[1] if node is not None}
    for a, b in zip(*ends, strict=True):
        if a is not None and b is not None:
            merged = groups[a] | groups[b]
            groups.update(dict.fromkeys(merged, merged))
    edges = pa.table([flat(rng, end, WORDS, TEXT) for end in ends], ["a", "b"])
    assert ragged.graph_components(edges).to_pylist() == [
        {"node": n, "component": min(groups[n])} for n in sorted(groups)
    ]


UNUSUAL = {
    "run ends": pa.RunEndEncodedArray.from_arrays([1, 3, 4, 6], [5, 10, 20, 30]).slice(1),
    "sparse union": pa.UnionArray.from_sparse(
        pa.array([0, 1] * 3, pa.int8()), [pa.array(range(6)), pa.array(list("abcdef"))]
    ).slice(1),
    "dense union": pa.UnionArray.from_dense(
        pa.array([0, 1] * 3, pa.int8()),
        pa.array([0, 0, 1, 1, 2, 2], pa.int32()),
        [pa.array(range(3)), pa.array(list("abc"))],
    ).slice(1),
    "map": pa.array([[("k", n)] for n in range(6)], pa.map_(pa.string(), pa.int64())).slice(1),
    "extension": pa.array([bytes([n]) * 16 for n in range(6)], pa.uuid()).slice(1),
    "fixed lists of structs": pa.array([[{"a": {"b": n}}] * 2 for n in range(6)], pa.list_(POOLS[-1][1][0], 2)).slice(
        1
    ),
}


@pytest.mark.parametrize("elements", UNUSUAL.values(), ids=UNUSUAL)
def test_unusual_types_are_gathered_and_carried(elements):
    values = elements.to_pylist()
    gathered = ragged.list_gather(pa.ListArray.from_arrays([0, 5], elements), [4, 9, None, 2])
    assert gathered.to_pylist() == [[values[4], None, None, values[2]]]
    kept = ragged.list_diff(pa.table({"id": range(5), "c": elements}), [1, 3])
    assert kept["c"].to_pylist() == values[::2]


def test_nested_columns_past_one_batch():
    rows = [[{"a": {"b": n}}] * 2 for n in range(8200)]
    x = pa.table({"id": range(8200), "c": pa.array(rows, pa.list_(POOLS[-1][1][0], 2))})
    assert ragged.list_diff(x.slice(1), [-1])["c"].to_pylist() == rows[1:]
