"""Small questions on a graph that is built already."""

import random
import timeit
from collections.abc import Callable, Iterator

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import datafusion_ragged as ragged
from engines import RUNS
from inputs import DEBIAN

CALLS = 2000
TREE = 10  # The nodes of each part of a forest.

Comparison = tuple[str, float, str, float]


def best_us(*works: Callable[[], object]) -> list[float]:
    """Return the time of each for one call. They take turns, so that a busy spell slows none alone."""
    turns = [[timeit.timeit(work, number=1) for work in works] for _ in range(1 + 2 * RUNS)]
    return [1e6 * min(times) / CALLS for times in zip(*turns, strict=True)]


def on_debian() -> Comparison:
    edges = pq.read_table(DEBIAN)
    ours = ragged.Graph(edges)
    theirs = nx.DiGraph(edge for edge in zip(*edges.to_pydict().values(), strict=True) if all(edge))
    packages, reach = random.Random(0).sample(sorted(theirs), CALLS), nx.single_source_shortest_path_length
    if [ours.closure(package).num_rows for package in packages] != [len(reach(theirs, name)) for name in packages]:
        raise SystemExit("networkx gives other closures")
    us, peer_us = best_us(
        lambda: [ours.closure(package).num_rows for package in packages],
        lambda: [len(reach(theirs, package)) for package in packages],
    )
    return "`g.closure(package)` on Debian's graph", us, "networkx", peer_us


def forest(edges: int) -> tuple[ragged.Graph, list[int]]:
    """Return small trees on scattered ids, and some of their roots."""
    rng, trees = np.random.default_rng(0), edges // (TREE - 1)
    name, child = rng.permutation(3 * trees * TREE), np.arange(trees * TREE).reshape(-1, TREE)[:, 1:].ravel()
    parent = child - child % TREE + rng.integers(child % TREE)
    table = pa.table({"src": name[parent], "dst": name[child], "w": rng.integers(1, 9, len(child))})
    return ragged.Graph(table), name[TREE * rng.integers(trees, size=CALLS)].tolist()


def measure_kept() -> Iterator[Comparison]:
    """Yield each question with its time, and what it is compared with, with that one's time."""
    yield on_debian()
    (large, roots), (small, small_roots) = forest(5_000_000), forest(5_000)
    questions: dict[str, Callable[[ragged.Graph, int], pa.Table]] = {
        "closure": ragged.Graph.closure,
        "toposort": ragged.Graph.toposort,
        "dfs": ragged.Graph.dfs,
        "shortest_paths": lambda graph, root: graph.shortest_paths(root, weight="w"),
        "quantities": lambda graph, root: graph.quantities(root, quantity="w"),
        "paths": ragged.Graph.paths,
        "dominators": ragged.Graph.dominators,
        # This includes the walk that finds it a target.
        "routes": lambda graph, root: graph.routes([(root, graph.dfs(root)["node"][-1].as_py())], weight="w"),
    }
    for name, ask in questions.items():

        def ask_each(graph: ragged.Graph, roots: list[int], ask: Callable[..., pa.Table] = ask) -> Callable[[], int]:
            return lambda: sum(ask(graph, root).num_rows for root in roots)

        us, small_us = best_us(ask_each(large, roots), ask_each(small, small_roots))
        yield f"`{name}` of {TREE} nodes among 5 million edges", us, "the same among 5,000", small_us
    session = ragged.Session()
    session.register("g", large)
    session.sql("CREATE TABLE one AS SELECT 1 AS node")
    us, plain_us = best_us(
        lambda: [session.sql(f"SELECT node FROM graph_closure(g, {root})").num_rows for root in roots],
        lambda: [session.sql("SELECT node FROM one").num_rows for _ in roots],
    )
    yield "That closure in SQL", us, "a `SELECT` from a table of one row", plain_us
