"""Remote files, on servers on loopback. The shell's tests have the rest, since the two share the code."""

import http.server
import os
import subprocess
import sys
import textwrap
import threading

import boto3
import pytest
from moto.server import ThreadedMotoServer

from datafusion_ragged import sql

ROWS = 200_000
NUMBERS = b"n\n" + b"".join(b"%d\n" % n for n in range(ROWS))


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    settings = {"ENDPOINT": endpoint, "ALLOW_HTTP": "true", "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    client = boto3.client("s3", "us-east-1", endpoint_url=endpoint)
    client.create_bucket(Bucket="data")
    yield client
    server.stop()


class Numbers(http.server.BaseHTTPRequestHandler):
    """Gives the same file for every path, and keeps its connections open."""

    protocol_version = "HTTP/1.1"

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(NUMBERS)))
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", self.date_time_string(0))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(NUMBERS)


@pytest.fixture
def site():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Numbers) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_bucket_is_read_and_written(bucket):
    bucket.put_object(Bucket="data", Key="edges.csv", Body=b"src;dst\r\n2;3\r\n1;2\r\n")
    order = "SELECT node FROM graph_toposort('s3://data/edges.csv') ORDER BY idx"
    sql(f"COPY ({order}) TO 's3://data/order.csv' OPTIONS ('aws.region' 'us-east-1')")
    assert bucket.get_object(Bucket="data", Key="order.csv")["Body"].read() == b"node\n1\n2\n3\n"


def test_a_missing_object_is_named(bucket):
    with pytest.raises(ValueError, match=r"s3://data/none\.csv"):
        sql("SELECT * FROM 's3://data/none.csv'")


def test_a_web_address_is_a_table(site):
    assert sql(f"SELECT count(*) AS n FROM '{site}/numbers.csv'").to_pylist() == [{"n": ROWS}]


@pytest.mark.parametrize("has_stream", [False, True])
def test_forked_children_read_what_their_parent_has_read(site, has_stream):
    script = f"""
        import multiprocessing
        from datafusion_ragged import Session

        session = Session()

        def total(_=None):
            return session.sql("SELECT sum(n) FROM 's3://data/numbers.csv'")[0][0].as_py()

        # An open stream keeps the parent's threads, and so its connections, alive through the fork.
        stream = session.stream("SELECT * FROM range(1000000000)") if {has_stream} else None
        assert total() == sum(range({ROWS}))
        with multiprocessing.get_context("fork").Pool(4) as pool:
            assert pool.map(total, range(40)) == [sum(range({ROWS}))] * 40
    """
    # A request on the parent's connection is never sent. The long timeout keeps a retry from hiding that.
    settings = {"AWS_ENDPOINT": site, "AWS_ALLOW_HTTP": "true", "AWS_SKIP_SIGNATURE": "true", "AWS_TIMEOUT": "1h"}
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=True, timeout=300, env=os.environ | settings)
