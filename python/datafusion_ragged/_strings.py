"""String operators that count bytes, and joining lists."""

import pyarrow as pa

from ._arguments import Argument, call


def str_prefix(s: Argument, length: Argument = 3) -> pa.ChunkedArray:
    """Return the first `length` bytes of each string; on text, the most that splits no character."""
    return call("str_prefix", s, length)


def str_suffix(s: Argument, length: Argument = 3) -> pa.ChunkedArray:
    """Return the last `length` bytes of each string; on text, the most that splits no character."""
    return call("str_suffix", s, length)


def str_starts_with(s: Argument, prefix: Argument) -> pa.ChunkedArray:
    """Return whether each string begins with the bytes of `prefix`."""
    return call("str_starts_with", s, prefix)


def str_ends_with(s: Argument, suffix: Argument) -> pa.ChunkedArray:
    """Return whether each string ends with the bytes of `suffix`."""
    return call("str_ends_with", s, suffix)


def str_join(values: Argument, delimiter: Argument = ",", style: str = "plain", axis: int = 0) -> pa.ChunkedArray:
    """Join each list into a string, skipping null elements.

    A list of lists gives a list of strings: one a row with `axis` 0, one a column with `axis` 1. The
    "caffe2" style puts the delimiter after every element, and prints numbers as C does.
    """
    return call("str_join", values, delimiter, style=style, axis=axis)
