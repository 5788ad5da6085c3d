"""Graph libraries on more shapes of graph, with building a graph and asking it timed apart."""

import os
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from engines import RUNS, THREADS

Columns = dict[str, Any]  # NumPy arrays by name: src, dst and maybe w; for pairs also a and b.


@dataclass(frozen=True)
class Rival:
    build: Callable[[Columns], Any]
    answer: Callable[[Any, Columns], list[int]]  # Gives the checksum, or as much of it as the library knows.


def size(e: Columns) -> int:
    return int(max(e["src"].max(), e["dst"].max())) + 1


def reached(distances: Any) -> list[int]:
    distances = np.asarray(distances)
    distances = distances[distances < 1e15]
    return [len(distances), int(distances.sum())]


def networkit() -> dict[str, Rival]:
    import networkit as nk

    def build(directed: bool) -> Callable[[Columns], Any]:
        def graph(e: Columns) -> Any:
            ends = e["src"].astype(np.uint64), e["dst"].astype(np.uint64)
            coo = (e["w"].astype(float), ends) if "w" in e else ends
            return nk.GraphFromCoo(coo, n=size(e), weighted="w" in e, directed=directed)

        return graph

    def hops(g: Any, e: Columns) -> list[int]:
        """A searcher that is used again gives wrong distances, so each pair gets its own."""
        ends = zip(e["a"].tolist(), e["b"].tolist(), strict=True)
        return reached([nk.distance.BidirectionalBFS(g, a, b, False).run().getDistance() for a, b in ends])

    def components(g: Any, _: Columns) -> list[int]:
        return [g.numberOfNodes() - nk.components.ConnectedComponents(g).run().numberOfComponents()]

    def distances(search: Any) -> Callable[[Any, Columns], list[int]]:
        return lambda g, _: reached(search(g, 0, False).run().getDistances(True))

    return {
        "components": Rival(build(False), components),
        "bfs": Rival(build(True), lambda g, e: distances(nk.distance.BFS)(g, e)[:1]),
        "dijkstra": Rival(build(True), distances(nk.distance.Dijkstra)),
        "hops": Rival(build(True), hops),
    }


def graph_mate() -> dict[str, Rival]:
    import graph_mate as gm

    def build(e: Columns) -> Any:
        return gm.DiGraph.from_numpy(np.column_stack((e["src"], e["dst"])).astype(np.uint32))

    def joined(g: Any, _: Columns) -> list[int]:
        """Nodes minus components, which unused ids do not change."""
        labels = g.wcc().components()
        return [len(labels) - int(np.count_nonzero(np.bincount(labels)))]

    return {"components": Rival(build, joined)}


def scipy() -> dict[str, Rival]:
    from scipy.sparse import csgraph, csr_array

    def build(e: Columns) -> Any:
        weights = e["w"].astype(float) if "w" in e else np.ones(len(e["src"]))
        return csr_array((weights, (e["src"], e["dst"])), shape=(size(e), size(e)))

    return {
        "components": Rival(build, lambda g, _: [g.shape[0] - csgraph.connected_components(g, connection="weak")[0]]),
        "bfs": Rival(build, lambda g, _: [len(csgraph.breadth_first_order(g, 0)[0])]),
        "dijkstra": Rival(build, lambda g, _: reached(csgraph.dijkstra(g, indices=0))),
    }


def pandana() -> dict[str, Rival]:
    import pandana
    import pandas as pd

    def build(e: Columns) -> Any:
        nowhere = pd.Series(np.zeros(size(e)))
        weights = pd.DataFrame({"w": e["w"].astype(float)})
        return pandana.Network(nowhere, nowhere, pd.Series(e["src"]), pd.Series(e["dst"]), weights, twoway=False)

    return {"routes": Rival(build, lambda g, e: reached(np.round(g.shortest_path_lengths(e["a"], e["b"]))))}


def igraph() -> dict[str, Rival]:
    import igraph

    def build(e: Columns) -> Any:
        return igraph.Graph(size(e), np.column_stack((e["src"], e["dst"])), directed=True)

    def dominators(g: Any, _: Columns) -> list[int]:
        parent = np.array(g.dominator(0), dtype=float)
        return [int((parent >= -1).sum()), int(parent[parent >= 0].sum())]

    return {"dominators": Rival(build, dominators)}


LIBRARIES = {library.__name__: library for library in (networkit, graph_mate, scipy, pandana, igraph)}
RIVALS = {
    "components": ["scipy", "graph_mate", "networkit"],
    "bfs": ["scipy", "networkit"],
    "dijkstra": ["scipy", "networkit"],
    "routes": ["pandana"],
    "hops": ["networkit"],
    "dominators": ["igraph"],
}


def measure_rival(library: str, task: str, files: dict[str, Path]) -> tuple[float, float, list[int]]:
    """Return the milliseconds to build and answer, those to answer alone, and the checksum."""
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(THREADS)))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # pandana prints its progress.
    tables = [pq.read_table(file) for file in files.values()]
    columns = {name: table[name].to_numpy() for table in tables for name in table.column_names}
    rival, start = LIBRARIES[library]()[task], timeit.default_timer()
    builds: list[float] = []
    answers: list[float] = []
    while not builds or (len(builds) < RUNS and timeit.default_timer() - start < 2):
        before = timeit.default_timer()
        graph = rival.build(columns)
        builds.append(timeit.default_timer() - before)
    start = timeit.default_timer()
    while not answers or (len(answers) <= RUNS and timeit.default_timer() - start < 2):
        before = timeit.default_timer()
        checksum = rival.answer(graph, columns)
        answers.append(timeit.default_timer() - before)
    return 1000 * (min(builds) + min(answers)), 1000 * min(answers), checksum
