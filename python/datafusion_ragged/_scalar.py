"""Calling a scalar function on columns, constants or Polars expressions."""

import math
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from . import _native
from ._constants import constant, exact_array
from ._data import as_table, is_a, is_data, list_depth


def call(function: str, *arguments: Any, compares: bool = False, gathers: bool = False) -> Any:
    """Columns may be chunked differently, and all constants give one row.

    If the function `compares` the lists of its first two arguments, or `gathers` from those of its first, a
    flat column there is one constant list.
    """
    if any(isinstance(argument, Mapping) for argument in arguments):
        raise TypeError(f"{function}: a dict cannot be an argument.\nPass a list, such as sorted(ids, key=ids.get)")
    is_expression = [is_a(argument, "polars", "Expr") for argument in arguments]
    columns = {i: _column(function, a) for i, a in enumerate(arguments) if is_data(a) or _is_matrix(a)}
    if compares:
        columns |= _written_columns(arguments, columns)
    constants = [None if i in columns or is_expression[i] else constant(a) for i, a in enumerate(arguments)]
    if (compares or gathers) and _is_shallower(columns.get(0), 1):
        constants[0] = _as_one_list(columns.pop(0))
    if compares and 1 in columns:
        x = columns.get(0) if constants[0] is None else constants[0].column(0)
        if _is_shallower(columns[1], math.inf if x is None else list_depth(x.type)):
            constants[1] = _as_one_list(columns.pop(1))
    native = _native.ScalarCall(function, constants)
    if not any(is_expression):
        return _evaluate(function, native, columns)
    if columns:
        raise TypeError(f"{function}: beside a Polars expression, pass a column as an expression too")
    return _expression(function, native, {i: a for i, a in enumerate(arguments) if is_expression[i]})


def _is_matrix(value: Any) -> bool:
    return is_a(value, "numpy", "ndarray") and value.ndim == 2


def _is_list_of_lists(value: object) -> bool:
    first = next((row for row in value if row is not None), None) if isinstance(value, list | tuple) else None
    return isinstance(first, list | tuple) or is_a(first, "numpy", "ndarray")


def _written_columns(arguments: Sequence[Any], columns: dict[int, pa.ChunkedArray]) -> dict[int, pa.ChunkedArray]:
    """A list of lists is a column as `x`. As `y` it is too, unless the elements of an Arrow `x` are lists."""
    x, y = map(_is_list_of_lists, arguments[:2])
    y &= x or (0 in columns and list_depth(columns[0].type) == 1)
    return {i: pa.chunked_array([exact_array(list(arguments[i]))]) for i, is_column in enumerate((x, y)) if is_column}


def _column(function: str, argument: Any) -> pa.ChunkedArray:
    if _is_matrix(argument):
        rows, width = argument.shape
        offsets = sys.modules["numpy"].arange(rows + 1, dtype="int64") * width
        return pa.chunked_array([pa.LargeListArray.from_arrays(offsets, pa.array(argument.ravel()))])
    table = as_table(argument)
    if table.num_columns != 1:
        raise TypeError(f"{function}: an argument must be one column, got a table of {table.num_columns}")
    return table.column(0)


def _is_shallower(column: "pa.ChunkedArray | None", depth: float) -> bool:
    return column is not None and not pa.types.is_null(column.type) and list_depth(column.type) < depth


def _as_one_list(column: pa.ChunkedArray) -> pa.RecordBatch:
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return pa.record_batch([pa.LargeListArray.from_arrays([0, len(values)], values)], ["value"])


def _evaluate(
    function: str, native: _native.ScalarCall, columns: dict[int, pa.ChunkedArray], *, for_polars: bool = False
) -> pa.ChunkedArray:
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise ValueError(f"{function}: the arguments differ in length: {sorted(lengths)} rows")
    table = pa.table({str(position): column for position, column in columns.items()} or {"row": [None]})
    return pa.chunked_array(native.evaluate(table.schema, table.to_batches(), for_polars))


def _expression(function: str, native: _native.ScalarCall, expressions: dict[int, Any]) -> Any:
    """Every batch shares what `native` has hashed."""
    import polars as pl

    def on_batch(series: Sequence[pl.Series]) -> pl.Series:
        # A literal arrives as one row, whatever the others have.
        rows = next((len(s) for s in series if len(s) != 1), 1)
        spread = [s if len(s) == rows else s.new_from_index(0, rows) for s in series]
        columns = {position: pa.chunked_array(s) for position, s in zip(expressions, spread, strict=True)}
        return pl.Series(series[0].name, _evaluate(function, native, columns, for_polars=True))

    def on_no_rows(series: Sequence[pl.Series]) -> pl.Series:
        # Polars finds a type by a call on made-up rows, which need not be valid. It hides the message
        # of an error in that call, so a wrong type is left for the first real batch to report.
        try:
            return on_batch([s.clear() for s in series])
        except TypeError:
            return series[0].clear()

    inputs = list(expressions.values())
    data_type = pl.dtype_of(pl.map_batches(inputs, on_no_rows, is_elementwise=True))
    return pl.map_batches(inputs, on_batch, data_type, is_elementwise=True)
