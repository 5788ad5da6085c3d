"""Random queries give DuckDB's rows, or a refusal that says why.

RAGGED_TEST_SCALE=100 runs a hundred times as many. Each failure prints its tables and its query.

The true differences of dialect, which the queries therefore avoid or spell out:
- `7 / 2` is 3 here, and 3.5 there. `x / 0` and `x % 0` are errors here.
- `ORDER BY x DESC` puts NULLs first here, and last there.
- A cast to an integer drops the fraction here, and rounds there.
- A literal `1.5` is a float here, and a decimal there.
- A `sum` of integers past 64 bits is an error here, and a HUGEINT there.
- `SIMILAR TO` is refused here, and is a regular expression there.
"""

import os
import random
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datafusion_ragged import Session

SEEDS = range(6 * int(os.environ.get("RAGGED_TEST_SCALE", "1")))
QUERIES_A_SEED = 50
TABLES = {"a": ["k", "x", "y"], "m": ["k", "y", "z"], "z": ["x", "k"]}

# An error that has none of these is a failure.
REFUSALS = ["is not supported"]

# Our table functions, each with its columns and the same rows in plain SQL.
FUNCTIONS = [
    (
        "graph_closure((SELECT k, x FROM a))",
        ["source", "node", "depth"],
        """(WITH RECURSIVE n(v) AS (SELECT k FROM a UNION SELECT x FROM a),
            r(source, node, depth) AS (SELECT v, v, 0 FROM n WHERE v IS NOT NULL
              UNION SELECT source, x, depth + 1 FROM r JOIN a ON k = node WHERE x IS NOT NULL AND depth < 6)
           SELECT source, node, min(depth) AS depth FROM r GROUP BY ALL)""",
    ),
    (
        "list_diff((SELECT k, y FROM m ORDER BY k NULLS LAST, y NULLS LAST), (SELECT x FROM z))",
        ["value", "idx", "y"],
        """(SELECT * FROM (SELECT k AS value, row_number() OVER (ORDER BY k NULLS LAST, y NULLS LAST) - 1 AS idx, y
            FROM m) WHERE NOT EXISTS (FROM z WHERE x IS NOT DISTINCT FROM value))""",
    ),
]


class Queries:
    """Draws queries whose rows are certain. Every column is an integer."""

    def __init__(self, rng):
        self.rng = rng
        self.aliases = 0

    def pick(self, *choices):
        return self.rng.choice(choices)

    def maybe(self, chance):
        return self.rng.random() < chance

    def alias(self):
        self.aliases += 1
        return f"{self.pick('b', 'h', 't')}{self.aliases}"

    def value(self, columns):
        column, other, number = self.pick(*columns), self.pick(*columns), self.rng.randrange(4)
        if self.maybe(0.7):
            return column
        return self.pick(
            f"{column} + {number}",
            f"{column} * {other}",
            f"{column} % 2",
            f"coalesce({column}, {other})",
            f"coalesce({column}, {number})",
            f"nullif({column}, {number})",
            f"CASE WHEN {column} > {number} THEN {other} END",
            f"{number} + 0",
        )

    def comparison(self):
        return self.pick("=", "=", "=", "<>", "<", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM")

    def condition(self, columns, depth):
        a, b = self.value(columns), self.value(columns)
        kind = self.rng.randrange(10 if depth > 0 else 4)
        if kind < 2:
            return f"({a} {self.comparison()} {self.pick(b, self.rng.randrange(4))})"
        if kind == 2:
            return f"({a} IS {self.pick('', 'NOT')} NULL)"
        if kind == 3:
            return f"({a} {self.pick('', 'NOT')} IN (1, {self.pick(2, 'NULL', b)}))"
        if kind < 6:
            return f"({self.condition(columns, depth)} {self.pick('AND', 'OR')} {self.condition(columns, depth - 1)})"
        if kind == 6:
            inner = self.condition(columns, depth)
            return self.pick(f"(NOT {inner})", f"({inner} IS NULL)", f"({inner} IS NOT TRUE)")
        if kind == 7:
            return f"({a} {self.comparison()} {self.scalar(columns, depth)})"
        rows = self.subquery(columns, depth)
        return self.pick(
            f"({self.pick('', 'NOT')} EXISTS ({rows}))",
            f"({a} IN ({rows}))",
            f"({a} NOT IN ({rows}))",
            f"({a} {self.pick('=', '<>', '<', '>=')} {self.pick('ANY', 'ALL')} ({rows}))",
        )

    def inner(self, outer, depth):
        """A FROM and a WHERE that may refer to the outer query, and their columns."""
        source, names, alias = self.table(depth - 1)
        columns = [f"{alias}.{name}" for name in names]
        conditions = [self.condition(columns, depth - 1)] if self.maybe(0.3) else []
        if self.maybe(0.6):
            qualified = [column for column in outer if "." in column]
            conditions.append(f"({self.pick(*columns)} {self.comparison()} {self.pick(*qualified)})")
        return f"FROM {source}" + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), columns

    def scalar(self, outer, depth):
        rows, columns = self.inner(outer, depth)
        having = f"HAVING count(*) {self.pick('=', '>')} {self.pick(0, 1)}" if self.maybe(0.15) else ""
        return f"(SELECT {self.aggregate(columns)} {self.pick('', '', '+ 1')} {rows} {having})"

    def subquery(self, outer, depth):
        rows, columns = self.inner(outer, depth)
        value, column = self.value(columns), self.pick(*columns)
        if self.maybe(0.6):
            return f"SELECT {self.pick('', 'DISTINCT')} {value} {rows}"
        return self.pick(
            f"SELECT {self.aggregate(columns)} {rows}",
            f"SELECT {self.aggregate(columns)} {rows} GROUP BY {column}",
            f"SELECT {column} {rows} GROUP BY {column} HAVING count(*) > 1",
            f"SELECT {column} {rows} ORDER BY 1 NULLS LAST LIMIT 2 OFFSET {self.pick(0, 1)}",
            f"SELECT rank() OVER (ORDER BY {column} NULLS LAST) {rows}",
        )

    def aggregate(self, columns):
        value = self.value(columns)
        call = self.pick("count(*)", f"{self.pick('count', 'sum', 'min', 'max')}({self.pick('', 'DISTINCT')} {value})")
        return call + (f" FILTER (WHERE {self.condition(columns, 0)})" if self.maybe(0.1) else "")

    def order(self, columns):
        shuffled = self.rng.sample(columns, len(columns))
        return ", ".join(f"{c} {self.pick('ASC', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}" for c in shuffled)

    def window(self, columns):
        over = f"PARTITION BY {self.pick(*columns)} " if self.maybe(0.6) else ""
        over += f"ORDER BY {self.order([self.pick(*columns)])}"
        frame = self.pick(
            "", "RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING", "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"
        )
        return self.pick(
            f"{self.pick('rank', 'dense_rank')}() OVER ({over})",
            f"{self.pick('count', 'sum', 'min', 'max')}({self.value(columns)}) OVER ({over} {frame})",
        )

    def table(self, depth):
        """A relation with an alias, the names of its columns, and the alias."""
        alias = self.alias()
        if depth > 0 and self.maybe(0.5):
            names = self.rng.sample(["k", "x", "y", "z"], self.rng.randint(1, 3))
            return f"({self.query(names, depth - 1)}) AS {alias}", names, alias
        if self.maybe(0.1):
            call, names, _ = self.pick(*FUNCTIONS)
            names = ["k", *names[1:]]
            return f"{call} AS {alias}({', '.join(names)})", names, alias
        name = self.pick(*TABLES)
        return f"{name} AS {alias}", TABLES[name], alias

    def joins(self, depth):
        """A FROM, and the columns that can be named in it."""
        source, visible, alias = self.table(depth)
        columns = [f"{alias}.{name}" for name in visible]
        for _ in range(self.pick(0, 0, 1, 1, 2)):
            right, names, alias = self.table(depth)
            own = [f"{alias}.{name}" for name in names]
            kind = self.pick("", "LEFT", "RIGHT", "FULL")
            shared = [name for name in names if name in visible]
            keys = [name for name in shared if visible.count(name) == 1]
            if keys and self.maybe(0.5):
                is_natural = keys == shared and self.maybe(0.3)
                keys = keys if is_natural else self.rng.sample(keys, self.rng.randint(1, len(keys)))
                source += (
                    f" NATURAL {kind} JOIN {right}" if is_natural else f" {kind} JOIN {right} USING ({', '.join(keys)})"
                )
                names = [name for name in names if name not in keys]
            elif self.maybe(0.1):
                source += f" CROSS JOIN {right}"
            elif self.maybe(0.1):
                rows, inner = self.inner(columns, 1)
                item = self.pick(self.pick(*inner), self.aggregate(inner))
                source += f" {self.pick('', 'LEFT')} JOIN LATERAL (SELECT {item} AS v {rows}) AS {alias} ON true"
                names, own = ["v"], [f"{alias}.v"]
            else:
                on = f"({self.value(columns)} {self.comparison()} {self.value(own)})"
                on += f" {self.pick('AND', 'OR')} {self.condition(columns + own, 0)}" if self.maybe(0.3) else ""
                source += f" {kind} JOIN {right} ON {on}"
            visible, columns = visible + names, columns + own
        return source, columns, [name for name in visible if visible.count(name) == 1]

    def rows(self, depth):
        source, columns, bare = self.joins(depth)
        where = f" WHERE {self.condition(columns + bare, depth)}" if self.maybe(0.5) else ""
        return f"FROM {source}{where}", columns, bare

    def select(self, names, depth):
        rows, columns, bare = self.rows(depth)
        columns = bare if bare and self.maybe(0.3) else columns
        kind, group = self.rng.randrange(10), ""
        if kind < 4:
            keys = self.rng.sample(columns, min(len(columns), self.rng.randint(0, 2)))
            items = [self.pick(*keys) if keys and self.maybe(0.6) else self.aggregate(columns) for _ in names]
            if keys and kind < 2:
                items[-1] = f"unnest(array_agg({self.pick(*columns)}))"
            if keys:
                group = self.pick(*3 * [" GROUP BY {}"], " GROUP BY ROLLUP ({})").format(", ".join(keys))
                group += f" HAVING {self.aggregate(columns)} > 1" if self.maybe(0.2) else ""
        else:
            items = [self.value(columns) for _ in names]
            if kind == 4:
                items[-1] = self.window(columns)
            elif kind == 5:
                items[-1] = f"unnest([{self.pick(*columns)}, 1, {self.pick(*columns)}])"
            elif kind == 6 and depth > 0 and "." in columns[0]:
                items[-1] = self.scalar(columns, depth)
        # An alias that is also a column's name would be taken for it in one dialect and not the other.
        named = ", ".join(f"{item} AS out_{name}" for item, name in zip(items, names, strict=True))
        renamed = ", ".join(f"out_{name} AS {name}" for name in names)
        return f"SELECT {renamed} FROM (SELECT {self.pick('', '', 'DISTINCT')} {named} {rows}{group}) AS {self.alias()}"

    def query(self, names, depth):
        query = self.select(names, depth)
        if self.maybe(0.2):
            operation = f"{self.pick('UNION', 'EXCEPT', 'INTERSECT')} {self.pick('', 'ALL')}"
            query = f"{query} {operation} {self.select(names, max(0, depth - 1))}"
        if self.maybe(0.15):
            query += f" ORDER BY {self.order(names)} {self.pick('LIMIT 3', 'LIMIT 2 OFFSET 1', 'OFFSET 2')}"
        return query

    def statement(self):
        """A query, and whether its rows are in a certain order."""
        kind, names = self.rng.randrange(10), ["k", "x"][: self.rng.randint(1, 2)]
        if kind < 2:
            return f"SELECT * {self.rows(self.pick(0, 1))[0]}", False
        query = self.query(names, self.pick(0, 1, 1, 2))
        if kind == 2:
            return (
                f"WITH c AS (SELECT * FROM ({query}) AS q ORDER BY {self.order(names)}) SELECT * FROM c LIMIT 3",
                False,
            )
        if kind < 5:
            return f"SELECT * FROM ({query}) AS q ORDER BY {self.order(names)}", True
        return query, False


def draw_table(rng, names):
    rows, values = rng.choice([0, 1, 4, 6, 9]), rng.choice([[0, 1, 2, 3], [0, 1, 1, 2, 3, None]])
    fields = [pa.field(name, pa.int64(), None in values or rng.random() < 0.5) for name in names]
    return pa.table([rng.choices(values, k=rows) for _ in names], schema=pa.schema(fields))


def in_plain_sql(query):
    for call, _, plain in FUNCTIONS:
        query = query.replace(call, plain)
    return query


@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_rows_or_a_refusal(seed, tmp_path):
    rng = random.Random(seed)
    tables = {name: draw_table(rng, names) for name, names in TABLES.items()}
    ours, theirs = Session(threads=rng.choice([1, 3])), duckdb.connect(config={"threads": 1})
    ours.sql(f"SET datafusion.execution.batch_size = {rng.choice([2, 8192])}")
    for name, table in tables.items():
        # Filters reach into a Parquet scan, and skip its row groups.
        if seed % 2:
            pq.write_table(table, tmp_path / f"{name}.parquet", row_group_size=2)
            ours.sql(f"CREATE VIEW {name} AS SELECT * FROM $path", path=str(tmp_path / f"{name}.parquet"))
        else:
            ours.register(name, table)
        theirs.from_arrow(table).create(name)
    faults, compared = [], 0
    for _ in range(QUERIES_A_SEED):
        query, is_ordered = Queries(rng).statement()
        try:
            expected = theirs.sql(in_plain_sql(query)).fetchall()
        except (duckdb.BinderException, duckdb.NotImplementedException):
            continue
        try:
            result = ours.sql(query)
        except (TypeError, ValueError, RuntimeError) as error:
            if not any(refusal in str(error) for refusal in REFUSALS):
                faults.append(f"{query}\n  fails: {str(error)[:400]}")
            continue
        rows = list(zip(*(column.to_pylist() for column in result.columns), strict=True))
        compared += 1
        if (rows != expected) if is_ordered else (Counter(rows) != Counter(expected)):
            faults.append(f"{query}\n  gives {rows}\n  and not {expected}")
    shown = {name: table.to_pydict() for name, table in tables.items()}
    assert not faults, "\n".join([f"{shown}", *faults])
    assert compared > QUERIES_A_SEED / 2
