"""Graph functions.

The first two columns of `edges` are from and to, and a row with one null end declares the other as a
node. In a list of tuples, the columns are called `column1`, `column2` and so on. `sources` is a value,
a list (taken in order) or a column (ascending).
"""

from datetime import timedelta

import pyarrow as pa

from ._constants import one_row
from ._data import Argument, Rows, is_data
from ._sources import held, source
from ._table import call_table


def _call(function: str, edges: Rows, sources: Argument, **options: object) -> pa.Table:
    relations = [source(f"{function}: `edges`", edges, spread_structs=True)]
    if is_data(sources):
        relations.append(source(f"{function}: `sources`", sources))
    elif sources is not None:
        relations.append(held(pa.table({"value": one_row(sources)})))
        options["_written_sources"] = True
    return call_table(function, relations, **options)


def graph_dfs(edges: Rows, sources: Argument, *, order_by: str | None = None) -> pa.Table:
    """Walk depth-first from each source in turn: `node`, `idx`, `depth`, `parent`.

    Successors go in ascending order of the edge column `order_by`, if given, and then of node.
    """
    return _call("graph_dfs", edges, pa.scalar(None) if sources is None else sources, order_by=order_by)


def graph_toposort(
    edges: Rows, sources: Argument = None, *, on_cycle: str | None = None, style: str = "plain"
) -> pa.Table:
    """Sort all nodes, or `sources` and what they reach, level by level: `node`, `idx`, `level`, `component`.

    `on_cycle` is "error" (the default), "skip" to leave out cycles and all that follows them, or
    "group" to sort each cycle as one node. The "paddle" style reproduces PaddlePaddle's sort.
    """
    return _call("graph_toposort", edges, sources, on_cycle=on_cycle, style=style)


def graph_cycles(edges: Rows) -> pa.Table:
    """List the nodes that lie on a cycle: `node`, and `component`, the smallest node of its cycles."""
    return _call("graph_cycles", edges, None)


def graph_components(edges: Rows, *, kind: str = "weak") -> pa.Table:
    """Find which nodes belong together: `node`, and `component`, the smallest node of its component.

    The "weak" kind ignores which way edges point, and the "strong" one needs a path each way.
    """
    return _call("graph_components", edges, None, kind=kind)


def graph_shortest_paths(
    edges: Rows,
    sources: Argument = None,
    *,
    weight: str | None = None,
    max_distance: float | timedelta | None = None,
    direction: str = "forward",
) -> pa.Table:
    """Find the way to each node from its nearest source: `node`, `distance`, `depth`, `parent`, `source`, `path`.

    Without `sources`, they are the roots. `weight` names a column of `edges`; an edge weighs 1 by default.
    `direction` is "forward", "backward" or "both". On a very deep graph, leave `path` out with `sql`.
    """
    return _call("graph_shortest_paths", edges, sources, weight=weight, max_distance=max_distance, direction=direction)


def graph_closure(
    edges: Rows, sources: Argument = None, *, max_depth: int | None = None, direction: str = "forward"
) -> pa.Table:
    """List all that each source reaches, itself included, in no order: `source`, `node`, `depth`.

    Without `sources`, every node is one. For a result too large to hold, use `Session.stream`.
    """
    return _call("graph_closure", edges, sources, max_depth=max_depth, direction=direction)


def graph_quantities(edges: Rows, sources: Argument = None, *, quantity: str) -> pa.Table:
    """Explode a bill of materials, in no order: `source`, `node`, `quantity`.

    `quantity` names the column of `edges` that says how many of to one from takes. Without `sources`,
    they are the roots.
    """
    return _call("graph_quantities", edges, sources, quantity=quantity)


def graph_schedule(edges: Rows, durations: Rows) -> pa.Table:
    """Start each task as early as it can: `node`, `start`, `finish`, `slack`, `parent`.

    `durations` has the columns node and duration. `slack` is 0 on a critical path.
    """
    given = {"edges": edges, "durations": durations}
    relations = [source(f"graph_schedule: `{name}`", rows, spread_structs=True) for name, rows in given.items()]
    return call_table("graph_schedule", relations)


def graph_reduction(edges: Rows, *, on_cycle: str = "error") -> pa.Table:
    """List each distinct edge, and whether a longer path implies it: `from_node`, `to_node`, `implied`.

    `on_cycle` is "error", or "group" to count each cycle as one node.
    """
    return _call("graph_reduction", edges, None, on_cycle=on_cycle)
