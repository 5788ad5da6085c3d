"""Calling a scalar function on columns, constants or Polars expressions."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from . import _native
from ._constants import constant, one_row
from ._data import as_table, is_a, is_data, list_depth


def call(function: str, *arguments: object, compares: bool = False) -> Any:
    """Columns may be chunked differently, and all constants give one row.

    If the function `compares` each list with its second argument, a flat column there is one constant list.
    """
    is_expression = [is_a(argument, "polars", "Expr") for argument in arguments]
    columns = {i: _column(function, argument) for i, argument in enumerate(arguments) if is_data(argument)}
    constants = [None if i in columns or is_expression[i] else constant(a) for i, a in enumerate(arguments)]
    may_be_flat = compares and 1 in columns and not pa.types.is_null(columns[1].type)
    if may_be_flat and (is_expression[0] or list_depth(columns[1].type) < _depth_of_first(arguments[0], columns)):
        constants[1] = _as_one_list(columns.pop(1))
    native = _native.ScalarCall(function, constants)
    if not any(is_expression):
        return _evaluate(function, native, columns)
    if columns:
        raise TypeError(f"{function}: beside a Polars expression, pass a column as an expression too")
    return _expression(function, native, {i: a for i, a in enumerate(arguments) if is_expression[i]})


def _column(function: str, argument: object) -> pa.ChunkedArray:
    table = as_table(argument)
    if table.num_columns != 1:
        raise TypeError(f"{function}: an argument must be one column, got a table of {table.num_columns}")
    return table.column(0)


def _depth_of_first(first: object, columns: dict[int, pa.ChunkedArray]) -> int:
    return list_depth(columns[0].type if 0 in columns else one_row(first).type)


def _as_one_list(column: pa.ChunkedArray) -> pa.RecordBatch:
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return pa.record_batch([pa.LargeListArray.from_arrays([0, len(values)], values)], ["value"])


def _evaluate(function: str, native: _native.ScalarCall, columns: dict[int, pa.ChunkedArray]) -> pa.ChunkedArray:
    if len(lengths := {len(column) for column in columns.values()}) > 1:
        raise ValueError(f"{function}: the arguments differ in length: {sorted(lengths)} rows")
    table = pa.table({str(position): column for position, column in columns.items()} or {"row": [None]})
    return pa.chunked_array(native.evaluate(table.schema, table.to_batches()))


def _expression(function: str, native: _native.ScalarCall, expressions: dict[int, Any]) -> Any:
    """Every batch shares what `native` has hashed."""
    import polars as pl

    def on_batch(series: Sequence[pl.Series]) -> pl.Series:
        # A literal arrives as one row, whatever the others have.
        rows = next((len(s) for s in series if len(s) != 1), 1)
        spread = [s if len(s) == rows else s.new_from_index(0, rows) for s in series]
        columns = {position: pa.chunked_array(s) for position, s in zip(expressions, spread, strict=True)}
        return pl.Series(series[0].name, _evaluate(function, native, columns))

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
