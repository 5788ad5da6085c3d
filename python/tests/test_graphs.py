"""Each graph function and its options, called directly."""

import datetime
import signal
import threading

import pandas as pd
import pytest

import datafusion_ragged as ragged

EDGES = [(1, 2, 2), (2, 3, 3), (1, 3, 9)]
HOUR = datetime.timedelta(hours=1)


@pytest.mark.parametrize(
    ("call", "column", "expected"),
    [
        (lambda: ragged.graph_components(EDGES), "component", [1, 1, 1]),
        (lambda: ragged.graph_components(EDGES, kind="strong"), "component", [1, 2, 3]),
        (lambda: ragged.graph_shortest_paths(EDGES), "path", [[1], [1, 2], [1, 3]]),
        (lambda: ragged.graph_shortest_paths(EDGES, 3, weight="column3", direction="both"), "distance", [0, 3, 5]),
        (lambda: ragged.graph_shortest_paths([(1, 2, HOUR)], weight="column3", max_distance=HOUR / 2), "node", [1]),
        (lambda: ragged.graph_closure(EDGES, [2], direction="backward", max_depth=1).sort_by("node"), "node", [1, 2]),
        (lambda: ragged.graph_quantities(EDGES, quantity="column3").sort_by("node"), "quantity", [1, 2, 15]),
        (lambda: ragged.graph_schedule(EDGES, [(1, 1), (2, 5), (3, 1), (4, 2)]), "slack", [0, 5, 0, 0]),
        (lambda: ragged.graph_reduction(EDGES), "implied", [False, True, False]),
        (lambda: ragged.graph_toposort(pd.DataFrame({"boss": [None, 2], "id": [2, 1]})), "node", [2, 1]),
    ],
)
def test_answers(call, column, expected):
    assert call()[column].to_pylist() == expected


def test_a_source_that_is_written_out_must_be_a_node():
    with pytest.raises(ValueError, match="77"):
        ragged.graph_closure(EDGES, 77)
    assert ragged.graph_closure(EDGES, pd.Series([77]))["node"].to_pylist() == [77]


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("toposort", [], {"direction": "backward"}),
        ("cycles", [], {}),
        ("dfs", [[3, 1, 77]], {"order_by": "column3"}),
        ("components", [], {"kind": "strong"}),
        ("shortest_paths", [1], {"weight": "column3", "max_distance": 4, "edge_id": "column3"}),
        ("routes", [[(1, 3)]], {"weight": "column3"}),
        ("paths", [], {"targets": 3, "quantity": "column3"}),
        ("paths", [pd.Series([2, 77])], {"targets": [3]}),
        ("simple_cycles", [], {"max_length": 3}),
        ("dominators", [], {}),
        ("closure", [2], {}),
        ("quantities", [2], {"quantity": "column3"}),
        ("schedule", [[(1, 1), (2, 5), (3, 1)]], {"lag": "column3"}),
        ("reduction", [], {}),
    ],
)
def test_a_kept_graph_gives_the_same_table(name, arguments, options):
    graph, function = ragged.Graph(EDGES), getattr(ragged, f"graph_{name}")
    expected = function(EDGES, *arguments, **options)
    assert getattr(graph, name)(*arguments, **options) == function(graph, *arguments, **options) == expected


@pytest.mark.parametrize("options", [{"sources": 77}, {"sources": "a"}, {"sources": 2**70}, {"direction": "up"}])
def test_a_kept_graph_gives_the_same_error(options):
    errors = []
    for edges in (EDGES, ragged.Graph(EDGES)):
        with pytest.raises((TypeError, ValueError)) as raised:
            ragged.graph_closure(edges, **options)
        errors.append(repr(raised.value))
    assert errors[0] == errors[1]


def test_a_graph_in_sql():
    graph, session = ragged.Graph(EDGES), ragged.Session()
    session.register("registered", graph)
    session.sql("CREATE GRAPH made AS SELECT * FROM g WHERE column3 < 9", g=graph)
    for name, longest in [("g", 1), ("registered", 1), ("made", 2)]:
        assert session.sql(f"SELECT max(depth) AS n FROM graph_closure({name})", g=graph)["n"].to_pylist() == [longest]


def test_ctrl_c_stops_a_question():
    clique = ragged.Graph([(a, b) for a in range(30) for b in range(30)] + [(0, 99)])
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        clique.paths(0, targets=99)
