"""List difference that keeps order, duplicates and positions."""

from typing import Any

import pyarrow as pa

from . import _native
from ._arguments import Argument, as_table, call, imported, relation


def list_diff(x: Argument, y: Argument, *, idx_type: str | None = None) -> Any:
    """Return the elements of `x` that are not in `y`, order and duplicates kept.

    If `x` is a column of lists, each row has its own difference, and the result is a `ChunkedArray`.

    If `x` is a table, its first column is compared with `y`: one column, or a list. The result is a
    `Table` of `value`, `idx` (of `idx_type`, "int64" or "int32") and `x`'s further columns.

    Equality is exact, NaN is never removed, and a null element stays unless `y` holds one.
    """
    data = imported(x)
    if data is not None and pa.types.is_struct(data.type):
        subtracted = relation("list_diff", "y", y, lists=True)
        return pa.table(_native.table_diff(as_table(data), subtracted, "int64" if idx_type is None else idx_type))
    if idx_type is not None:
        raise TypeError("list_diff: `idx_type` needs `x` to be a table; for lists, call list_diff_idx")
    return call("list_diff", x if data is None else data, y)


def list_diff_idx(x: Argument, y: Argument, idx_type: str = "int64") -> pa.ChunkedArray:
    """Return the 0-based positions in each list of `x` that `list_diff` keeps, as "int64" or "int32"."""
    return call("list_diff_idx", x, y, idx_type=idx_type)


def list_gather(values: Argument, idx: Argument) -> pa.ChunkedArray:
    """Return the elements of each list at the 0-based positions `idx`; null where one is out of range."""
    return call("list_gather", values, idx)
