"""What a constant `y` costs in Python's DataFusion, which copies it into every row, beside a direct call."""

import timeit
from collections.abc import Callable

import pyarrow as pa
from datafusion import SessionConfig, SessionContext

from datafusion_ragged import list_diff, register_all

ROWS, WIDTH, BATCH = 200_000, 16, 8192


def best_ms(work: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(work, number=1, repeat=3))


def compare(ctx: SessionContext, x: pa.ChunkedArray, length: int) -> str:
    y = list(range(0, 2 * length, 2))
    query = f"SELECT count(list_diff(x, range(0, {2 * length}, 2))) FROM t"
    in_sql, direct = best_ms(lambda: ctx.sql(query).collect()), best_ms(lambda: list_diff(x, y))
    return f"| {length:,} | {in_sql:.0f} | {direct:.0f} |"


def main() -> None:
    values = pa.array(i * 7919 % 20_000 for i in range(ROWS * WIDTH))
    table = pa.table({"x": pa.ListArray.from_arrays(range(0, len(values) + 1, WIDTH), values)})
    batches = table.to_batches(BATCH)
    ctx = SessionContext(SessionConfig().with_target_partitions(1))
    register_all(ctx)
    ctx.register_record_batches("t", [batches])
    print("| Elements in `y` | In SQL, ms | Called directly, ms |\n|--:|--:|--:|")
    for length in [10, 100, 1000, 10_000]:
        print(compare(ctx, pa.Table.from_batches(batches)["x"], length))


if __name__ == "__main__":
    main()
