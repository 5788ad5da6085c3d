"""TensorFlow Lite's string tensor layout."""

import pyarrow as pa

from ._arguments import Argument, call


def str_pack(strings: Argument) -> pa.ChunkedArray:
    """Return each list of text or bytes as one packed buffer. A null element is an error."""
    return call("str_pack", strings)


def str_unpack(packed: Argument) -> pa.ChunkedArray:
    """Return the strings of each packed buffer as a list of text, which shares their bytes."""
    return call("str_unpack", packed)


def str_unpack_bytes(packed: Argument) -> pa.ChunkedArray:
    """Return the strings of each packed buffer as a list of bytes, which shares them."""
    return call("str_unpack_bytes", packed)


def packed_count(packed: Argument) -> pa.ChunkedArray:
    """Return the number of strings in each packed buffer."""
    return call("packed_count", packed)


def packed_get(packed: Argument, idx: Argument) -> pa.ChunkedArray:
    """Return string `idx` (0-based) of each packed buffer as text; null if out of range."""
    return call("packed_get", packed, idx)


def packed_get_bytes(packed: Argument, idx: Argument) -> pa.ChunkedArray:
    """Return string `idx` (0-based) of each packed buffer as bytes; null if out of range."""
    return call("packed_get_bytes", packed, idx)
