"""The fastest way we found to do each job in each peer. Each ends in a cheap aggregate: its checksum."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import igraph
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import rustworkx as rx
from scipy.sparse import csgraph, csr_array, eye_array

Query = str | Callable[..., Iterable[Any]]  # SQL, or a function of the tables.


@dataclass(frozen=True)
class Idiom:
    engine: str  # Also the name of its Python package.
    label: str
    query: Query
    caveat: str = ""  # Why its checksum may differ from the first idiom's.


col, item = pl.col, pl.element()
DEDUP, CHARS = "drops duplicates", "counts characters"


def pl_sum(expr: pl.Expr) -> Query:
    return lambda t: t.select(expr.sum())


def pa_sum(fn: Callable[[pa.Table], Any]) -> Query:
    return lambda t: [pc.sum(fn(t)).as_py()]


def sql_sum(expr: str) -> str:
    return f"SELECT sum({expr}) FROM t"


def pa_diff_const(t: pa.Table, u: pa.Table) -> list[int]:
    x = t["x"].chunk(0)
    keep = pc.invert(pc.is_in(x.values, u["y"]))
    offsets = np.r_[0, keep.to_numpy(zero_copy_only=False).cumsum()][x.offsets]
    out = pa.ListArray.from_arrays(offsets, x.values.filter(keep))
    return [pc.sum(pc.list_value_length(out)).as_py()]


def pa_diff_table(t: pa.Table, u: pa.Table) -> list[int]:
    out = t.filter(pc.invert(pc.is_in(t["x"], u["y"])))
    return [len(out), pc.sum(out["pos"]).as_py()]


def np_diff_table(t: pa.Table, u: pa.Table) -> list[int]:
    x = t["x"].to_numpy()
    pos = np.flatnonzero(np.isin(x, u["y"].to_numpy(), invert=True))
    return [len(x[pos]), pos.sum()]


def on_graph(
    engine: str, walk: Callable[[Any], Any], node_count: Callable[[int], int] = lambda edges: edges // 5
) -> Idiom:
    """Build the library's graph from dense ids, whose number it is told, then walk it."""

    def query(t: pa.Table) -> list[int]:
        src, dst = t["src"].to_numpy(), t["dst"].to_numpy()
        count = node_count(len(src))
        if engine == "scipy":
            graph = csr_array((np.ones(len(src)), (src, dst)), shape=(count, count))
        elif engine == "igraph":
            graph = igraph.Graph(count, np.column_stack((src, dst)), directed=True)
        else:
            graph = rx.PyDiGraph(node_count_hint=count, edge_count_hint=len(src))
            graph.extend_from_edge_list(zip(src.tolist(), dst.tolist(), strict=True))
        nodes = np.asarray(walk(graph))
        return [len(nodes), nodes.sum()]

    return Idiom(engine, "build and walk", query)


SCIPY_WALKS: dict[str, Callable[..., Any]] = {
    # SciPy happens to number strong components in reverse topological order.
    "toposort": lambda g, start=0: np.argsort(-csgraph.connected_components(g, connection="strong")[1]),
    "dfs": lambda g, start=0: csgraph.depth_first_order(g, start, return_predecessors=False),
}
IGRAPH_WALKS: dict[str, Callable[..., Any]] = {
    "toposort": lambda g: g.topological_sorting(),
    "dfs": lambda g: g.dfs(0)[0],
}


def scipy_on_any_ids(walk: str) -> Idiom:
    def query(t: pa.Table) -> list[int]:
        ends = pc.dictionary_encode(pa.concat_arrays([t["src"].chunk(0), t["dst"].chunk(0)]))
        (src, dst), names = np.split(ends.indices.to_numpy(), 2), ends.dictionary
        graph = csr_array((np.ones(len(src)), (src, dst)), shape=(len(names), len(names)))
        start = pc.index(names, pa.scalar(0).cast(names.type)).as_py() if walk == "dfs" else 0
        return [len(SCIPY_WALKS[walk](graph, start))]

    return Idiom("scipy", "number, build and walk", query)


DIFF_ROWS = [
    Idiom("chdb", "arrayExcept", sql_sum("length(arrayExcept(x, y))")),
    Idiom("datafusion", "array_filter", sql_sum("array_length(array_filter(x, v -> NOT array_has(y, v)))")),
    Idiom("datafusion", "array_except", sql_sum("array_length(array_except(x, y))"), DEDUP),
    Idiom("duckdb", "list_filter", sql_sum("len(list_filter(x, lambda v: NOT list_contains(y, v)))")),
    Idiom("polars", "list.filter", pl_sum(col("x").list.filter(~item.is_in(col("y"))).list.len())),
    Idiom("polars", "set_difference", pl_sum(col("x").list.set_difference("y").list.len()), DEDUP),
]
DIFF_POS = [
    Idiom("chdb", "arrayFilter", sql_sum("arraySum(arrayFilter((i, v) -> NOT has(y, v), range(length(x)), x))")),
    Idiom(
        "datafusion",
        "array_positions",
        """
        SELECT sum(array_sum(p) - array_length(p))
        FROM (SELECT array_positions(array_transform(x, v -> array_has(y, v)), false) AS p FROM t)""",
    ),
    Idiom(
        "duckdb",
        "list_filter",
        sql_sum("list_sum(list_filter(range(len(x)), lambda i: NOT list_contains(y, x[i + 1])))"),
    ),
    Idiom("polars", "arg_true", pl_sum(col("x").list.eval((~item.is_in(col("y"))).arg_true()).list.sum())),
]
DIFF_CONST = [
    Idiom("chdb", "arrayFilter IN", sql_sum("length(arrayFilter(v -> v NOT IN (SELECT y FROM u), x))")),
    Idiom("datafusion", "array_filter IN", sql_sum("array_length(array_filter(x, v -> v NOT IN ($y)))")),
    Idiom(
        "duckdb",
        "unnest",
        """
        WITH flat AS (SELECT rowid AS r, unnest(x) AS v, generate_subscripts(x, 1) AS i FROM t)
        SELECT sum(len(o)) FROM (SELECT list(v ORDER BY i) AS o FROM flat ANTI JOIN u ON v = y GROUP BY r)""",
    ),
    Idiom(
        "polars",
        "list.filter",
        lambda t, u: t.select(col("x").list.filter(~item.is_in(u.collect()["y"].implode())).list.len().sum()),
    ),
    Idiom("pyarrow", "is_in", pa_diff_const),
]
ANTI_JOIN = "SELECT count(x), sum(pos) FROM t {} JOIN u ON x = y"
DIFF_TABLE = [
    Idiom("chdb", "NOT IN", "SELECT count(x), sum(pos) FROM t WHERE x NOT IN (SELECT y FROM u)"),
    Idiom("chdb", "anti join", ANTI_JOIN.format("LEFT ANTI")),
    Idiom("datafusion", "anti join", ANTI_JOIN.format("LEFT ANTI")),
    Idiom("duckdb", "anti join", ANTI_JOIN.format("ANTI")),
    Idiom(
        "polars",
        "is_in",
        lambda t, u: t.filter(~col("x").is_in(u.collect()["y"].implode())).select(col("x").count(), col("pos").sum()),
    ),
    Idiom("pyarrow", "is_in", pa_diff_table),
]


def cut(sql: str, method: str, blob: str, start: int, stop: int) -> list[Idiom]:
    raw = col("s").cast(pl.Binary)
    return [
        Idiom("chdb", sql, sql_sum(f"length({sql}(s, 8))")),
        Idiom("datafusion", sql, sql_sum(f"octet_length({sql}(s, 8))"), CHARS),
        Idiom("duckdb", sql, sql_sum(f"strlen({sql}(s, 8))"), CHARS),
        Idiom("duckdb", "blob slice", sql_sum(f"octet_length(encode(s)[{blob}])")),
        Idiom("polars", f"str.{method}", pl_sum(getattr(col("s").str, method)(8).str.len_bytes()), CHARS),
        Idiom("polars", f"bin.{method}", pl_sum(getattr(raw.bin, method)(8).bin.size())),
        Idiom(
            "pyarrow",
            "binary_slice",
            pa_sum(lambda t: pc.binary_length(pc.binary_slice(t["s"].cast(pa.binary()), start, stop))),
        ),
    ]


def match(name: str, text: str) -> list[Idiom]:
    where = "SELECT count(*) FROM t WHERE {}(s, '" + text + "')"
    return [
        Idiom("chdb", name, where.format(name.replace("_w", "W"))),
        Idiom("datafusion", name, where.format(name)),
        Idiom("duckdb", name, sql_sum(f"{name}(s, '{text}')::INT")),
        Idiom("polars", name, pl_sum(getattr(col("s").str, name)(text))),
        Idiom("pyarrow", name, pa_sum(lambda t: getattr(pc, name)(t["s"], text))),
    ]


JOIN = [
    Idiom("chdb", "arrayStringConcat", sql_sum("length(arrayStringConcat(x, ','))")),
    Idiom("datafusion", "array_to_string", sql_sum("octet_length(array_to_string(x, ','))")),
    Idiom("duckdb", "array_to_string", sql_sum("strlen(array_to_string(x, ','))")),
    Idiom("polars", "list.join", pl_sum(col("x").cast(pl.List(pl.String)).list.join(",").str.len_bytes())),
    Idiom(
        "pyarrow",
        "binary_join",
        pa_sum(lambda t: pc.binary_length(pc.binary_join(t["x"].cast(pa.list_(pa.string())), ","))),
    ),
]
TOPOSORT = [
    on_graph("igraph", IGRAPH_WALKS["toposort"]),
    on_graph("rustworkx", rx.topological_sort),
    on_graph("scipy", SCIPY_WALKS["toposort"]),
    Idiom(
        "duckdb",
        "USING KEY",
        """
        WITH RECURSIVE r(n, waiting) USING KEY (n) AS (
            SELECT n, sum(k)::BIGINT
            FROM (SELECT dst AS n, 1 AS k FROM t UNION ALL SELECT src, 0 FROM t) GROUP BY n
            UNION ALL
            SELECT dst, s.waiting - k
            FROM (SELECT dst, count(*) AS k FROM r JOIN t ON src = n WHERE waiting = 0 GROUP BY dst)
            JOIN recurring.r AS s ON s.n = dst)
        SELECT count(*), sum(n) FROM r WHERE waiting = 0""",
    ),
]
REACH = """
    WITH RECURSIVE r(n) AS (SELECT 0::BIGINT UNION SELECT dst FROM r JOIN t ON src = n)
    SELECT count(*), sum(n) FROM r"""
DFS = [
    on_graph("igraph", IGRAPH_WALKS["dfs"]),
    on_graph("rustworkx", lambda g: [0, *(dst for _, dst in rx.dfs_edges(g, 0))]),
    on_graph("scipy", SCIPY_WALKS["dfs"]),
    Idiom("datafusion", "UNION, unordered", REACH),
    Idiom("duckdb", "UNION, unordered", REACH),
    Idiom(
        "duckdb",
        "USING KEY, unordered",
        """
        WITH RECURSIVE r(n) USING KEY (n) AS (
            SELECT 0::BIGINT UNION ALL
            SELECT DISTINCT dst FROM r JOIN t ON src = n ANTI JOIN recurring.r AS s ON s.n = dst)
        SELECT count(*), sum(n) FROM r""",
    ),
]


def on_matrix(label: str, answer: Callable[[Any], Iterable[Any]]) -> Idiom:
    """Build SciPy's matrix, weighted by a third column if there is one."""

    def query(t: pa.Table) -> Iterable[Any]:
        src, dst = t["src"].to_numpy(), t["dst"].to_numpy()
        size = max(src.max(), dst.max()) + 1
        weights = t[2].to_numpy().astype(float) if t.num_columns > 2 else np.ones(len(src))
        return answer(csr_array((weights, (src, dst)), shape=(size, size)))

    return Idiom("scipy", label, query)


def reached(distance: Any) -> list[int]:
    distance = distance[distance < 1e300]
    return [len(distance), distance.sum()]


def igraph_closure(t: pa.Table) -> list[int]:
    graph = igraph.Graph(np.column_stack((t["src"].to_numpy(), t["dst"].to_numpy())), directed=True)
    return [sum(graph.neighborhood_size(order=graph.vcount(), mode="out"))]


def scipy_quantities(parts: Any) -> list[int]:
    level = total = eye_array(parts.shape[0], format="csr")[np.flatnonzero(parts.sum(axis=0) == 0)]
    while level.nnz:
        level = level @ parts
        total = total + level
    return [total.nnz, total.sum()]


def rustworkx_reduction(t: pa.Table) -> list[int]:
    graph = rx.PyDiGraph()
    graph.extend_from_edge_list(zip(t["src"].to_numpy().tolist(), t["dst"].to_numpy().tolist(), strict=True))
    return [rx.transitive_reduction(graph)[0].num_edges()]


def pa_lookup(t: pa.Table, u: pa.Table) -> list[int]:
    x = t["x"].chunk(0)
    return [pc.sum(pa.ListArray.from_arrays(x.offsets, pc.index_in(x.values, u["y"]).fill_null(0)).values).as_py()]


COMPONENTS = [
    on_matrix("components", lambda g: [g.shape[0] - csgraph.connected_components(g, connection="weak")[0]]),
]
BFS = [
    on_graph("scipy", lambda g: csgraph.breadth_first_order(g, 0)[0]),
    on_graph("igraph", lambda g: g.bfs(0)[0]),
    Idiom("duckdb", "UNION, no distances", REACH),
]
DIJKSTRA = [
    on_matrix("dijkstra", lambda g: reached(csgraph.dijkstra(g, indices=0))),
]
ALL_PAIRS = """
    WITH RECURSIVE r(s, n) AS (
        SELECT n, n FROM (SELECT src AS n FROM t UNION SELECT dst FROM t)
        UNION SELECT s, dst FROM r JOIN t ON src = n)
    SELECT count(*) FROM r"""
CLOSURE = [
    Idiom("duckdb", "UNION, no depths", ALL_PAIRS),
    Idiom("igraph", "sizes only", igraph_closure),
]
QUANTITIES = [
    Idiom(
        "duckdb",
        "every path",
        """
        WITH RECURSIVE r(s, n, total) AS (
            SELECT DISTINCT src, src, 1::BIGINT FROM t WHERE src NOT IN (SELECT dst FROM t)
            UNION ALL SELECT s, dst, total * q FROM r JOIN t ON src = n)
        SELECT count(*), sum(total) FROM (SELECT sum(total) AS total FROM r GROUP BY s, n)""",
    ),
    on_matrix("matrix powers", scipy_quantities),
]
LOOKUP = [
    Idiom("pyarrow", "index_in", pa_lookup),
    Idiom(
        "chdb",
        "transform",
        """
        WITH (SELECT groupArray(y) FROM u) AS words
        SELECT sum(arraySum(arrayMap(v -> transform(v, words, range(length(words)), 0), x))) FROM t""",
    ),
    Idiom(
        "polars",
        "Enum",
        lambda t, u: t.select(
            col("x")
            .cast(pl.List(pl.Enum(u.collect()["y"])), strict=False)
            .to_physical()
            .list.sum()
            .cast(pl.Int64)
            .sum()
        ),
    ),
]
