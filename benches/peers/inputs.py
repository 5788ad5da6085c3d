"""Seeded inputs: table `t`, and table `u` where one is subtracted."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import csgraph, csr_array

Rng = np.random.Generator
Tables = dict[str, pa.Table]
DEBIAN = Path(__file__).resolve().parents[2] / "sql_tests/data/debian_depends.parquet"


def words(rng: Rng, n: int, letters: str = "abcdefghijklmnopqrstuvwxyz") -> pa.Array:
    """Return n distinct words of 2 to 14 letters."""
    rows = rng.choice(list(letters), (2 * n, 14)).view("U14").ravel()
    cut = np.strings.slice(rows, rng.integers(2, 15, 2 * n))
    return pc.unique(pa.array(cut.tolist()))[:n]


def pick(rng: Rng, pool: Any, n: int) -> pa.Array:
    return pc.take(pool, rng.integers(len(pool), size=n))


def lists(rng: Rng, pool: Any, rows: int, mean: int) -> pa.Array:
    sizes = rng.integers((mean + 1) // 2, mean * 3 // 2 + 1, rows)
    return pa.ListArray.from_arrays(np.r_[0, sizes.cumsum()], pick(rng, pool, sizes.sum()))


def ids(rng: Rng, n: int) -> pa.Array:
    return pa.array(rng.integers(1 << 36, size=n))


def uuids(rng: Rng, n: int) -> pa.Array:
    raw = rng.bytes(16 * n)
    return pa.array([str(uuid.UUID(bytes=raw[i : i + 16])) for i in range(0, len(raw), 16)], pa.large_string())


def row_pairs(rng: Rng, pool: pa.Array, rows: int, y_mean: int = 8) -> Tables:
    """About four elements of each y come from the same row's x; a few x hold duplicates."""
    x, y = lists(rng, pool, rows, 32), lists(rng, pool, rows, y_mean)
    row, offsets = pc.list_parent_indices(y).to_numpy(), x.offsets.to_numpy()
    seen = x.values.take(rng.integers(offsets[row], offsets[row + 1]))
    values = pc.if_else(rng.random(len(row)) < min(0.5, 4 / y_mean), seen, y.values)
    return {"t": pa.table({"x": x, "y": pa.ListArray.from_arrays(y.offsets, values)})}


def tokens(rng: Rng, pool: pa.Array, rows: int) -> Tables:
    x = lists(rng, pool, rows, 16)
    return {"t": pa.table({"x": x}), "u": pa.table({"y": pool[:30_000]})}


def table_pair(rng: Rng, pool: pa.Array) -> Tables:
    x = pick(rng, pool, 5 * len(pool))
    return {"t": pa.table({"pos": np.arange(len(x)), "x": x}), "u": pa.table({"y": pool[: len(pool) // 2]})}


def paths(rng: Rng, n: int) -> Tables:
    """Strings like 'user/abcdefg_hijklmn.json'; 5% are not ASCII."""
    plain, other = words(rng, 50_000), words(rng, 50_000, "aeéñüж日本")
    rare = rng.random(n) < 0.05
    a, b = (pc.if_else(rare, pick(rng, other, n), pick(rng, plain, n)) for _ in "ab")
    head = pick(rng, ["user/", "users/", "item/", "ad/", ""], n)
    tail = pick(rng, [".json", ".bson", ".csv", ".gz", ""], n)
    return {"t": pa.table({"s": pc.binary_join_element_wise(head, a, "_", b, tail, "")})}


def dag(rng: Rng, nodes: int) -> Tables:
    """Every node but one has an incoming edge; ids and rows are shuffled."""
    dst = rng.permutation(np.r_[1:nodes, rng.integers(1, nodes, 4 * nodes + 1)])
    name = rng.permutation(nodes)
    return {"t": pa.table({"src": name[rng.integers(dst)], "dst": name[dst]})}


def digraph(rng: Rng, nodes: int) -> Tables:
    return {"t": pa.table({c: rng.integers(nodes, size=5 * nodes) for c in ("src", "dst")})}


def weighted(rng: Rng, nodes: int) -> Tables:
    """No edge repeats, since SciPy would add the weights."""
    pair = rng.permutation(np.unique(rng.integers(nodes * nodes, size=5 * nodes)))
    return {"t": pa.table({"src": pair // nodes, "dst": pair % nodes, "w": rng.integers(1, 1001, len(pair))})}


def road(rng: Rng, side: int) -> Tables:
    """A grid of two-way streets, a sixth of them missing. Every 10th line is faster, and every 100th more so."""
    cell = np.arange(side * side).reshape(side, side)
    a, b = np.r_[cell[:, :-1].ravel(), cell.T[:, :-1].ravel()], np.r_[cell[:, 1:].ravel(), cell.T[:, 1:].ravel()]
    line = np.tile(np.repeat(np.arange(side), side - 1), 2)
    speed = 1 + 2 * (line % 10 == 0) + 5 * (line % 100 == 0)
    kept = (speed > 1) | (rng.random(len(a)) > 1 / 6)
    a, b, w = a[kept], b[kept], (rng.integers(100, 1000, len(a)) // speed)[kept]
    order = rng.permutation(2 * len(a))
    return {"t": pa.table({"src": np.r_[a, b][order], "dst": np.r_[b, a][order], "w": np.r_[w, w][order]})}


def skewed(rng: Rng, scale: int, edges: int) -> Tables:
    """R-MAT with Graph500's probabilities. Node 0 is the largest hub; the other ids are shuffled."""
    src, dst = np.zeros(edges, np.int64), np.zeros(edges, np.int64)
    for _ in range(scale):
        draw = rng.random(edges, np.float32)
        src, dst = 2 * src + (draw >= 0.76), 2 * dst + (((draw >= 0.57) & (draw < 0.76)) | (draw >= 0.95))
    name = np.r_[0, 1 + rng.permutation((1 << scale) - 1)]
    _, dense = np.unique(name[np.r_[src, dst]], return_inverse=True)
    return {"t": pa.table({"src": dense[:edges], "dst": dense[edges:]})}


def pairs(rng: Rng, nodes: Any, n: int) -> Tables:
    """No pair repeats, since ragged would answer it once."""
    ends = rng.permutation(np.unique(rng.choice(nodes, (2 * n, 2)), axis=0))[:n]
    return {"u": pa.table({"a": ends[:, 0], "b": ends[:, 1]})}


def debian(copies: int, *, acyclic: bool) -> Tables:
    """Separate copies of Debian's dependencies on dense ids; if acyclic, with each cycle as one node."""
    edges = pq.read_table(DEBIAN)
    ends = pa.chunked_array([*edges[0].chunks, *edges[1].chunks]).combine_chunks().dictionary_encode()
    (src, dst), size = ends.indices.to_numpy().astype(np.int64).reshape(2, -1), len(ends.dictionary)
    if acyclic:
        graph = csr_array((np.ones(len(src)), (src, dst)), (size, size))
        _, label = csgraph.connected_components(graph, connection="strong")
        src, dst = np.unique(np.stack((label[src], label[dst]))[:, label[src] != label[dst]], axis=1).astype(np.int64)
    shifts = size * np.arange(copies)[:, None]
    return {"t": pa.table({"src": (src + shifts).ravel(), "dst": (dst + shifts).ravel()})}


def assemblies(rng: Rng, products: int) -> Tables:
    """Five levels of parts below the products, and three parts to an assembly."""
    src = np.repeat(np.arange(5 * products), 3)
    parts = np.concatenate([rng.permutation(3 * products) % products for _ in range(5)])
    dst = (src // products + 1) * products + parts
    return {"t": pa.table({"src": src, "dst": dst, "q": rng.integers(1, 5, len(src))})}


def tasks(rng: Rng, nodes: int) -> Tables:
    return dag(rng, nodes) | {"u": pa.table({"node": rng.permutation(nodes), "d": rng.integers(1, 100, nodes)})}


def chain(rng: Rng, nodes: int) -> Tables:
    """One path from node 0 through every node; ids and rows are shuffled."""
    name, row = np.r_[0, 1 + rng.permutation(nodes - 1)], rng.permutation(nodes - 1)
    return {"t": pa.table({"src": name[row], "dst": name[row + 1]})}


def star(rng: Rng, nodes: int) -> Tables:
    return {"t": pa.table({"src": np.zeros(nodes - 1, np.int64), "dst": 1 + rng.permutation(nodes - 1)})}


def map_values(tables: Tables, change: Callable[[pa.Array], pa.Array]) -> Tables:
    """Apply `change` to every column but `pos`, or to its elements if it holds lists."""

    def column(array: pa.Array) -> pa.Array:
        if pa.types.is_list(array.type):
            return pa.ListArray.from_arrays(array.offsets, change(array.values))
        return change(array)

    return {
        name: pa.table({c: t[c] if c == "pos" else column(t[c].combine_chunks()) for c in t.column_names})
        for name, t in tables.items()
    }


def with_nulls(rng: Rng, values: pa.Array) -> pa.Array:
    return pc.if_else(rng.random(len(values)) < 0.1, pa.scalar(None, values.type), values)


def with_long_prefix(values: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise("warehouse/events/2026/region-eu/", values.cast(pa.string()), "")


def scattered(values: pa.Array) -> pa.Array:
    """Spread integers over all 64 bits, one to one. Zero stays zero."""
    return pc.multiply(values, 0x5851F42D4C957F2D)
