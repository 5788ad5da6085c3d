"""String operators that count bytes, and joining lists."""

from typing import Any

from ._data import Operand
from ._scalar import call


def str_prefix(s: Operand, length: Operand = 3) -> Any:
    """Return the first `length` bytes of each string; on text, the most that splits no character."""
    return call("str_prefix", s, length)


def str_suffix(s: Operand, length: Operand = 3) -> Any:
    """Return the last `length` bytes of each string; on text, the most that splits no character."""
    return call("str_suffix", s, length)


def str_starts_with(s: Operand, prefix: Operand) -> Any:
    """Return whether each string begins with the bytes of `prefix`."""
    return call("str_starts_with", s, prefix)


def str_ends_with(s: Operand, suffix: Operand) -> Any:
    """Return whether each string ends with the bytes of `suffix`."""
    return call("str_ends_with", s, suffix)


def str_join(values: Operand, delimiter: Operand = ",", style: str = "plain", axis: int = 0) -> Any:
    """Join each list into a string, skipping null elements.

    A list of lists gives a list of strings: one a row with `axis` 0, one a column with `axis` 1. The
    "caffe2" style puts the delimiter after every element, and prints numbers as C does.
    """
    return call("str_join", values, delimiter, style, axis)
