"""Putting any library's data, and plain values, into the forms that the native module takes."""

import re
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from . import _native

BATCH_ROWS = 8192  # Work stays in cache, and far below the limit on one batch's output.


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data: TypeAlias = ArrowArray | ArrowStream
Constant: TypeAlias = "float | str | bytes | Decimal | date | time | timedelta | Sequence[Any] | pa.Scalar | None"
Argument: TypeAlias = "Data | Constant"


def imported(value: object) -> pa.ChunkedArray | None:
    """Return Arrow data without copying it, or None for a plain value. A table comes as structs.

    A stream is read to its end at once: opening another on the same DuckDB connection would cut it short.
    """
    if hasattr(value, "__arrow_c_stream__"):
        return pa.chunked_array(value)
    if hasattr(value, "__arrow_c_array__"):
        return pa.chunked_array([pa.array(value)])
    return None


def as_table(data: pa.ChunkedArray) -> pa.Table:
    if not pa.types.is_struct(data.type):
        return pa.table({"value": data})
    # pandas exports an index that has no name, and is not a plain range, as a column.
    named = [
        (f.name, c)
        for f, c in zip(data.type, data.flatten(), strict=True)
        if not re.fullmatch(r"__index_level_\d+__", f.name)
    ]
    return pa.Table.from_arrays([column for _, column in named], [name for name, _ in named])


def constant(value: object) -> pa.Array:
    try:
        return pa.array([value])
    except OverflowError as error:
        raise ValueError("a plain integer must fit int64; pass pyarrow.scalar(value, type) for another type") from error


def relation(function: str, name: str, value: object, *, lists: bool = False) -> pa.Table:
    """Return a table, a column as a table of one, or if `lists` is set a plain list as such a column."""
    if (data := imported(value)) is not None:
        return as_table(data)
    if lists and isinstance(value, list | tuple | range):
        return pa.table({"value": constant(list(value)).values})
    raise TypeError(
        f"{function}: `{name}` must be Arrow data{' or a list' if lists else ''}, got {type(value).__name__}"
    )


def call(function: str, *arguments: object, **options: Any) -> pa.ChunkedArray:
    """Call a scalar function. Columns may be chunked differently, and all constants give one row."""
    constants: list[pa.Array | None] = []
    columns = {}
    for position, argument in enumerate(arguments):
        data = imported(argument)
        constants.append(constant(argument) if data is None else None)
        if data is not None:
            table = as_table(data)
            if table.num_columns != 1:
                raise TypeError(f"{function}: an argument must be one column, got a table of {table.num_columns}")
            columns[str(position)] = table.column(0)
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise ValueError(f"{function}: the arguments differ in length: {sorted(lengths)} rows")
    batches = pa.table(columns or {"row": [None]}).to_reader(max_chunksize=BATCH_ROWS)
    return pa.chunked_array(_native.call_scalar(function, constants, batches, **options))
