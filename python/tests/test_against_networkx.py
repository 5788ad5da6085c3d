"""Routes, paths, rings and dominators on Debian's dependencies, which are kept as one graph."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import networkx as nx
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import datafusion_ragged as ragged

DEPENDS = pq.read_table(Path(__file__).parents[2] / "sql_tests/data/debian_depends.parquet")
EDGES = DEPENDS.append_column("letters", pc.binary_length(DEPENDS["depends_on"]))


@pytest.fixture(scope="module")
def ours():
    return ragged.Graph(EDGES)


@pytest.fixture(scope="module")
def theirs():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(row for row in zip(*EDGES.to_pydict().values(), strict=True) if row[1])
    graph.add_nodes_from(EDGES["package"].to_pylist())
    return graph


def rows(table, *columns):
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def test_closures_from_eight_threads(ours, theirs):
    packages = random.Random(0).sample(sorted(theirs), 400)
    with ThreadPoolExecutor(8) as pool:
        for package, closure in zip(packages, pool.map(ours.closure, packages), strict=True):
            assert dict(rows(closure, "node", "depth")) == nx.single_source_shortest_path_length(theirs, package)


@pytest.mark.parametrize("weight", [None, "letters"])
def test_routes(ours, theirs, weight):
    rng, names = random.Random(1), sorted(theirs)
    pairs = {(rng.choice(names), rng.choice(["libc6", "zlib1g", rng.choice(names)])) for _ in range(300)}
    pairs |= {("gnome", name) for name in rng.sample(sorted(nx.descendants(theirs, "gnome")), 100)}
    found = rows(ours.routes(sorted(pairs), weight=weight), "source", "target", "distance", "path")
    assert {row[:2] for row in found} == pairs
    for source, target, distance, path in found:
        if path is None:
            assert not nx.has_path(theirs, source, target)
            continue
        length = sum(theirs.edges[edge]["weight"] if weight else theirs.has_edge(*edge) for edge in pairwise(path))
        assert (path[0], path[-1]) == (source, target)
        assert distance == length == nx.shortest_path_length(theirs, source, target, weight and "weight")


def test_paths(ours, theirs):
    found = ours.paths("git", targets=["libc6", "zlib1g"], max_depth=5)["path"].to_pylist()
    assert found == sorted(nx.all_simple_paths(theirs, "git", ["libc6", "zlib1g"], cutoff=5))
    assert len(found) > 50


def test_simple_cycles(ours, theirs):
    def from_smallest(cycle):
        return cycle[cycle.index(min(cycle)) :] + cycle[: cycle.index(min(cycle))]

    cyclic = theirs.subgraph(n for part in nx.strongly_connected_components(theirs) if len(part) > 1 for n in part)
    expected = sorted(map(from_smallest, nx.simple_cycles(nx.DiGraph(cyclic), length_bound=4)))
    assert sorted(ours.simple_cycles(max_length=4)["path"].to_pylist()) == expected != []


@pytest.mark.parametrize(("source", "direction"), [("gnome", "forward"), ("libc6", "backward")])
def test_dominators(ours, theirs, source, direction):
    graph = theirs if direction == "forward" else theirs.reverse(copy=False)
    expected = nx.immediate_dominators(graph, source) | {source: None}
    found = ours.dominators(source, direction=direction)
    assert dict(rows(found, "node", "dominator")) == expected
    assert dict(rows(found, "node", "retained"))[source] == len(expected)
