"""The shell's SQL, run inside this process."""

from collections.abc import Iterator

import pyarrow as pa

from . import _native
from ._constants import constant
from ._data import Argument, Rows, is_data
from ._kept import Kept
from ._sources import source


class Session:
    """Tables and settings that last from one query to the next.

    `memory_limit` is bytes, or text such as "512m" or "4g". It defaults to four fifths of what the process
    may use. A query that needs more, and cannot spill to disk, raises `MemoryError`.
    `threads` is how many cores a query uses; all of them by default.

    >>> session = Session(threads=1)
    >>> session.register("t", [(1, "a"), (2, "b")])
    >>> session.sql("SELECT column2 FROM t WHERE column1 = $n", n=2).to_pylist()
    [{'column2': 'b'}]
    >>> sum(batch.num_rows for batch in session.stream("SELECT * FROM t"))
    2
    """

    def __init__(self, *, memory_limit: int | str | None = None, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"`threads` must be at least 1, got {threads}")
        self._engine = _native.Engine(None if memory_limit is None else str(memory_limit), threads)

    def register(self, name: str, data: "Rows | Kept") -> None:
        """Make `data` the table `name`, in place of any that has that name."""
        table = source(f"`{name}`", data)
        # SQL turns a name that is not quoted into lower case.
        for spelling in {name, name.lower()}:
            self._engine.register(spelling, table)

    def sql(self, query: str, /, **names: "Argument | Kept") -> pa.Table:
        """Run `query`, and return the result of its last statement. `names` are as for `sql`."""
        return pa.table(self._engine.sql(query, *_bind(names)))

    def stream(self, query: str, /, **names: "Argument | Kept") -> pa.RecordBatchReader:
        """As `sql`, but return a reader that computes the result as it is read."""
        batches = self._engine.stream(query, *_bind(names))
        return pa.RecordBatchReader.from_batches(pa.schema(batches.schema()), _each(batches))


def sql(query: str, /, **names: "Argument | Kept") -> pa.Table:
    """Run `query` in a new `Session`, and return the result of its last statement.

    A keyword that holds a table or a column is a table of that name; a column's one column is `value`.
    One that holds a plain value or a list binds `$name`, and is never read as SQL.

    >>> sql("SELECT sum(value) * $k AS n FROM t", t=pa.array([1, 2]), k=10).to_pylist()
    [{'n': 30}]
    """
    return Session().sql(query, **names)


def _bind(names: dict[str, "Argument | Kept"]) -> tuple[dict[str, _native.Source], dict[str, pa.RecordBatch]]:
    tables = {
        name: source(f"`{name}`", value) for name, value in names.items() if is_data(value) or isinstance(value, Kept)
    }
    return tables, {name: constant(value) for name, value in names.items() if name not in tables}


def _each(batches: _native.Batches) -> Iterator[pa.RecordBatch]:
    while (batch := batches.next()) is not None:
        yield pa.record_batch(batch)
