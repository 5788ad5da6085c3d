"""TensorFlow Lite's string tensor layout."""

from typing import Any

from ._data import Operand
from ._scalar import call


def str_pack(strings: Operand) -> Any:
    """Return each list of text or bytes as one packed buffer. A null element is an error."""
    return call("str_pack", strings)


def str_unpack(packed: Operand) -> Any:
    """Return the strings of each packed buffer as a list of text, which shares their bytes."""
    return call("str_unpack", packed)


def str_unpack_bytes(packed: Operand) -> Any:
    """Return the strings of each packed buffer as a list of bytes, which shares them."""
    return call("str_unpack_bytes", packed)


def packed_count(packed: Operand) -> Any:
    """Return the number of strings in each packed buffer."""
    return call("packed_count", packed)


def packed_get(packed: Operand, idx: Operand) -> Any:
    """Return string `idx` (0-based) of each packed buffer as text; null if out of range."""
    return call("packed_get", packed, idx)


def packed_get_bytes(packed: Operand, idx: Operand) -> Any:
    """Return string `idx` (0-based) of each packed buffer as bytes; null if out of range."""
    return call("packed_get_bytes", packed, idx)
