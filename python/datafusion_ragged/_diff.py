"""List difference that keeps order, duplicates and positions, and the functions beside it."""

from collections.abc import KeysView, Sequence, ValuesView
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import pyarrow as pa

from ._constants import LISTS, one_row
from ._data import Argument, Operand, Table, as_chunks, as_table, is_a, is_column, is_data
from ._scalar import call
from ._sources import source
from ._table import call_table

if TYPE_CHECKING:
    import polars as pl

IdxType: TypeAlias = Literal["int64", "int32"]
Repeats: TypeAlias = Literal["ignore", "count"]


@overload
def list_diff(x: "pl.Expr", y: Operand, *, repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_diff(x: Operand, y: "pl.Expr", *, repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_diff(
    x: Table,
    y: Argument,
    *,
    idx_type: IdxType | None = None,
    keys: Sequence[str] | None = None,
    repeats: Repeats = "ignore",
) -> pa.Table: ...
@overload
def list_diff(x: Argument, y: Argument, *, repeats: Repeats = "ignore") -> pa.ChunkedArray: ...
def list_diff(
    x: "Operand | Table",
    y: Operand,
    *,
    idx_type: IdxType | None = None,
    keys: Sequence[str] | None = None,
    repeats: Repeats = "ignore",
) -> Any:
    """Return the elements of `x` that are not in `y`, order and duplicates kept.

    If `x` is a column of lists, or a list of lists, each row has its own difference, and the result is a
    `ChunkedArray`. A flat column, as `x` or `y`, is one list.

    If `x` is a table, its first column is compared with `y`: one column, or a list. The result is a
    `Table` of `value`, `idx` (of `idx_type`, "int64" or "int32") and `x`'s further columns. With `keys`,
    those columns of both tables are compared, and the result has all of `x`'s columns and then `idx`.

    Equality is exact, NaN is never removed, and a null element stays unless `y` holds one. With `repeats`
    "count", each element of `y` cancels only one of `x`, the earliest that is left.

    >>> list_diff([[8, 3, 8], [3]], [3]).to_pylist()
    [[8, 8], []]
    >>> list_diff([4, 6, 4, 4], [4, 4], repeats="count").to_pylist()
    [[6, 4]]
    """
    return _partition("list_diff", x, y, idx_type, keys, repeats)


@overload
def list_keep(x: "pl.Expr", y: Operand, *, repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_keep(x: Operand, y: "pl.Expr", *, repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_keep(
    x: Table,
    y: Argument,
    *,
    idx_type: IdxType | None = None,
    keys: Sequence[str] | None = None,
    repeats: Repeats = "ignore",
) -> pa.Table: ...
@overload
def list_keep(x: Argument, y: Argument, *, repeats: Repeats = "ignore") -> pa.ChunkedArray: ...
def list_keep(
    x: "Operand | Table",
    y: Operand,
    *,
    idx_type: IdxType | None = None,
    keys: Sequence[str] | None = None,
    repeats: Repeats = "ignore",
) -> Any:
    """Return exactly what `list_diff` removes, in the same forms.

    >>> list_keep([[8, 3, 8], [3]], [8]).to_pylist()
    [[8, 8], []]
    """
    return _partition("list_keep", x, y, idx_type, keys, repeats)


@overload
def list_diff_idx(x: "pl.Expr", y: Operand, idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_diff_idx(x: Operand, y: "pl.Expr", idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_diff_idx(
    x: Argument, y: Argument, idx_type: IdxType = "int64", repeats: Repeats = "ignore"
) -> pa.ChunkedArray: ...
def list_diff_idx(x: Operand, y: Operand, idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> Any:
    """Return the 0-based positions in each list of `x` that `list_diff` keeps, as "int64" or "int32".

    >>> list_diff_idx([8, 3, 8], [3]).to_pylist()
    [[0, 2]]
    """
    return call("list_diff_idx", x, y, idx_type, repeats, compares=True)


@overload
def list_keep_idx(x: "pl.Expr", y: Operand, idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_keep_idx(x: Operand, y: "pl.Expr", idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> "pl.Expr": ...
@overload
def list_keep_idx(
    x: Argument, y: Argument, idx_type: IdxType = "int64", repeats: Repeats = "ignore"
) -> pa.ChunkedArray: ...
def list_keep_idx(x: Operand, y: Operand, idx_type: IdxType = "int64", repeats: Repeats = "ignore") -> Any:
    """Return the 0-based positions in each list of `x` that `list_keep` keeps, as "int64" or "int32".

    >>> list_keep_idx([8, 3, 8], [8], repeats="count").to_pylist()
    [[0]]
    """
    return call("list_keep_idx", x, y, idx_type, repeats, compares=True)


@overload
def list_lookup(x: "pl.Expr", vocabulary: Operand, missing: Operand = None) -> "pl.Expr": ...
@overload
def list_lookup(x: Operand, vocabulary: "pl.Expr", missing: Operand = None) -> "pl.Expr": ...
@overload
def list_lookup(x: Argument, vocabulary: Argument, missing: Argument = None) -> pa.ChunkedArray: ...
def list_lookup(x: Operand, vocabulary: Operand, missing: Operand = None) -> Any:
    """Return each element's first position in `vocabulary`, a list or a flat column, or else `missing`.

    >>> list_lookup([["cat", "gnu"], ["a"]], ["a", "cat"], missing=-1).to_pylist()
    [[1, -1], [0]]
    """
    return call("list_lookup", x, vocabulary, missing, compares=True)


@overload
def list_gather(values: "pl.Expr", idx: Operand) -> "pl.Expr": ...
@overload
def list_gather(values: Operand, idx: "pl.Expr") -> "pl.Expr": ...
@overload
def list_gather(values: Argument, idx: Argument) -> pa.ChunkedArray: ...
def list_gather(values: Operand, idx: Operand) -> Any:
    """Return the elements of each list at the 0-based positions `idx`; null where one is out of range.

    A flat column as `values` is one list for all rows, so this undoes `list_lookup`.

    >>> list_gather(pa.array(["a", "cat"]), pa.array([[1, 0], [7]])).to_pylist()
    [['cat', 'a'], [None]]
    """
    return call("list_gather", values, idx, gathers=True)


def _partition(function: str, x: Any, y: Any, idx_type: str | None, keys: Sequence[str] | None, repeats: str) -> Any:
    if is_data(x) and not is_column(x) and hasattr(x, "__len__") and not hasattr(type(x), "columns"):
        # Another library's array or table, which only its type tells apart.
        data = as_chunks(x)
        x = as_table(data, spread_structs=True) if pa.types.is_struct(data.type) else data
    if is_column(x) or not is_data(x):
        if idx_type is not None or keys is not None:
            option = "keys" if idx_type is None else "idx_type"
            raise TypeError(f"{function}: `{option}` needs `x` to be a table; for lists, call {function}_idx")
        return call(function, x, y, repeats, compares=True)
    if isinstance(y, (*LISTS, range, KeysView, ValuesView)) or is_a(y, "numpy", "ndarray"):
        y = one_row(y).values
    elif not is_data(y):
        raise TypeError(f"{function}: `y` must be Arrow data or a list, got {type(y).__name__}")
    keys = [keys] if isinstance(keys, str) else keys
    if keys and "idx" not in keys and isinstance(x, pa.Table) and x.schema.names[-1:] == ["idx"]:
        # Another call's `idx` gives way to this one's. A user's own column could hold nulls, and stays.
        x = x if x.schema.field(-1).nullable else x.drop_columns("idx")
    relations = [source(f"{function}: `x`", x), source(f"{function}: `y`", y)]
    return call_table(function, relations, idx_type=idx_type, keys=keys, repeats=repeats)
