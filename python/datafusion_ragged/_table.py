"""Calling a table function directly."""

from functools import cache

import pyarrow as pa

from . import _native
from ._constants import constant
from ._data import ArrowStream


@cache
def engine() -> _native.Engine:
    return _native.Engine(None, None)


def plain(value: object) -> object:
    """Return a constant for the native module, which takes the commonest ones faster as they are."""
    is_plain = type(value) in (str, bool) or (type(value) is int and abs(value) < 2**63)
    return value if is_plain else constant(value)


def to_table(result: ArrowStream) -> pa.Table:
    return pa.RecordBatchReader.from_stream(result).read_all()


def call_table(function: str, relations: list[_native.Source], **options: object) -> pa.Table:
    """An option that is None is left out."""
    given = {name: plain(value) for name, value in options.items() if value is not None}
    return to_table(engine().call(function, relations, given))
