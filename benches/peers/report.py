"""The comparison as Markdown tables and a chart."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from engines import Measurement
from spill import Run

NAMES = {
    "chdb": "ClickHouse",
    "datafusion": "DataFusion",
    "duckdb": "DuckDB",
    "graph_mate": "graph-mate",
    "networkit": "NetworKit",
    "numpy": "NumPy",
    "polars": "Polars",
    "pyarrow": "PyArrow",
    "scipy": "SciPy",
}


@dataclass(frozen=True)
class Result:
    workload: str
    ms: float
    engine: str
    peer_ms: float

    @property
    def ratio(self) -> float:
        return self.peer_ms / self.ms

    @property
    def peer(self) -> str:
        return NAMES.get(self.engine, self.engine)


def print_ratios(results: Iterable[Result]) -> None:
    print("| Workload | ragged, ms | Fastest exact peer | Its ms | Ratio |\n|---|--:|---|--:|--:|")
    for r in results:
        print(f"| `{r.workload}` | {r.ms:.1f} | {r.peer} | {r.peer_ms:.1f} | {r.ratio:.2f} |", flush=True)


def print_graphs(rows: Iterable[list[Result]]) -> None:
    print("| Workload | Whole, ms | Peer's | Ratio | Kept, ms | Peer's | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for results in rows:
        cells = " | ".join(f"{r.ms:.0f} | {r.peer_ms:.0f} {r.peer} | {r.ratio:.2f}" for r in results)
        print(f"| `{results[0].workload}` | {cells} |", flush=True)


def print_growth(rows: Iterable[tuple[str, list[Measurement]]]) -> None:
    print("| Workload | ms | ms at 10x | Growth | Peak MB | Peak MB at 10x |\n|---|--:|--:|--:|--:|--:|")
    for name, (small, large) in rows:
        times = f"{small.ms:.1f} | {large.ms:.0f} | {large.ms / small.ms:.1f}"
        print(f"| `{name}` | {times} | {small.peak_mb:.0f} | {large.peak_mb:.0f} |", flush=True)


def print_threads(rows: Iterable[tuple[str, list[float]]]) -> None:
    print("| Workload | One core, ms | Two, ms | Times as fast |\n|---|--:|--:|--:|")
    for name, (one, two) in rows:
        print(f"| `{name}` | {one:.0f} | {two:.0f} | {one / two:.2f} |", flush=True)


def print_repeats(rows: Iterable[tuple[str, list[float]]]) -> None:
    print("| Workload | Ignored, ms | Counted, ms | Times as long |\n|---|--:|--:|--:|")
    for name, (ignored, counted) in rows:
        print(f"| `{name}` | {ignored:.0f} | {counted:.0f} | {counted / ignored:.1f} |", flush=True)


def print_spill(rows: Iterable[tuple[str, str, Run, Run, Run]]) -> None:
    print("| Job | Limit | Seconds | With none | Times as long | Peak MiB | A scan's |\n|---|--:|--:|--:|--:|--:|--:|")
    for job, limit, limited, free, scan in rows:
        times = f"{limited.seconds:.1f} | {free.seconds:.1f} | {limited.seconds / free.seconds:.1f}"
        print(f"| {job} | {limit} | {times} | {limited.own_mb:.0f} | {scan.own_mb:.0f} |", flush=True)


def print_jobs(rows: Iterable[tuple[str, float, float]]) -> None:
    print("| Job | ragged, ms | DuckDB, ms | Ratio |\n|---|--:|--:|--:|")
    for job, ms, peer_ms in rows:
        print(f"| {job} | {ms:.0f} | {peer_ms:.0f} | {peer_ms / ms:.1f} |", flush=True)


def print_kept(rows: Iterable[tuple[str, float, str, float]]) -> None:
    print("| Question | µs | Beside | Its µs | Ratio |\n|---|--:|---|--:|--:|")
    for question, us, other, other_us in rows:
        print(f"| {question} | {us:.0f} | {other} | {other_us:.0f} | {other_us / us:.2f} |", flush=True)


def draw_chart(results: list[Result], file: Path) -> None:
    from matplotlib.figure import Figure  # Slow to import, and each peer's process imports this file.

    figure = Figure(figsize=(7.5, 1 + 0.3 * len(results)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([r.workload for r in results], [r.ratio - 1 for r in results], left=1, color="#2b6cb0")
    axes.bar_label(bars, [f"{r.ratio:.1f}x {r.peer}" for r in results], padding=4, fontsize=9)
    axes.set_xscale("log")
    axes.set_xticks([1, 2, 3, 5, 10, 20], ["1", "2", "3", "5", "10", "20"])
    axes.set_xlim(min(1, *(r.ratio for r in results)), 2.5 * max(r.ratio for r in results))
    axes.set_xlabel("The fastest exact peer's time over ragged's")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file)
