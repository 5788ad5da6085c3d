"""Forking, and stopping work that never yields by itself."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import pytest

from datafusion_ragged import Session

PREAMBLE = """
import multiprocessing, os
import pyarrow as pa
import datafusion_ragged as ragged

lists = pa.array([[i, i + 1, i + 2] for i in range(100_000)])
edges = pa.table({"a": range(300_000), "b": range(1, 300_001)})

def work(_=None):
    return len(ragged.list_diff(lists, [5])) + ragged.graph_toposort(edges).num_rows

def in_child(check):
    child = os.fork()
    if child == 0:
        os._exit(0 if check() else 1)
    assert os.waitpid(child, 0)[1] == 0
"""


def run(script):
    """In a process of its own, so that a crash or a hang fails only this test."""
    many_cores = {**os.environ, "TOKIO_WORKER_THREADS": "16", "RAYON_NUM_THREADS": "64"}
    subprocess.run([sys.executable, "-c", PREAMBLE + textwrap.dedent(script)], check=True, timeout=600, env=many_cores)


def test_a_forked_child_gets_the_answer():
    run("""
        ragged.list_diff(lists, [5])
        for _ in range(3):
            in_child(lambda: ragged.graph_toposort(edges).num_rows == 300_001)
            work()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(work, range(4)) == [400_001] * 4
    """)


def test_a_forked_child_asks_its_parents_graph():
    run("""
        graph = ragged.Graph(edges)
        for direction in ("forward", "backward"):
            in_child(lambda: graph.toposort(direction=direction).num_rows == 300_001)
    """)


def test_a_stream_from_before_the_fork_is_an_error_in_the_child():
    run("""
        reader = ragged.Session().stream("SELECT * FROM graph_toposort(e)", e=edges)
        reader.read_next_batch()

        def is_refused():
            try:
                reader.read_all()
            except RuntimeError as error:
                return "before the process forked" in str(error)

        in_child(is_refused)
        assert reader.read_all().num_rows > 200_000
    """)


@pytest.mark.parametrize("condition", ["(a.value * b.value) % 7 = 9", "true"])
def test_ctrl_c_stops_a_join_of_all_pairs(condition):
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        Session().sql(f"SELECT max(a.value - b.value) FROM range(1000000) a, range(1000000) b WHERE {condition}")
    # Left to itself, it would keep a core busy for hours.
    for _ in range(300):
        before = time.process_time()
        time.sleep(0.2)
        if time.process_time() - before < 0.01:
            return
    pytest.fail("the work goes on")
