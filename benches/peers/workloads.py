"""Each workload: its input, ragged's SQL and the peers' idioms. Then its variants."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import idioms
import inputs
from idioms import Idiom
from inputs import Rng, Tables, ids, lists, row_pairs, words

Maker = Callable[[Rng, int], Tables]  # The integer multiplies the rows.


@dataclass(frozen=True)
class Workload:
    make: Maker
    timed: str
    checksum: str
    peers: list[Idiom] = field(default_factory=list)
    columns: str = "*"  # How ragged loads table t.
    kept: bool = False  # Whether t is a graph that is built beforehand.


def scalar(make: Maker, call: str, measure: str, peers: list[Idiom]) -> Workload:
    """`count` builds every list. The checksum is a second query: DataFusion's own functions on lists are slow."""
    return Workload(make, f"SELECT count({call}) FROM t", f"SELECT sum({measure.format(call)}) FROM t", peers)


def total_length(call: str) -> str:
    return f"SELECT sum(octet_length({call})) FROM t"


def cut(function: str, peers: list[Idiom]) -> Workload:
    """The checksum is taken on bytes: the peers split characters, which ragged never does to text."""
    checksum = f"SELECT sum(octet_length(encode({function}(arrow_cast(s, 'BinaryView'), 8), 'hex')) / 2) FROM t"
    return Workload(paths, total_length(f"{function}(s, 8)"), checksum, peers)


def whole(make: Maker, query: str, peers: list[Idiom]) -> Workload:
    return Workload(make, query, query, peers)


def int_pairs(r: Rng, n: int) -> Tables:
    return row_pairs(r, ids(r, 10_000), n * 500_000)


def paths(r: Rng, n: int) -> Tables:
    """In parts, since one Utf8 array holds only 2 GiB."""
    return {"t": pa.concat_tables(inputs.paths(r, 10_000_000)["t"] for _ in range(n))}


def digraph(r: Rng, n: int) -> Tables:
    return inputs.digraph(r, n * 1_000_000)


def tokens(r: Rng, n: int) -> Tables:
    return inputs.tokens(r, words(r, 40_000), n * 500_000)


def numbered_tokens(r: Rng, n: int) -> Tables:
    tables = tokens(r, n)
    return tables | {"u": tables["u"].append_column("pos", pa.arange(0, len(tables["u"])))}


def uuid_tables(r: Rng, n: int) -> Tables:
    """Generated with 64-bit offsets, for ten times the rows, and then stored as plain strings."""
    tables = inputs.table_pair(r, inputs.uuids(r, n * 2_000_000))
    plain = {"t": pa.schema({"pos": pa.int64(), "x": pa.string()}), "u": pa.schema({"y": pa.string()})}
    parts = {name: [table.slice(i, 10**7) for i in range(0, len(table), 10**7)] for name, table in tables.items()}
    return {
        name: pa.concat_tables(part.take(np.arange(len(part))).cast(plain[name]) for part in parts[name])
        for name in tables
    }


LENGTH, SUM = "array_length({})", "array_sum({})::BIGINT"
DIFF_TABLE = "SELECT count(value), sum(pos) FROM list_diff((SELECT x, pos FROM t), u)"
MAIN = {
    "diff_rows_int": scalar(int_pairs, "list_diff(x, y)", LENGTH, idioms.DIFF_ROWS),
    "diff_rows_pos": scalar(int_pairs, "list_diff_idx(x, y)", SUM, idioms.DIFF_POS),
    "diff_rows_str": scalar(
        lambda r, n: row_pairs(r, words(r, 10_000), n * 200_000), "list_diff(x, y)", LENGTH, idioms.DIFF_ROWS
    ),
    "diff_rows_uuid": scalar(
        lambda r, n: row_pairs(r, inputs.uuids(r, 10_000).cast(pa.string()), n * 200_000),
        "list_diff(x, y)",
        LENGTH,
        idioms.DIFF_ROWS,
    ),
    "diff_const_str": scalar(
        tokens,
        "list_diff(x, coalesce((SELECT array_agg(y) FROM u), []))",
        LENGTH,
        idioms.DIFF_CONST,
    ),
    "diff_table_int": whole(
        lambda r, n: inputs.table_pair(r, ids(r, n * 2_000_000)),
        DIFF_TABLE,
        [*idioms.DIFF_TABLE, Idiom("numpy", "isin", idioms.np_diff_table)],
    ),
    "diff_table_str": whole(lambda r, n: inputs.table_pair(r, words(r, n * 2_000_000)), DIFF_TABLE, idioms.DIFF_TABLE),
    "diff_table_uuid": whole(uuid_tables, DIFF_TABLE, idioms.DIFF_TABLE),
    "lookup": scalar(
        numbered_tokens, "list_lookup(x, (SELECT array_agg(y ORDER BY pos) FROM u), 0)", SUM, idioms.LOOKUP
    ),
    "prefix": cut("str_prefix", idioms.cut("left", "head", "1:8", 0, 8)),
    "suffix": cut("str_suffix", idioms.cut("right", "tail", "-8:", -8, 1 << 30)),
    "starts_with": whole(
        paths, "SELECT count(*) FROM t WHERE str_starts_with(s, 'user/')", idioms.match("starts_with", "user/")
    ),
    "ends_with": whole(
        paths, "SELECT count(*) FROM t WHERE str_ends_with(s, '.json')", idioms.match("ends_with", ".json")
    ),
    "join_str": whole(
        lambda r, n: {"t": pa.table({"x": lists(r, words(r, 50_000), n * 1_000_000, 8)})},
        total_length("str_join(x)"),
        idioms.JOIN,
    ),
    "join_int": whole(
        lambda r, n: {"t": pa.table({"x": lists(r, np.arange(1_000_000), n * 1_000_000, 8)})},
        total_length("str_join(x)"),
        idioms.JOIN,
    ),
    "toposort": whole(
        lambda r, n: inputs.dag(r, n * 1_000_000), "SELECT count(*), sum(node) FROM graph_toposort(t)", idioms.TOPOSORT
    ),
    "dfs": whole(digraph, "SELECT count(*), sum(node) FROM graph_dfs(t, 0)", idioms.DFS),
    "components": whole(digraph, "SELECT count(*) FROM graph_components(t) WHERE node <> component", idioms.COMPONENTS),
    "bfs": whole(digraph, "SELECT count(distance), sum(node) FROM graph_shortest_paths(t, 0)", idioms.BFS),
    "dijkstra": whole(
        lambda r, n: inputs.weighted(r, n * 1_000_000),
        "SELECT count(node), sum(distance) FROM graph_shortest_paths(t, 0, weight => 'w')",
        idioms.DIJKSTRA,
    ),
    "closure": Workload(
        lambda _, n: inputs.debian(n, acyclic=False),
        "SELECT sum(source), sum(node), sum(depth) FROM graph_closure(t)",
        "SELECT count(*) FROM graph_closure(t)",
        idioms.CLOSURE,
    ),
    "quantities": whole(
        lambda r, n: inputs.assemblies(r, n * 20_000),
        "SELECT count(*), sum(quantity) FROM graph_quantities(t, quantity => 'q')",
        idioms.QUANTITIES,
    ),
    "reduction": whole(
        lambda _, n: inputs.debian(n, acyclic=True),
        "SELECT count(*) FROM graph_reduction(t) WHERE NOT implied",
        [Idiom("rustworkx", "build and reduce", idioms.rustworkx_reduction)],
    ),
}
# No peer has a fast critical path, so this is timed beside `toposort`, whose graph it has.
SCHEDULE = whole(
    lambda r, n: inputs.tasks(r, n * 1_000_000), "SELECT count(node), sum(slack) FROM graph_schedule(t, u)", []
)
# The shell prints nothing when a graph is built, so a second statement marks the end.
BUILD = whole(digraph, "CREATE OR REPLACE GRAPH g AS SELECT * FROM t; SELECT 0", [])


def streets(r: Rng, n: int) -> Tables:
    return {"t": roads(r, n)["t"].drop_columns("w")}


def roads(r: Rng, n: int) -> Tables:
    return inputs.road(r, math.isqrt(n * 1_000_000))


def web(r: Rng, n: int) -> Tables:
    return inputs.skewed(r, 19 + n.bit_length(), n * 5_000_000)


def trips(r: Rng, n: int) -> Tables:
    """Between junctions on avenues, which are all connected."""
    side = math.isqrt(n * 90_000)
    return inputs.road(r, side) | inputs.pairs(r, np.flatnonzero(np.arange(side * side) // side % 10 == 0), 10_000)


def acquaintances(r: Rng, n: int) -> Tables:
    tables = digraph(r, n)
    return tables | inputs.pairs(r, np.intersect1d(tables["t"]["src"], tables["t"]["dst"]), 1000)


# These run beside the libraries of rivals.py. The name before the dot is the task.
ROUTES = "SELECT count(distance), sum(distance) FROM graph_routes(t, u{})"
GRAPHS = {
    "components": MAIN["components"],
    "components.road": replace(MAIN["components"], make=streets),
    "components.skewed": replace(MAIN["components"], make=web),
    "bfs": MAIN["bfs"],
    "bfs.road": replace(MAIN["bfs"], make=streets),
    "bfs.skewed": replace(MAIN["bfs"], make=web),
    "dijkstra": MAIN["dijkstra"],
    "dijkstra.road": replace(MAIN["dijkstra"], make=roads),
    "routes": whole(trips, ROUTES.format(", weight => 'w'"), []),
    "hops": whole(acquaintances, ROUTES.format(""), []),
    "dominators": whole(digraph, "SELECT count(node), sum(dominator) FROM graph_dominators(t, 0)", []),
}

Change = Callable[[Rng, Tables], Tables]


def variant(base: str, change: Change | None = None, **fields: Any) -> Workload:
    """`base` on changed data, against those of its peers that are ever the fastest."""
    original = MAIN[base]
    contenders = [p for p in original.peers if (p.engine, p.label) in CONTENDERS]
    make: Maker = original.make if change is None else lambda r, n: change(r, original.make(r, n))
    return replace(replace(original, make=make, peers=contenders), **fields)


CONTENDERS = {
    *(("chdb", label) for label in ["arrayExcept", "arrayFilter IN", "NOT IN", "left", "right", "arrayStringConcat"]),
    *((engine, label) for engine in ["chdb", "polars"] for label in ["starts_with", "ends_with"]),
    *(("polars", label) for label in ["is_in", "bin.head", "bin.tail"]),
    ("datafusion", "anti join"),
    ("duckdb", "anti join"),
    ("scipy", "build and walk"),
}


def values(change: Callable[[pa.Array], pa.Array]) -> Change:
    return lambda _, tables: inputs.map_values(tables, change)


def null_rows(rng: Rng, tables: Tables) -> Tables:
    t = tables["t"]
    name = "x" if "x" in t.column_names else "s"
    column = inputs.with_nulls(rng, t[name].combine_chunks())
    return tables | {"t": t.set_column(t.column_names.index(name), name, column)}


def by_y(rows: int, y_mean: int) -> Workload:
    return variant("diff_rows_int", make=lambda r, n: row_pairs(r, ids(r, 1_000_000), n * rows, y_mean))


def renamed(base: str, change: Callable[[pa.Array], pa.Array], source: str = "0") -> Workload:
    """Graph libraries have to number these nodes first, and the checksum is only their count."""
    call = "graph_toposort(t)" if base == "toposort" else f"graph_dfs(t, {source})"
    query = f"SELECT count(node) FROM {call}"
    return variant(base, values(change), timed=query, checksum=query, peers=[idioms.scipy_on_any_ids(base)])


def shaped(base: str, shape: Callable[[Rng, int], Tables]) -> Workload:
    """SciPy's depth-first walk does not finish a star in time, so igraph runs too."""
    walks = {"scipy": idioms.SCIPY_WALKS[base], "igraph": idioms.IGRAPH_WALKS[base]}
    peers = [idioms.on_graph(engine, walk, lambda edges: edges + 1) for engine, walk in walks.items()]
    return variant(base, make=lambda r, n: shape(r, n * 1_000_000), peers=peers)


def cast(*columns: str, to: str) -> str:
    return ", ".join(f"arrow_cast({column}, '{to}') AS {column}" for column in columns)


def few_paths(r: Rng, n: int) -> Tables:
    pool = inputs.paths(r, 2_000)["t"]["s"].combine_chunks()
    return {"t": pa.table({"s": inputs.pick(r, pool, n * 10_000_000)})}


LONG, TIMES_2_32 = values(inputs.with_long_prefix), lambda column: pc.multiply(column, 1 << 32)
STRINGS = ["prefix", "suffix", "starts_with", "ends_with"]
VARIANTS = {
    **{
        f"{b}.nulls": variant(b, null_rows)
        for b in ["diff_rows_int", "diff_rows_str", "diff_table_int", "prefix", "ends_with", "join_str"]
    },
    **{f"{b}.utf8": variant(b, columns=cast("s", to="Utf8")) for b in STRINGS},
    "diff_table_str.utf8": variant("diff_table_str", columns=cast("x", to="Utf8") + ", pos"),
    "diff_rows_str.views": variant("diff_rows_str", columns=cast("x", "y", to="List(Utf8View)")),
    "join_str.views": variant("join_str", columns=cast("x", to="List(Utf8View)")),
    **{
        f"{b}.dictionary": variant(b, make=few_paths, columns=cast("s", to="Dictionary(Int32, Utf8)"))
        for b in ["prefix", "ends_with"]
    },
    "diff_const_str.dictionary": variant("diff_const_str", columns=cast("x", to="List(Dictionary(Int32, Utf8))")),
    **{f"{b}.long": variant(b, LONG) for b in ["diff_rows_str", "diff_const_str", "diff_table_str", "join_str"]},
    "diff_rows_int.y_1": by_y(500_000, 1),
    "diff_rows_int.y_100": by_y(150_000, 100),
    "diff_rows_int.y_10000": by_y(2_000, 10_000),
    "diff_table_int.times_2_32": variant(
        "diff_table_int", make=lambda r, n: inputs.table_pair(r, pa.array(r.permutation(n * 2_000_000) << 32))
    ),
    "toposort.sparse": renamed("toposort", inputs.scattered),
    "toposort.times_2_32": renamed("toposort", TIMES_2_32),
    "toposort.text": renamed("toposort", lambda column: column.cast(pa.string())),
    "toposort.long": renamed("toposort", inputs.with_long_prefix),
    "dfs.sparse": renamed("dfs", inputs.scattered),
    "dfs.text": renamed("dfs", lambda column: column.cast(pa.string()), "'0'"),
    **{f"{b}.{shape.__name__}": shaped(b, shape) for b in ["toposort", "dfs"] for shape in [inputs.chain, inputs.star]},
}
WORKLOADS = MAIN | VARIANTS | GRAPHS | {"schedule": SCHEDULE, "build": BUILD}
TABLE_FUNCTIONS = [name for name, w in WORKLOADS.items() if "." not in name and re.search(r"FROM \w+\(|GRAPH", w.timed)]
