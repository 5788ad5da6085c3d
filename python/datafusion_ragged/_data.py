"""Telling any library's tables, columns and plain values apart, and putting the first two into PyArrow."""

import os
import sys
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from datetime import date, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import pyarrow as pa

if TYPE_CHECKING:
    import numpy as np
    import polars as pl


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class Frame(Protocol):
    """A table of PyArrow, Polars, pandas or DuckDB."""

    @property
    def columns(self) -> Any: ...


class Reader(Protocol):
    def read_next_batch(self) -> Any: ...


class DataFusionFrame(Protocol):
    def execute_stream(self) -> Any: ...


Table: TypeAlias = "Frame | Reader | DataFusionFrame"
Data: TypeAlias = "ArrowArray | ArrowStream | pl.LazyFrame"
Rows: TypeAlias = "Data | Sequence[Sequence[Any]]"
Constant: TypeAlias = (
    "float | str | bytes | Decimal | date | time | timedelta | os.PathLike[str] | pa.Scalar | None"
    "| Sequence[Any] | AbstractSet[Any] | np.ndarray[Any, Any]"
)
Argument: TypeAlias = "Data | Constant"
Operand: TypeAlias = "Argument | pl.Expr"


def is_a(value: object, library: str, name: str) -> bool:
    """Whether `value` is of a library's class. A library that nobody has imported made no value."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def is_data(value: object) -> bool:
    return (
        hasattr(value, "__arrow_c_stream__")
        or hasattr(value, "__arrow_c_array__")
        or is_a(value, "polars", "LazyFrame")
    )


def is_column(value: object) -> bool:
    """The interface shows a column of structs just as it shows a table, so only the class can tell."""
    return (
        isinstance(value, pa.Array | pa.ChunkedArray)
        or is_a(value, "polars", "Series")
        or is_a(value, "pandas", "Series")
    )


def as_table(value: Any, *, spread_structs: bool = False) -> pa.Table:
    """Return all of a table, or a column as a table of one, without copying what is in Arrow already."""
    if is_a(value, "pandas", "DataFrame"):
        return pa.Table.from_pandas(with_named_index(value), preserve_index=False)
    if is_a(value, "datafusion", "DataFrame"):
        return datafusion_reader(value).read_all()
    if is_a(value, "polars", "LazyFrame"):
        value = value.collect()
    if isinstance(value, pa.Table):
        return _without_pandas_index(value)
    data = as_chunks(value)
    if not pa.types.is_struct(data.type) or (is_column(value) and not spread_structs):
        return pa.table({"value": data})
    return _without_pandas_index(pa.Table.from_arrays(data.flatten(), [field.name for field in data.type]))


def with_named_index(frame: Any) -> Any:
    """An index with a name holds data. PyArrow would put it last, and so reverse edges."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def datafusion_reader(frame: Any) -> pa.RecordBatchReader:
    """The frame's own schema is from before its types are coerced, and its Arrow stream claims that one."""
    batches = (batch.to_pyarrow() for batch in frame.execute_stream())
    schema = datafusion_schema(frame)
    return pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in batches))


def datafusion_schema(frame: Any) -> pa.Schema:
    """Caching no rows runs nothing, and has the types that running gives."""
    return frame.limit(0).cache().schema()


def as_chunks(value: Any) -> pa.ChunkedArray:
    """PyArrow's own arrays are taken as they are: it cannot import every empty slice that it exports."""
    if isinstance(value, pa.ChunkedArray):
        return value
    if isinstance(value, pa.Array):
        return pa.chunked_array([value])
    return pa.chunked_array(value if hasattr(value, "__arrow_c_stream__") else [pa.array(value)])


def _without_pandas_index(table: pa.Table) -> pa.Table:
    """pandas exports an index that has no name, and is not a plain range, as a column."""
    return table.select([i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")])


def list_depth(data_type: pa.DataType) -> int:
    """How many levels of lists a type has."""
    inner = getattr(data_type, "value_type", None)
    if inner is None:
        return 0
    return list_depth(inner) + (0 if pa.types.is_dictionary(data_type) else 1)
