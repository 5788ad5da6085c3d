"""Ordered list difference, byte-wise strings, packed string tensors and graph traversal on Arrow data.

A column or a table is anything with the Arrow PyCapsule interface, and a plain Python value is a
constant. Results are PyArrow objects, which have that interface too. Positions are 0-based. A wrong
type raises `TypeError`; a wrong option or bad data raises `ValueError`.
"""

from ._diff import list_diff, list_diff_idx, list_gather
from ._graph import graph_cycles, graph_dfs, graph_toposort
from ._packed import packed_count, packed_get, packed_get_bytes, str_pack, str_unpack, str_unpack_bytes
from ._sql import register_all
from ._strings import str_ends_with, str_join, str_prefix, str_starts_with, str_suffix

__all__ = [
    "graph_cycles",
    "graph_dfs",
    "graph_toposort",
    "list_diff",
    "list_diff_idx",
    "list_gather",
    "packed_count",
    "packed_get",
    "packed_get_bytes",
    "register_all",
    "str_ends_with",
    "str_join",
    "str_pack",
    "str_prefix",
    "str_starts_with",
    "str_suffix",
    "str_unpack",
    "str_unpack_bytes",
]
