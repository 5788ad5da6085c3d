"""Time ragged and its peers on the same inputs, and compare their checksums."""

import argparse
import math
import multiprocessing
import os
import re
import sys
import timeit
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from itertools import tee
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow.parquet as pq

from engines import THREADS, Measurement, measure_peer, measure_ragged
from jobs import measure_jobs
from report import (
    Result,
    draw_chart,
    print_graphs,
    print_growth,
    print_jobs,
    print_kept,
    print_ratios,
    print_repeats,
    print_spill,
    print_threads,
)
from rivals import RIVALS, measure_rival
from spill import measure_spill
from workloads import GRAPHS, MAIN, TABLE_FUNCTIONS, VARIANTS, WORKLOADS

T = TypeVar("T")
CLOSE = 1.6  # A peer within this factor of the fastest stays in for the later rounds.


def apart(work: Callable[..., T], *args: Any, limit: float | None = None) -> T:
    """Run `work` in a process of its own, which can be stopped and which gives its memory back."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(work, args).get(limit)


def write_inputs(name: str, scale: int, folder: Path) -> None:
    partial = folder.with_name(folder.name + ".partial")
    partial.mkdir(parents=True, exist_ok=True)
    for table, rows in WORKLOADS[name].make(np.random.default_rng(0), scale).items():
        pq.write_table(rows, partial / f"{table}.parquet", row_group_size=50_000)
    partial.rename(folder)


def input_files(data: Path, name: str, scale: int = 1) -> dict[str, Path]:
    folder = data / f"{name}.x{scale}"
    if not folder.exists():
        apart(write_inputs, name, scale, folder)
    return {file.stem: file for file in sorted(folder.glob("*.parquet"))}


def compare(name: str, args: argparse.Namespace) -> Result:
    """Ragged and its closest peers take turns, so that a busy spell on the machine slows neither alone."""
    workload, files = WORKLOADS[name], input_files(args.data, name)
    ours = measure_ragged(args.shell, workload, files)
    log(name, "ragged", ours, "")
    ms, peers = ours.ms, agreeing_peers(name, files, ours.checksum, args.limit)
    for _ in range(args.rounds - 1):
        ms = min(ms, measure_ragged(args.shell, workload, files).ms)
        for index in [index for index in peers if peers[index] < CLOSE * min(peers.values())]:
            peers[index] = min(peers[index], apart(measure_peer, name, index, files).ms)
    fastest = min(peers, key=lambda index: peers[index])
    return Result(name, ms, workload.peers[fastest].engine, peers[fastest])


def agreeing_peers(name: str, files: dict[str, Path], checksum: list[int], limit: float) -> dict[int, float]:
    """The time of each idiom that gives ragged's checksum. On a main workload, every exact one must."""
    times = {}
    for index, idiom in enumerate(WORKLOADS[name].peers):
        label = f"{idiom.engine} {version(idiom.engine)} {idiom.label}"
        if idiom.caveat:
            continue
        try:
            theirs = apart(measure_peer, name, index, files, limit=limit)
        except multiprocessing.TimeoutError:
            print(f"{name:27}{label:42}over {limit} s", file=sys.stderr)
            continue
        log(name, label, theirs, "" if theirs.checksum == checksum else "differs")
        if theirs.checksum == checksum:
            times[index] = theirs.ms
        elif name in MAIN:
            raise SystemExit(f"{name}: {label} gives {theirs.checksum}, and ragged {checksum}")
    if not times:
        raise SystemExit(f"{name}: no peer confirms ragged's checksum {checksum}")
    return times


def compare_graphs(name: str, args: argparse.Namespace) -> list[Result]:
    """Return the comparison with both sides' build, and the one without."""
    task, files = name.split(".")[0], input_files(args.data, name)
    workloads = [replace(GRAPHS[name], kept=kept) for kept in (False, True)]
    ours, theirs = [math.inf] * 2, {library: [math.inf] * 2 for library in RIVALS[task]}
    for _ in range(args.rounds):
        turn = [measure_ragged(args.shell, workload, files) for workload in workloads]
        ours = [min(ms, run.ms) for ms, run in zip(ours, turn, strict=True)]
        for library, best in theirs.items():
            if math.inf in best or any(best[i] <= CLOSE * min(other[i] for other in theirs.values()) for i in (0, 1)):
                *times, checksum = apart(measure_rival, library, task, files)
                if any(run.checksum[: len(checksum)] != checksum for run in turn):
                    raise SystemExit(f"{name}: {library} gives {checksum}, and ragged {turn}")
                best[:] = map(min, best, times)
    fastest = [min((best[i], library) for library, best in theirs.items()) for i in (0, 1)]
    return [Result(name, ms, library, peer_ms) for ms, (peer_ms, library) in zip(ours, fastest, strict=True)]


def compare_python(args: argparse.Namespace) -> None:
    from through_python import DIRECT, KEPT, measure_expression, measure_python  # Only this mode needs the package.

    print("| Workload | `sql`, ms | The shell's | Ratio | Direct call, ms | The shell's | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in DIRECT:
        files, turns = input_files(args.data, name), []
        for _ in range(args.rounds):
            shell = keeping = measure_ragged(args.shell, MAIN[name], files).ms
            if name in KEPT:
                keeping = measure_ragged(args.shell, replace(MAIN[name], timed=KEPT[name]), files).ms
            turns.append((shell, keeping, *apart(measure_python, name, files)))
        shell, keeping, sql, direct = map(min, zip(*turns, strict=True))
        cells = " | ".join(
            f"{ours:.0f} | {base:.0f} | {ours / base:.2f}" for ours, base in [(sql, shell), (direct, keeping)]
        )
        print(f"| `{name}` | {cells} |", flush=True)
    name = "diff_const_str"
    files, index = input_files(args.data, name), [idiom.engine for idiom in MAIN[name].peers].index("polars")
    pairs = [(apart(measure_expression, files), apart(measure_peer, name, index, files)) for _ in range(args.rounds)]
    if any([checksum] != theirs.checksum for (_, checksum), theirs in pairs):
        raise SystemExit(f"{name}: the Polars expression gives another checksum than Polars does")
    print()
    print_ratios([Result(name, min(ms for (ms, _), _ in pairs), "polars", min(theirs.ms for _, theirs in pairs))])


def by_threads(name: str, args: argparse.Namespace) -> list[float]:
    files = input_files(args.data, name)
    turns = [[measure_ragged(args.shell, WORKLOADS[name], files, n).ms for n in (1, 2)] for _ in range(args.rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def by_repeats(name: str, args: argparse.Namespace) -> list[float]:
    plain, files = WORKLOADS[name], input_files(args.data, name)
    option = "'int64', 'count'" if "_idx" in plain.timed else "repeats => 'count'"
    counted = replace(plain, timed=re.sub(r"\)(\) FROM t)?$", rf", {option})\1", plain.timed))
    turns = [[measure_ragged(args.shell, each, files).ms for each in (plain, counted)] for _ in range(args.rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def log(name: str, label: str, measurement: Measurement, note: str) -> None:
    print(f"{name:27}{label:42}{measurement.ms:9.1f} ms  {measurement.checksum} {note}", file=sys.stderr)


def memcpy_gb_per_s(size: int = 512 << 20) -> float:
    source, target = np.ones(size, np.uint8), np.ones(size, np.uint8)
    return size / min(timeit.repeat(lambda: np.copyto(target, source), number=1, repeat=5)) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of: {' '.join(WORKLOADS)}")
    parser.add_argument("--shell", type=Path, required=True, help="the release build of ragged")
    parser.add_argument("--data", type=Path, required=True, help="where generated inputs are kept")
    parser.add_argument("--variants", action="store_true", help="run the variants, not the main workloads")
    parser.add_argument("--graphs", action="store_true", help="run more shapes of graph, whole and kept")
    parser.add_argument("--growth", action="store_true", help="run only ragged, at 1 and 10 times the rows")
    parser.add_argument("--threads", action="store_true", help="run only ragged, on one thread and on two")
    parser.add_argument("--python", action="store_true", help="run the Python package beside the shell and Polars")
    parser.add_argument("--jobs", action="store_true", help="run whole jobs on files, beside DuckDB")
    parser.add_argument("--kept", action="store_true", help="ask small questions of graphs that are built")
    parser.add_argument("--spill", action="store_true", help="run work that is larger than a memory limit")
    parser.add_argument("--repeats", action="store_true", help="run only ragged, with repeats ignored and counted")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this SVG or PNG file")
    parser.add_argument("--rounds", type=int, default=5, help="turns that ragged and its closest peers take")
    parser.add_argument("--limit", type=float, default=15, help="seconds for one peer's load and runs")
    args = parser.parse_intermixed_args()
    names = args.workloads or list(
        VARIANTS if args.variants else TABLE_FUNCTIONS if args.threads or args.growth else MAIN
    )
    if unknown := set(names) - set(WORKLOADS):
        parser.error(f"unknown workloads: {sorted(unknown)}")
    os.environ["POLARS_MAX_THREADS"] = str(THREADS)  # Each peer's process reads it on import.
    print(f"{THREADS} threads, load {os.getloadavg()[0]:.2f}, memcpy {apart(memcpy_gb_per_s):.1f} GB/s on one\n")

    if args.growth:
        print_growth(
            (name, [measure_ragged(args.shell, WORKLOADS[name], input_files(args.data, name, n)) for n in (1, 10)])
            for name in names
        )
    elif args.threads:
        print_threads((name, by_threads(name, args)) for name in names)
    elif args.graphs:
        print_graphs(compare_graphs(name, args) for name in args.workloads or GRAPHS)
    elif args.python:
        compare_python(args)
    elif args.kept:
        from kept import measure_kept  # Only this mode needs the package.

        print_kept(measure_kept())
    elif args.spill:
        print_spill(measure_spill(args.shell, args.data))
    elif args.repeats:
        print_repeats((name, by_repeats(name, args)) for name in names if name.startswith("diff_"))
    elif args.jobs:
        print_jobs(measure_jobs(args.shell))
    else:
        printed, drawn = tee(compare(name, args) for name in names)
        print_ratios(printed)
        if args.chart:
            draw_chart(list(drawn), args.chart)


if __name__ == "__main__":
    main()
