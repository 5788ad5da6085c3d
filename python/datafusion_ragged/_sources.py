"""Any library's table as something that the engine can scan."""

import contextlib
import threading
import weakref
from collections import deque
from collections.abc import Iterator, Sized
from typing import Any, ClassVar

import pyarrow as pa

from ._constants import cause, exact_array
from ._data import as_table, datafusion_reader, datafusion_schema, is_a, is_column, is_data, with_named_index
from ._kept import Kept
from ._native import Source

_spent: "weakref.WeakSet[Any]" = weakref.WeakSet()
_lock = threading.Lock()


def source(label: str, value: Any, *, spread_structs: bool = False) -> Source:
    """Return a table, a column or a list of rows. A stream is read only when a query scans it."""
    if isinstance(value, Kept):
        return value._native.source()
    if isinstance(value, list | tuple):
        return held(_from_rows(label, value))
    if not is_data(value):
        raise TypeError(f"{label} must be Arrow data or a list of tuples, got {type(value).__name__}")
    if is_a(value, "polars", "LazyFrame"):
        return Source.streamed(pa.table(value.clear().collect()).schema, lambda: _from_polars(value))
    if is_a(value, "duckdb", "DuckDBPyRelation"):
        return Source.streamed(_DuckStream(value.limit(0)).schema, lambda: _DuckStream(value))
    if is_a(value, "datafusion", "DataFrame"):
        return Source.streamed(datafusion_schema(value), lambda: datafusion_reader(value))
    if is_a(value, "pandas", "DataFrame"):
        table, faults = from_pandas(label, value)
        return Source.held(table.schema, table.to_batches(), faults)
    if is_column(value) or isinstance(value, Sized) or not hasattr(value, "__arrow_c_stream__"):
        return held(as_table(value, spread_structs=spread_structs))
    return _one_shot(label, value)


def held(table: pa.Table) -> Source:
    return Source.held(table.schema, table.to_batches(), {})


def from_pandas(label: str, frame: Any) -> tuple[pa.Table, dict[str, str]]:
    """Return the table, and what is wrong with each column that has no Arrow type and is null in it."""
    with contextlib.suppress(pa.ArrowException, OverflowError):
        return as_table(frame), {}
    columns, faults = {}, {}
    for name, values in with_named_index(frame).items():
        try:
            columns[str(name)] = pa.array(values)
        except (pa.ArrowException, OverflowError) as error:
            # With the type Null, the planner would answer a comparison without reading the column.
            columns[str(name)] = pa.nulls(len(frame), pa.string())
            faults[str(name)] = f"{label}: convert the column `{name}` to one type, as with astype(str)\n{cause(error)}"
    return pa.table(columns), faults


def _from_rows(label: str, rows: Any) -> pa.Table:
    """The columns are named as those of VALUES are."""
    widths = {len(row) if isinstance(row, list | tuple) else 0 for row in rows}
    if len(widths) > 1 or 0 in widths:
        raise TypeError(f"{label} must be Arrow data, or a list of tuples of one length")
    columns = zip(*rows, strict=True) if rows else [(), ()]
    return pa.table({f"column{i}": exact_array(list(column)) for i, column in enumerate(columns, 1)})


def _from_polars(frame: Any) -> Iterator[pa.RecordBatch]:
    for part in frame.collect_batches():
        yield from pa.table(part).to_batches()


def _one_shot(label: str, stream: Any) -> Source:
    """A second reading of such a stream would give no rows, and so is an error."""
    fault = f"{label} is a stream that can be read only once, and it was. Pass a table, as from read_all()"
    if getattr(stream, "__hash__", None) and stream in _spent:
        raise ValueError(fault)
    readers = [pa.RecordBatchReader.from_stream(stream) if not isinstance(stream, pa.RecordBatchReader) else stream]

    def take() -> pa.RecordBatchReader:
        with _lock:
            if not readers or (getattr(stream, "__hash__", None) and stream in _spent):
                raise ValueError(fault)
            with contextlib.suppress(TypeError):  # Not every class allows weak references.
                _spent.add(stream)
            return readers.pop()

    return Source.streamed(readers[0].schema, take)


class _DuckStream:
    """A DuckDB connection has one open result, and a new query cuts that short.

    So before another relation is read, the rest of each open one is put aside in memory.
    """

    _open: ClassVar["weakref.WeakSet[_DuckStream]"] = weakref.WeakSet()
    _turn = threading.RLock()

    def __init__(self, relation: Any) -> None:
        with self._turn:
            for other in list(self._open):
                other._put_aside()
            self._reader: pa.RecordBatchReader | None = pa.RecordBatchReader.from_stream(relation)
            self.schema: pa.Schema = self._reader.schema
            self._aside: deque[pa.RecordBatch] = deque()
            self._open.add(self)

    def _put_aside(self) -> None:
        self._aside.extend(self._reader or ())
        self._reader = None

    def __iter__(self) -> "_DuckStream":
        return self

    def __next__(self) -> pa.RecordBatch:
        with self._turn:
            if self._reader is not None:
                return self._reader.read_next_batch()
            if self._aside:
                return self._aside.popleft()
            raise StopIteration
