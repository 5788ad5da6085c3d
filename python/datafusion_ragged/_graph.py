"""Graph functions, and a graph that is kept for many calls.

The first two columns of `edges` are from and to, and a row with one null end declares the other as a
node. In a list of tuples, the columns are called `column1`, `column2` and so on. `sources` is a value,
a list (taken in order) or a column (ascending).
"""

from datetime import timedelta
from typing import Literal, TypeAlias

import pyarrow as pa

from ._constants import one_row
from ._data import Argument, Rows, is_a, is_data
from ._kept import Kept
from ._sources import from_pandas, held, source
from ._table import call_table, engine, plain, to_table

Edges: TypeAlias = "Rows | Kept"
OneWay: TypeAlias = Literal["forward", "backward"]
Direction: TypeAlias = Literal["forward", "backward", "both"]


def _call(function: str, edges: Edges, nodes: dict[str, Argument], **options: object) -> pa.Table:
    """`nodes` are the sources and any targets. An option that is None is left out."""
    given = {name: value for name, value in nodes.items() if value is not None}
    written = [name for name, value in given.items() if not is_data(value)]
    for name in written:
        options[f"_written_{name}"] = True
    if "targets" in given and "sources" not in given:
        options["_omitted_sources"] = True
    if isinstance(edges, Kept) and len(written) == len(given):
        named = {name: plain(value) for name, value in options.items() if value is not None}
        return to_table(edges._native.ask(function, [plain(value) for value in given.values()], named))
    relations = [source(f"{function}: `edges`", edges, spread_structs=True)]
    for name, value in given.items():
        is_written = name in written
        relations.append(
            held(pa.table({"value": one_row(value)})) if is_written else source(f"{function}: `{name}`", value)
        )
    return call_table(function, relations, **options)


def _call_on_tables(function: str, tables: dict[str, Edges], **options: object) -> pa.Table:
    relations = [source(f"{function}: `{name}`", rows, spread_structs=True) for name, rows in tables.items()]
    return call_table(function, relations, **options)


def graph_dfs(
    edges: Edges, sources: Argument, *, order_by: str | None = None, direction: Direction = "forward"
) -> pa.Table:
    """Walk depth-first from each source in turn, each node once: `node`, `idx`, `depth`, `parent`.

    Successors go in ascending order of the edge column `order_by`, if given, and then of node. To show a
    shared part under each of its users, use `graph_paths`.

    >>> graph_dfs([(1, 2), (2, 3), (1, 4)], 1)["depth"].to_pylist()
    [0, 1, 2, 1]
    """
    nodes = {"sources": pa.scalar(None) if sources is None else sources}
    return _call("graph_dfs", edges, nodes, order_by=order_by, direction=direction)


def graph_toposort(
    edges: Edges,
    sources: Argument = None,
    *,
    on_cycle: Literal["error", "skip", "group"] | None = None,
    style: Literal["plain", "paddle"] = "plain",
    direction: OneWay = "forward",
) -> pa.Table:
    """Sort all nodes, or `sources` and what they reach, level by level: `node`, `idx`, `level`, `component`.

    `on_cycle` is "error" (the default), "skip" to leave out cycles and all that follows them, or
    "group" to sort each cycle as one node. The "paddle" style reproduces PaddlePaddle's sort.

    >>> graph_toposort([("zlib", "git"), ("libc", "zlib")])["node"].to_pylist()
    ['libc', 'zlib', 'git']
    """
    return _call("graph_toposort", edges, {"sources": sources}, on_cycle=on_cycle, style=style, direction=direction)


def graph_cycles(edges: Edges) -> pa.Table:
    """List the nodes that lie on a cycle: `node`, and `component`, the smallest node of its cycles.

    >>> graph_cycles([(1, 2), (2, 3), (3, 2)])["node"].to_pylist()
    [2, 3]
    """
    return _call("graph_cycles", edges, {})


def graph_components(edges: Edges, *, kind: Literal["weak", "strong"] = "weak") -> pa.Table:
    """Find which nodes belong together: `node`, and `component`, the smallest node of its component.

    The "weak" kind ignores which way edges point, and the "strong" one needs a path each way.

    >>> graph_components([(2, 1), (8, 9)])["component"].to_pylist()
    [1, 1, 8, 8]
    """
    return _call("graph_components", edges, {}, kind=kind)


def graph_shortest_paths(
    edges: Edges,
    sources: Argument = None,
    *,
    weight: str | None = None,
    max_distance: float | timedelta | None = None,
    direction: Direction = "forward",
    edge_id: str | None = None,
) -> pa.Table:
    """Find the way to each node from its nearest source: `node`, `distance`, `depth`, `parent`, `source`, `path`.

    Without `sources`, they are the roots. `weight` names a column of `edges`; an edge weighs 1 by default.
    `edge_id` names one whose values along each path make the column `edges`. For a way from each source to
    its own target, use `graph_routes`. On a very deep graph, leave `path` out with `sql`.

    >>> graph_shortest_paths([(1, 2, 2), (2, 3, 3), (1, 3, 9)], 1, weight="column3")["distance"].to_pylist()
    [0, 2, 5]
    """
    options = {"weight": weight, "max_distance": max_distance, "direction": direction, "edge_id": edge_id}
    return _call("graph_shortest_paths", edges, {"sources": sources}, **options)


def graph_routes(
    edges: Edges,
    pairs: Rows,
    *,
    weight: str | None = None,
    max_depth: int | None = None,
    edge_id: str | None = None,
    direction: Direction = "forward",
) -> pa.Table:
    """Find the shortest way for each distinct pair, in no order: `source`, `target`, `distance`, `depth`, `path`.

    The first two columns of `pairs` are a source and a target. Where there is no way, the last three
    columns are null. With `max_depth`, a way has at most that many edges.

    >>> graph_routes([(1, 2), (2, 3)], [(1, 3)])["path"].to_pylist()
    [[1, 2, 3]]
    """
    options = {"weight": weight, "max_depth": max_depth, "edge_id": edge_id, "direction": direction}
    return _call_on_tables("graph_routes", {"edges": edges, "pairs": pairs}, **options)


def graph_paths(
    edges: Edges,
    sources: Argument = None,
    *,
    targets: Argument = None,
    max_depth: int | None = None,
    order_by: str | None = None,
    weight: str | None = None,
    quantity: str | None = None,
    edge_id: str | None = None,
    direction: Direction = "forward",
) -> pa.Table:
    """List every path that repeats no node, in depth-first preorder: `source`, `node`, `idx`, `depth`, `path`.

    Without `sources`, they are the roots. `targets` keeps the paths that end at one. `weight` adds the column
    `distance`, and `quantity` adds `quantity`. Paths can be very many: bound them, or use `Session.stream`.

    >>> graph_paths([(1, 2), (2, 3), (1, 3)], 1, targets=3)["path"].to_pylist()
    [[1, 2, 3], [1, 3]]
    """
    columns = {"order_by": order_by, "weight": weight, "quantity": quantity, "edge_id": edge_id}
    nodes = {"sources": sources, "targets": targets}
    return _call("graph_paths", edges, nodes, max_depth=max_depth, direction=direction, **columns)


def graph_simple_cycles(edges: Edges, *, max_length: int, edge_id: str | None = None) -> pa.Table:
    """List every cycle of at most `max_length` edges that repeats no node, in no order: `length`, `path`.

    >>> graph_simple_cycles([(3, 1), (1, 2), (2, 3)], max_length=4)["path"].to_pylist()
    [[1, 2, 3]]
    """
    return _call("graph_simple_cycles", edges, {}, max_length=max_length, edge_id=edge_id)


def graph_dominators(edges: Edges, sources: Argument = None, *, direction: Direction = "forward") -> pa.Table:
    """Find what would go if each node went: `node`, `dominator`, `retained`.

    `dominator` is the nearest other node on every path from the sources, or else the roots. `retained`
    counts the nodes that cannot be reached without this one, itself included.

    >>> graph_dominators([(1, 2), (2, 3), (2, 4), (1, 4)])["retained"].to_pylist()
    [4, 2, 1, 1]
    """
    return _call("graph_dominators", edges, {"sources": sources}, direction=direction)


def graph_closure(
    edges: Edges, sources: Argument = None, *, max_depth: int | None = None, direction: Direction = "forward"
) -> pa.Table:
    """List all that each source reaches, itself included, in no order: `source`, `node`, `depth`.

    Without `sources`, every node is one. For a result too large to hold, use `Session.stream`.

    >>> sorted(graph_closure([(1, 2), (2, 3)], 2)["node"].to_pylist())
    [2, 3]
    """
    return _call("graph_closure", edges, {"sources": sources}, max_depth=max_depth, direction=direction)


def graph_quantities(
    edges: Edges, sources: Argument = None, *, quantity: str, direction: OneWay = "forward"
) -> pa.Table:
    """Explode a bill of materials, in no order: `source`, `node`, `quantity`.

    `quantity` names the column of `edges` that says how many of to one from takes. Without `sources`,
    they are the roots.

    >>> sorted(graph_quantities([(1, 2, 4), (2, 3, 5)], quantity="column3")["quantity"].to_pylist())
    [1, 4, 20]
    """
    return _call("graph_quantities", edges, {"sources": sources}, quantity=quantity, direction=direction)


def graph_schedule(edges: Edges, durations: Rows, *, lag: str | None = None) -> pa.Table:
    """Start each task as early as it can: `node`, `start`, `finish`, `slack`, `parent`.

    `durations` has the columns node and duration. `lag` names the column of `edges` that holds the least
    time from a finish to the next start. `slack` is 0 on a critical path.

    >>> graph_schedule([(1, 2)], [(1, 5), (2, 3)])["finish"].to_pylist()
    [5, 8]
    """
    return _call_on_tables("graph_schedule", {"edges": edges, "durations": durations}, lag=lag)


def graph_reduction(edges: Edges, *, on_cycle: Literal["error", "group"] = "error") -> pa.Table:
    """List each distinct edge, and whether a longer path implies it: `from_node`, `to_node`, `implied`.

    `on_cycle` is "error", or "group" to count each cycle as one node.

    >>> graph_reduction([(1, 2), (2, 3), (1, 3)])["implied"].to_pylist()
    [False, True, False]
    """
    return _call("graph_reduction", edges, {}, on_cycle=on_cycle)


class Graph(Kept):
    """A snapshot of `edges` that is built once and asked many times, from any number of threads.

    Each graph function is a method, without its prefix. A graph can also be passed as `edges`, to
    `Session.register`, or as a keyword of `sql`.

    >>> needs = Graph([("git", "curl"), ("curl", "zlib")])
    >>> sorted(needs.closure("curl")["node"].to_pylist())
    ['curl', 'zlib']
    """

    def __init__(self, edges: Edges) -> None:
        label = "Graph: `edges`"
        if is_a(edges, "pandas", "DataFrame"):
            # A graph holds every column, and so leaves out a further one that has no Arrow type.
            table, faults = from_pandas(label, edges)
            if faults.keys().isdisjoint(table.column_names[:2]):
                edges = table.drop_columns(list(faults))
        self._native = engine().graph(source(label, edges, spread_structs=True))

    closure = graph_closure
    components = graph_components
    cycles = graph_cycles
    dfs = graph_dfs
    dominators = graph_dominators
    paths = graph_paths
    quantities = graph_quantities
    reduction = graph_reduction
    routes = graph_routes
    schedule = graph_schedule
    shortest_paths = graph_shortest_paths
    simple_cycles = graph_simple_cycles
    toposort = graph_toposort
