"""Calling a table function directly."""

from functools import cache

import pyarrow as pa

from . import _native
from ._constants import constant


@cache
def _engine() -> _native.Engine:
    return _native.Engine(None, None)


def call_table(function: str, relations: list[_native.Source], **options: object) -> pa.Table:
    """An option that is None is left out."""
    given = {name: constant(value) for name, value in options.items() if value is not None}
    return pa.table(_engine().call(function, relations, given))
