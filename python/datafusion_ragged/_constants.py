"""Plain Python values as Arrow values, exactly."""

import os
from collections.abc import Iterator, KeysView, ValuesView
from datetime import date, datetime, timedelta
from textwrap import shorten
from typing import Any

import pyarrow as pa

LISTS = (list, tuple, set, frozenset)


def constant(value: object) -> pa.RecordBatch:
    """Return a value in the form that the native module takes: one column of one row."""
    return pa.record_batch([one_row(value)], ["value"])


def one_row(value: Any) -> pa.Array:
    if isinstance(value, pa.Scalar):
        if not value.is_valid:
            return pa.nulls(1, value.type.value_type if pa.types.is_dictionary(value.type) else value.type)
        return one_row(value.value) if pa.types.is_dictionary(value.type) else pa.array([value], value.type)
    if isinstance(value, range | frozenset | KeysView | ValuesView):
        value = list(value)
    if isinstance(value, list | tuple | set) and isinstance(next(iter(value), None), os.PathLike):
        value = [_as_text(item) for item in value]
    return exact_array([_as_text(value)])


def _as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def exact_array(values: list[Any]) -> pa.Array:
    """PyArrow infers a type from the first values, and rounds times to fit it. This refuses, or widens."""
    try:
        array = pa.array(values)
    except OverflowError as error:
        raise ValueError("a plain integer must fit int64; pass pyarrow.scalar(value, type) for another type") from error
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise TypeError(f"pass numbers, text, bytes or times, or a list of one kind of them\n{cause(error)}") from None
    return _with_exact_times(array, values)


def cause(error: Exception) -> str:
    """PyArrow's message may quote a whole value."""
    return shorten(str(error.args[0])[:1000], 200)


def _with_exact_times(array: pa.Array, values: list[Any]) -> pa.Array:
    widened = _widened(array.type, values)
    return array if widened == array.type else pa.array(values, widened)


def _widened(data_type: pa.DataType, values: list[Any]) -> pa.DataType:
    if pa.types.is_list(data_type):
        return pa.list_(_widened(data_type.value_type, list(_elements(values))))
    if pa.types.is_struct(data_type):
        rows = [row for row in values if isinstance(row, dict)]
        return pa.struct({f.name: _widened(f.type, [row.get(f.name) for row in rows]) for f in data_type})
    if not pa.types.is_temporal(data_type):
        return data_type
    times = [value for value in values if isinstance(value, date | timedelta)]
    if len({(isinstance(time, datetime), getattr(time, "tzinfo", None) is None) for time in times}) > 1:
        raise TypeError("a constant mixes dates with datetimes, or datetimes with and without a time zone")
    if not any(getattr(time, "nanosecond", 0) or getattr(time, "nanoseconds", 0) for time in times):
        return data_type
    return pa.timestamp("ns", data_type.tz) if pa.types.is_timestamp(data_type) else pa.duration("ns")


def _elements(lists: list[Any]) -> Iterator[Any]:
    for items in lists:
        if isinstance(items, LISTS):
            yield from items
