"""TensorFlow Lite's string tensor layout."""

from typing import TYPE_CHECKING, Any, overload

import pyarrow as pa

from ._data import Argument, Operand
from ._scalar import call

if TYPE_CHECKING:
    import polars as pl


@overload
def str_pack(strings: "pl.Expr") -> "pl.Expr": ...
@overload
def str_pack(strings: Argument) -> pa.ChunkedArray: ...
def str_pack(strings: Operand) -> Any:
    """Return each list of text or bytes as one packed buffer. A null element is an error.

    >>> len(str_pack(["a", "cat"])[0].as_py())
    20
    """
    return call("str_pack", strings)


@overload
def str_unpack(packed: "pl.Expr") -> "pl.Expr": ...
@overload
def str_unpack(packed: Argument) -> pa.ChunkedArray: ...
def str_unpack(packed: Operand) -> Any:
    """Return the strings of each packed buffer as a list of text.

    >>> str_unpack(str_pack(["a", "cat"])).to_pylist()
    [['a', 'cat']]
    """
    return call("str_unpack", packed)


@overload
def str_unpack_bytes(packed: "pl.Expr") -> "pl.Expr": ...
@overload
def str_unpack_bytes(packed: Argument) -> pa.ChunkedArray: ...
def str_unpack_bytes(packed: Operand) -> Any:
    """Return the strings of each packed buffer as a list of bytes.

    >>> str_unpack_bytes(str_pack(["a"])).to_pylist()
    [[b'a']]
    """
    return call("str_unpack_bytes", packed)


@overload
def packed_count(packed: "pl.Expr") -> "pl.Expr": ...
@overload
def packed_count(packed: Argument) -> pa.ChunkedArray: ...
def packed_count(packed: Operand) -> Any:
    """Return the number of strings in each packed buffer.

    >>> packed_count(str_pack(["a", "cat"])).to_pylist()
    [2]
    """
    return call("packed_count", packed)


@overload
def packed_get(packed: "pl.Expr", idx: Operand) -> "pl.Expr": ...
@overload
def packed_get(packed: Operand, idx: "pl.Expr") -> "pl.Expr": ...
@overload
def packed_get(packed: Argument, idx: Argument) -> pa.ChunkedArray: ...
def packed_get(packed: Operand, idx: Operand) -> Any:
    """Return string `idx` (0-based) of each packed buffer as text; null if out of range.

    >>> packed_get(str_pack(["a", "cat"]), 1).to_pylist()
    ['cat']
    """
    return call("packed_get", packed, idx)


@overload
def packed_get_bytes(packed: "pl.Expr", idx: Operand) -> "pl.Expr": ...
@overload
def packed_get_bytes(packed: Operand, idx: "pl.Expr") -> "pl.Expr": ...
@overload
def packed_get_bytes(packed: Argument, idx: Argument) -> pa.ChunkedArray: ...
def packed_get_bytes(packed: Operand, idx: Operand) -> Any:
    """Return string `idx` (0-based) of each packed buffer as bytes; null if out of range.

    >>> packed_get_bytes(str_pack(["a", "cat"]), 0).to_pylist()
    [b'a']
    """
    return call("packed_get_bytes", packed, idx)
