"""List difference, byte-wise strings, packed string tensors and graph functions on Arrow data.

Call a function directly, or use `sql`. A column or a table is anything with the Arrow PyCapsule
interface, and a plain Python value is a constant. Results are PyArrow objects, and a scalar function
given a Polars expression returns one. Positions are 0-based. A wrong type raises `TypeError`; a wrong
option or bad data raises `ValueError`.
"""

import os

from . import _native
from ._datafusion import register_all
from ._diff import list_diff, list_diff_idx, list_gather, list_keep, list_keep_idx, list_lookup
from ._graph import (
    Graph,
    graph_closure,
    graph_components,
    graph_cycles,
    graph_dfs,
    graph_dominators,
    graph_paths,
    graph_quantities,
    graph_reduction,
    graph_routes,
    graph_schedule,
    graph_shortest_paths,
    graph_simple_cycles,
    graph_toposort,
)
from ._packed import packed_count, packed_get, packed_get_bytes, str_pack, str_unpack, str_unpack_bytes
from ._session import Session, sql
from ._strings import str_ends_with, str_join, str_prefix, str_starts_with, str_suffix

__version__: str = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_native.stop_idle_threads)

__all__ = [
    "Graph",
    "Session",
    "graph_closure",
    "graph_components",
    "graph_cycles",
    "graph_dfs",
    "graph_dominators",
    "graph_paths",
    "graph_quantities",
    "graph_reduction",
    "graph_routes",
    "graph_schedule",
    "graph_shortest_paths",
    "graph_simple_cycles",
    "graph_toposort",
    "list_diff",
    "list_diff_idx",
    "list_gather",
    "list_keep",
    "list_keep_idx",
    "list_lookup",
    "packed_count",
    "packed_get",
    "packed_get_bytes",
    "register_all",
    "sql",
    "str_ends_with",
    "str_join",
    "str_pack",
    "str_prefix",
    "str_starts_with",
    "str_suffix",
    "str_unpack",
    "str_unpack_bytes",
]
