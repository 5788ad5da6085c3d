"""Graph traversal.

The first two columns of `edges` are from and to: integers, text or bytes. A row with one null end
declares the other as a node. `sources` is a value, a list (taken in order) or a column (ascending).
"""

import pyarrow as pa

from . import _native
from ._arguments import Argument, Data, as_table, constant, imported, relation


def _sources(sources: Argument) -> pa.Table:
    data = imported(sources)
    return pa.table({"value": constant(sources)}) if data is None else as_table(data)


def graph_dfs(edges: Data, sources: Argument, *, order_by: str | None = None) -> pa.Table:
    """Walk depth-first from each source in turn: `node`, `idx`, `depth`, `parent`.

    Successors go in ascending order of the edge column `order_by`, if given, and then of node.
    """
    return pa.table(_native.graph_dfs(relation("graph_dfs", "edges", edges), _sources(sources), order_by))


def graph_toposort(
    edges: Data, sources: Argument = None, *, on_cycle: str | None = None, style: str = "plain"
) -> pa.Table:
    """Sort all nodes, or `sources` and what they reach, level by level: `node`, `idx`, `level`, `component`.

    `on_cycle` is "error" (the default), "skip" to leave out cycles and all that follows them, or
    "group" to sort each cycle as one node. The "paddle" style reproduces PaddlePaddle's sort.
    """
    table = relation("graph_toposort", "edges", edges)
    return pa.table(_native.graph_toposort(table, None if sources is None else _sources(sources), on_cycle, style))


def graph_cycles(edges: Data) -> pa.Table:
    """List the nodes that lie on a cycle: `node`, and `component`, the smallest node of its cycles."""
    return pa.table(_native.graph_cycles(relation("graph_cycles", "edges", edges)))
