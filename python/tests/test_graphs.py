"""Each graph function and its options, called directly."""

import datetime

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
