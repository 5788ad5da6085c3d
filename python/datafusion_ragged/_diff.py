"""List difference that keeps order, duplicates and positions, and the functions beside it."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ._constants import LISTS, one_row
from ._data import Operand, as_chunks, as_table, is_column, is_data
from ._scalar import call
from ._sources import source
from ._table import call_table


def list_diff(x: Operand, y: Operand, *, idx_type: str | None = None, keys: Sequence[str] | None = None) -> Any:
    """Return the elements of `x` that are not in `y`, order and duplicates kept.

    If `x` is a column of lists, each row has its own difference, and the result is a `ChunkedArray`. A
    flat column as `y` is then one list for all rows.

    If `x` is a table, its first column is compared with `y`: one column, or a list. The result is a
    `Table` of `value`, `idx` (of `idx_type`, "int64" or "int32") and `x`'s further columns. With `keys`,
    those columns of both tables are compared, and the result has all of `x`'s columns and then `idx`.

    Equality is exact, NaN is never removed, and a null element stays unless `y` holds one.
    """
    return _partition("list_diff", x, y, idx_type, keys)


def list_keep(x: Operand, y: Operand, *, idx_type: str | None = None, keys: Sequence[str] | None = None) -> Any:
    """Return exactly what `list_diff` removes, in the same forms."""
    return _partition("list_keep", x, y, idx_type, keys)


def list_diff_idx(x: Operand, y: Operand, idx_type: str = "int64") -> Any:
    """Return the 0-based positions in each list of `x` that `list_diff` keeps, as "int64" or "int32"."""
    return call("list_diff_idx", x, y, idx_type, compares=True)


def list_keep_idx(x: Operand, y: Operand, idx_type: str = "int64") -> Any:
    """Return the 0-based positions in each list of `x` that `list_keep` keeps, as "int64" or "int32"."""
    return call("list_keep_idx", x, y, idx_type, compares=True)


def list_lookup(x: Operand, vocabulary: Operand, missing: Operand = None) -> Any:
    """Return each element's first position in `vocabulary`, a list or a flat column, or else `missing`."""
    return call("list_lookup", x, vocabulary, missing, compares=True)


def list_gather(values: Operand, idx: Operand) -> Any:
    """Return the elements of each list at the 0-based positions `idx`; null where one is out of range."""
    return call("list_gather", values, idx)


def _partition(function: str, x: Any, y: Any, idx_type: str | None, keys: Sequence[str] | None) -> Any:
    if is_data(x) and not is_column(x) and hasattr(x, "__len__") and not hasattr(type(x), "columns"):
        # Another library's array or table, which only its type tells apart.
        data = as_chunks(x)
        x = as_table(data, spread_structs=True) if pa.types.is_struct(data.type) else data
    if is_column(x) or not is_data(x):
        if idx_type is not None or keys is not None:
            option = "keys" if idx_type is None else "idx_type"
            raise TypeError(f"{function}: `{option}` needs `x` to be a table; for lists, call {function}_idx")
        return call(function, x, y, compares=True)
    if isinstance(y, (*LISTS, range)):
        y = one_row(list(y)).values
    elif not is_data(y):
        raise TypeError(f"{function}: `y` must be Arrow data or a list, got {type(y).__name__}")
    relations = [source(f"{function}: `x`", x), source(f"{function}: `y`", y)]
    return call_table(function, relations, idx_type=idx_type, keys=[keys] if isinstance(keys, str) else keys)
