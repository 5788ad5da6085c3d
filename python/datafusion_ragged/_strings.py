"""String operators that count bytes, and joining lists."""

from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import pyarrow as pa

from ._data import Argument, Operand
from ._scalar import call

if TYPE_CHECKING:
    import polars as pl

Style: TypeAlias = Literal["plain", "caffe2"]


@overload
def str_prefix(s: "pl.Expr", length: Operand = 3) -> "pl.Expr": ...
@overload
def str_prefix(s: Operand, length: "pl.Expr") -> "pl.Expr": ...
@overload
def str_prefix(s: Argument, length: Argument = 3) -> pa.ChunkedArray: ...
def str_prefix(s: Operand, length: Operand = 3) -> Any:
    """Return the first `length` bytes of each string; on text, the most that splits no character.

    >>> str_prefix(pa.array(["walnut", "né"]), 2).to_pylist()
    ['wa', 'n']
    """
    return call("str_prefix", s, length)


@overload
def str_suffix(s: "pl.Expr", length: Operand = 3) -> "pl.Expr": ...
@overload
def str_suffix(s: Operand, length: "pl.Expr") -> "pl.Expr": ...
@overload
def str_suffix(s: Argument, length: Argument = 3) -> pa.ChunkedArray: ...
def str_suffix(s: Operand, length: Operand = 3) -> Any:
    """Return the last `length` bytes of each string; on text, the most that splits no character.

    >>> str_suffix(pa.array(["walnut"])).to_pylist()
    ['nut']
    """
    return call("str_suffix", s, length)


@overload
def str_starts_with(s: "pl.Expr", prefix: Operand) -> "pl.Expr": ...
@overload
def str_starts_with(s: Operand, prefix: "pl.Expr") -> "pl.Expr": ...
@overload
def str_starts_with(s: Argument, prefix: Argument) -> pa.ChunkedArray: ...
def str_starts_with(s: Operand, prefix: Operand) -> Any:
    """Return whether each string begins with the bytes of `prefix`.

    >>> str_starts_with(pa.array(["libc", "git"]), "lib").to_pylist()
    [True, False]
    """
    return call("str_starts_with", s, prefix)


@overload
def str_ends_with(s: "pl.Expr", suffix: Operand) -> "pl.Expr": ...
@overload
def str_ends_with(s: Operand, suffix: "pl.Expr") -> "pl.Expr": ...
@overload
def str_ends_with(s: Argument, suffix: Argument) -> pa.ChunkedArray: ...
def str_ends_with(s: Operand, suffix: Operand) -> Any:
    """Return whether each string ends with the bytes of `suffix`.

    >>> str_ends_with(pa.array(["libc-dev", "git"]), "-dev").to_pylist()
    [True, False]
    """
    return call("str_ends_with", s, suffix)


@overload
def str_join(
    values: "pl.Expr", delimiter: Operand = ",", style: Style = "plain", axis: Literal[0, 1] = 0
) -> "pl.Expr": ...
@overload
def str_join(values: Operand, delimiter: "pl.Expr", style: Style = "plain", axis: Literal[0, 1] = 0) -> "pl.Expr": ...
@overload
def str_join(
    values: Argument, delimiter: Argument = ",", style: Style = "plain", axis: Literal[0, 1] = 0
) -> pa.ChunkedArray: ...
def str_join(values: Operand, delimiter: Operand = ",", style: Style = "plain", axis: Literal[0, 1] = 0) -> Any:
    """Join each list into a string, skipping null elements.

    A list of lists gives a list of strings: one a row with `axis` 0, one a column with `axis` 1. The
    "caffe2" style puts the delimiter after every element, and prints numbers as C does.

    >>> str_join(pa.array([[1, 2], [3]]), "-").to_pylist()
    ['1-2', '3']
    """
    return call("str_join", values, delimiter, style, axis)
